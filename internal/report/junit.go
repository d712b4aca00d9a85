package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

type (
	// junitSuite is the root, which holds suites, or a file's suite, which holds cases.
	junitSuite struct {
		XMLName  xml.Name
		Name     string        `xml:"name,attr"`
		Tests    int           `xml:"tests,attr"`
		Failures int           `xml:"failures,attr"`
		Errors   int           `xml:"errors,attr"`
		Suites   []*junitSuite `xml:"testsuite"`
		Cases    []*junitCase  `xml:"testcase"`
	}
	junitCase struct {
		Name      string        `xml:"name,attr"`
		ClassName string        `xml:"classname,attr"`
		Failure   *junitFailure `xml:"failure"`
		Output    string        `xml:"system-out,omitempty"`
	}
	junitFailure struct {
		Message string         `xml:"message,attr"`
		Type    translate.Code `xml:"type,attr"`
		Text    string         `xml:",chardata"`
	}
)

// JUnit writes a suite for each file and a case for each object. A case fails
// on an error, on something that was not checked and, when strict, on any warning. An accepted finding fails none.
func JUnit(w io.Writer, result *input.Result, strict bool) error {
	report := junitSuite{XMLName: xml.Name{Local: "testsuites"}, Name: "capiflags"}
	suites, cases := map[string]*junitSuite{}, map[input.Place]*junitCase{}
	caseAt := func(place input.Place) *junitCase {
		place.Line, place.Column = 0, 0 // A case is a whole object.
		if suites[place.File] == nil {
			suites[place.File] = &junitSuite{Name: text.Escape(place.File)}
			report.Suites = append(report.Suites, suites[place.File])
		}
		if suite := suites[place.File]; cases[place] == nil {
			cases[place] = &junitCase{Name: cmp.Or(place.Object.String(), suite.Name), ClassName: suite.Name}
			suite.Cases = append(suite.Cases, cases[place])
			suite.Tests++
			report.Tests++
		}
		return cases[place]
	}
	for _, place := range result.Examined {
		caseAt(place)
	}
	for _, f := range result.Findings {
		c, line := caseAt(f.Place), Palette{}.line(f)+"\n"
		fails := f.Severity == translate.Error || f.Incomplete || strict && f.Severity == translate.Warning
		if !fails || f.Accepted {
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
	return Write(w, xml.Header+string(encoded)+"\n")
}
