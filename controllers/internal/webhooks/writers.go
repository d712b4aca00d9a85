package webhooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
)

// A person fixes what is denied, but a program retries without end. This file
// tells the two apart. That only decides between a denial and a warning, and
// never lifts a privilege rule, so it does no harm that a client can choose its name.

// gitOpsManager returns the request's field manager if that is a tool which
// syncs commits: Argo CD, Flux's Helm controller, or whatever applies on the
// server but kubectl and Helm.
func (req request) gitOpsManager() string {
	manager := fieldManagerOf(req.Request)
	entries := req.next.Metadata.ManagedFields
	if req.old != nil {
		// An apply that sets nothing leaves no entry.
		entries = slices.Concat(entries, req.old.Metadata.ManagedFields)
	}
	applies := slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply
	})
	if strings.HasPrefix(manager, "argocd") || manager == render.FluxHelmManager || applies && !strings.HasPrefix(manager, "kubectl") && manager != "helm" {
		return manager
	}
	return ""
}

// releasesInReach says which releases a tuning may be meant for, when a GitOps
// tool stores it. That depends on what installs the input's Deployments.
func (v *validator) releasesInReach(ctx context.Context, req request, in planner.Input) (planner.Releases, error) {
	releases := planner.FutureReleases // The commit may be about to install the provider.
	for _, candidate := range in.Deployments[:min(len(in.Deployments), maxCandidates)] {
		var d appsv1.Deployment
		if err := v.reader.API.Get(ctx, client.ObjectKey{Namespace: candidate.Namespace, Name: candidate.Workload.Name}, &d); apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return releases, fmt.Errorf("reading a Deployment: %w", err)
		}
		_, owner := render.Owner(&d)
		switch sameTool := managedBy(&d, req.gitOpsManager()); {
		case sameTool && fluxObjectOf(d.ObjectMeta) == fluxObjectOf(req.next.Metadata):
			return planner.RunningRelease, nil // The tool stores a commit's Deployments first.
		case sameTool || managedBy(&d, render.FluxHelmManager) || owner != "":
			// The commit may hold the Kustomization, HelmRelease or operator resource that upgrades it.
		default:
			releases = planner.KnownReleases // A person upgrades it, and `check` saw the tuning alone.
		}
	}
	return releases, nil
}

func managedBy(d *appsv1.Deployment, manager string) bool {
	return slices.ContainsFunc(d.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
}

// fluxObjectOf names the Kustomization or HelmRelease that applies an object, if one does.
func fluxObjectOf(object metav1.ObjectMeta) (key client.ObjectKey) {
	for _, group := range []string{"kustomize.toolkit.fluxcd.io", "helm.toolkit.fluxcd.io"} {
		key = cmp.Or(key, client.ObjectKey{Namespace: object.Labels[group+"/namespace"], Name: object.Labels[group+"/name"]})
	}
	return key
}

// maxCandidates bounds those reads. A tuning that fits more Deployments applies to none.
const maxCandidates = 4

// looksAutomatic reports whether a write to a provider resource comes from Turtles,
// or only changes what the operator and Turtles fill in or update by themselves.
func (req request) looksAutomatic() bool {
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
