package report

import (
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/version"
	"github.com/capiflags/capiflags/providerflags"
)

// The part of SARIF 2.1.0 that is used.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID               providerflags.Code `json:"id"`
		ShortDescription sarifText          `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    providerflags.Code     `json:"ruleId"`
		RuleIndex int                    `json:"ruleIndex"`
		Level     providerflags.Severity `json:"level"`
		Message   sarifText              `json:"message"`
		Locations []sarifLocation        `json:"locations"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

// sarifEscapes keeps text from being read as a link or a placeholder.
var sarifEscapes = strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}")

// SARIF writes the findings for code scanning.
func SARIF(w io.Writer, result *input.Result) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver.Name, run.Tool.Driver.Version = "capiflags", version.String()
	meanings := providerflags.Codes()
	codes := slices.Sorted(maps.Keys(meanings))
	for _, code := range codes {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{code, sarifText{meanings[code]}})
	}
	for _, f := range result.Findings {
		var location sarifLocation
		location.PhysicalLocation.ArtifactLocation.URI = fileURI(f.File)
		location.PhysicalLocation.Region.StartLine, location.PhysicalLocation.Region.StartColumn = f.Line, f.Column
		run.Results = append(run.Results, sarifResult{
			f.Code, slices.Index(codes, f.Code), f.Severity, sarifText{sarifEscapes.Replace(text.Escape(f.String()))}, []sarifLocation{location},
		})
	}
	return WriteJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func fileURI(name string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(name))}
	if filepath.IsAbs(name) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
