package report

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

type (
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitCounts
		Cases []*junitCase `xml:"testcase"`
	}
	junitCounts struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
	}
	junitCase struct {
		Name      string        `xml:"name,attr"`
		ClassName string        `xml:"classname,attr"`
		Failure   *junitFailure `xml:"failure"`
		Output    string        `xml:"system-out,omitempty"`
	}
	junitFailure struct {
		Message string             `xml:"message,attr"`
		Type    providerflags.Code `xml:"type,attr"`
		Text    string             `xml:",chardata"`
	}
)

// JUnit writes a suite for each file and a case for each object. A case fails
// on an error or, when strict, on a warning.
func JUnit(w io.Writer, result *input.Result, strict bool) error {
	type object struct {
		file string
		ref  input.Ref
	}
	report := junitSuites{junitCounts: junitCounts{Name: "capiflags"}}
	suites, cases := map[string]*junitSuite{}, map[object]*junitCase{}
	caseAt := func(place input.Place) *junitCase {
		key := object{place.File, place.Object}
		if suites[key.file] == nil {
			suites[key.file] = &junitSuite{junitCounts: junitCounts{Name: text.Escape(key.file)}}
			report.Suites = append(report.Suites, suites[key.file])
		}
		if suite := suites[key.file]; cases[key] == nil {
			cases[key] = &junitCase{Name: key.ref.String(), ClassName: suite.Name}
			suite.Cases = append(suite.Cases, cases[key])
			suite.Tests++
			report.Tests++
		}
		return cases[key]
	}
	for _, place := range result.Examined {
		caseAt(place)
	}
	for _, f := range result.Findings {
		c, line := caseAt(f.Place), Palette{}.line(f)+"\n"
		if f.Severity != providerflags.Error && (!strict || f.Severity != providerflags.Warning) {
			c.Output += line
			continue
		}
		if c.Failure == nil {
			c.Failure = &junitFailure{Message: text.Escape(f.String()), Type: f.Code}
			suites[f.File].Failures++
			report.Failures++
		}
		c.Failure.Text += line
	}
	encoded, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	return write(w, xml.Header+string(encoded)+"\n")
}
