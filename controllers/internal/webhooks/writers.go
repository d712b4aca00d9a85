package webhooks

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/planner"
)

// A person fixes what is denied, but a program retries without end. This file
// tells the two apart. That only decides between a denial and a warning, and
// never lifts a privilege rule, so it does no harm that a client can choose its name.

// gitOpsManager returns the request's field manager if that is a tool which
// syncs commits: Argo CD, or whatever applies on the server but kubectl and Helm.
func (req request) gitOpsManager() string {
	manager := fieldManagerOf(req.Request)
	applies := slices.ContainsFunc(req.next.Metadata.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply
	})
	if strings.HasPrefix(manager, "argocd") || applies && !strings.HasPrefix(manager, "kubectl") && manager != "helm" {
		return manager
	}
	return ""
}

// installedByOther reports whether none of the input's Deployments is a GitOps
// tool's own. It would have stored one of its own before the tuning.
func (v *validator) installedByOther(ctx context.Context, in planner.Input, manager string) (bool, error) {
	for _, candidate := range in.Deployments[:min(len(in.Deployments), maxCandidates)] {
		var d appsv1.Deployment
		if err := v.reader.API.Get(ctx, client.ObjectKey{Namespace: candidate.Namespace, Name: candidate.Workload.Name}, &d); client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("reading a Deployment: %w", err)
		}
		if slices.ContainsFunc(d.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager }) {
			return false, nil
		}
	}
	return true, nil
}

// maxCandidates bounds those reads. A tuning that fits more Deployments applies to none.
const maxCandidates = 4

// byInstaller reports whether the operator or Turtles writes a provider
// resource itself: to fill in defaults, to update it, or to mirror a CAPIProvider.
func (req request) byInstaller() bool {
	if account, ok := strings.CutPrefix(req.UserInfo.Username, "system:serviceaccount:"); ok && strings.Contains(account, ":rancher-turtles") {
		return true
	}
	if req.old == nil {
		return false
	}
	next, old := maps.Clone(req.next.Spec), maps.Clone(req.old.Spec)
	for _, field := range []string{"version", "configSecret", "additionalManifests"} {
		delete(next, field)
		delete(old, field)
	}
	unpinned := slices.Contains([]string{"", `""`}, string(req.old.Spec["version"]))
	return maps.EqualFunc(next, old, slices.Equal) && (unpinned || string(old["enableAutomaticUpdate"]) == "true")
}
