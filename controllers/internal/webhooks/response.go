package webhooks

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/controllers/internal/syncer"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

const (
	// maxRejections limits the errors that one denial lists.
	maxRejections = 100
	// The API server truncates every warning once they exceed 4,096 characters together.
	maxWarnings      = 8
	maxWarningLength = 450
)

// respond denies a request if any finding is an error, and returns the other findings as warnings.
func respond(req admission.Request, findings translate.Findings) admission.Response {
	var rejected, others translate.Findings
	for _, f := range findings {
		if f.Severity == translate.Error {
			rejected = append(rejected, f)
		} else {
			others = append(others, f)
		}
	}
	if len(rejected) == 0 {
		return admission.Allowed("").WithWarnings(warningsFor(others)...)
	}
	rejections.WithLabelValues(req.Kind.Kind).Inc()
	details := &metav1.StatusDetails{Group: req.Kind.Group, Kind: req.Kind.Kind, Name: req.Name}
	var lines []string
	for _, f := range rejected[:min(len(rejected), maxRejections)] {
		details.Causes = append(details.Causes, metav1.StatusCause{
			Type:  metav1.CauseTypeFieldValueInvalid,
			Field: text.Clip(f.Field, syncer.MaxName), Message: text.Clip(f.Message, syncer.MaxMessage),
		})
		lines = append(lines, text.Clip(f.String(), syncer.MaxName+syncer.MaxMessage))
	}
	if more := len(rejected) - maxRejections; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	// The denial must be Forbidden. With force, Flux treats Invalid as a change to an immutable field, and deletes
	// the object. It does the same for any error that contains "immutable".
	response := admission.Denied(strings.ReplaceAll(strings.Join(lines, "\n"), "immutable", "unchangeable"))
	response.Result.Details = details
	return response.WithWarnings(warningsFor(others)...)
}

// warningsFor returns findings as admission warnings. Notes are only shown on the command line.
func warningsFor(findings translate.Findings) []string {
	isNote := func(f translate.Finding) bool { return f.Severity == translate.Note }
	findings = slices.DeleteFunc(slices.Clone(findings), isNote)
	var warnings []string
	for _, f := range findings[:min(len(findings), maxWarnings)] {
		warnings = append(warnings, text.Clip(f.String(), maxWarningLength))
	}
	if more := len(findings) - maxWarnings; more > 0 {
		warnings = append(warnings, fmt.Sprintf("and %d more findings", more))
	}
	return warnings
}
