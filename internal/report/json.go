package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/discover"
	"github.com/capiflags/capiflags/providerflags"
)

// WriteJSON writes a value as indented JSON.
func WriteJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

type checkReport struct {
	Findings []input.Finding `json:"findings"`
	Summary  summary         `json:"summary"`
	// Skipped are the files that cannot be read, and show no sign of a provider.
	Skipped []discover.Skipped `json:"skipped,omitempty"`
}

type summary struct {
	Objects  int `json:"objects"`
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	Notes    int `json:"notes"`
	Skipped  int `json:"skipped,omitempty"`
	// Clusters is left out unless there are several.
	Clusters []string `json:"clusters,omitempty"`
}

// JSON writes the findings and their counts.
func JSON(w io.Writer, result *input.Result) error {
	return WriteJSON(w, checkReport{
		Findings: append([]input.Finding{}, result.Findings...),
		Summary: summary{
			len(result.Examined), result.Count(providerflags.Error), result.Count(providerflags.Warning), result.Count(providerflags.Note),
			len(result.Skipped), result.Clusters,
		},
		Skipped: result.Skipped,
	})
}
