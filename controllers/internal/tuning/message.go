package tuning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

// Bounds on what is said about one resource, in bytes.
const (
	MaxName    = 256
	MaxMessage = 1000 // An Event's note holds 1,024.
)

// The API server cuts every warning short once they pass 4,096 characters together.
const (
	maxWarnings      = 8
	maxWarningLength = 450
)

// Warnings returns findings as admission warnings. It leaves out the notes,
// which are for the command line.
func Warnings(findings providerflags.Findings) []string {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f providerflags.Finding) bool { return f.Severity == providerflags.Note })
	var warnings []string
	for _, f := range findings[:min(len(findings), maxWarnings)] {
		warnings = append(warnings, text.Clip(f.String(), maxWarningLength))
	}
	if more := len(findings) - maxWarnings; more > 0 {
		warnings = append(warnings, fmt.Sprintf("and %d more findings", more))
	}
	return warnings
}

// Summary puts the errors and warnings on one line.
func Summary(findings providerflags.Findings) string {
	return text.Clip(strings.Join(Warnings(findings), "; "), MaxMessage)
}

// APIReason leaves the API server's message out, as a policy may quote arguments in it.
func APIReason(err error) string {
	return text.Clip(cmp.Or(string(apierrors.ReasonForError(err)), "the request failed"), MaxName)
}
