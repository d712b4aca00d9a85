package syncer

import (
	"cmp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// Limits on a name and on a message in a status, an Event or a warning, in bytes.
const (
	MaxName    = 256
	MaxMessage = 1000 // An Event's note holds 1,024.
)

// summarize puts the errors and warnings on one line.
func summarize(findings translate.Findings) string {
	var messages []string
	for _, f := range findings {
		if f.Severity != translate.Note {
			messages = append(messages, text.Clip(f.String(), MaxMessage/2))
		}
	}
	return text.Clip(strings.Join(messages, "; "), MaxMessage)
}

// apiReason omits the API server's message, because an admission policy may quote arguments in it.
func apiReason(err error) string {
	return text.Clip(cmp.Or(string(apierrors.ReasonForError(err)), "the request failed"), MaxName)
}

func whyUnknown(plan translate.Plan) string {
	for _, f := range plan.Findings {
		if f.Code == translate.CodeUnknownRelease {
			return f.Message
		}
	}
	return "the release is not known"
}

func failureMessage(deployment string, rollout v1alpha1.Rollout) string {
	return text.Clip("the new pods of Deployment "+deployment+" fail: "+workload.DescribeFailure(rollout), MaxMessage)
}

// HeldMessage explains why a render keeps the stored arguments.
func HeldMessage(reason string) string {
	const fix = "; finish the upgrade of capiflags or, after a downgrade, remove the Deployment's annotation " +
		record.Annotation
	switch reason {
	case v1alpha1.ReasonCatalogSkew:
		return "the arguments were rendered with a newer catalog, so this replica does not change them" + fix
	case v1alpha1.ReasonRecordNewerFormat:
		return "a newer version of capiflags rendered the arguments, so this version does not change them" + fix
	}
	return "the webhook cannot read tunings, flag sets or Deployments, so it keeps the last render; " +
		"check the manager's RBAC and its log"
}
