package webhooks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/translate"
)

// This file works out who sends a request. The planner decides what follows from that.

// gitOpsManager returns the request's field manager if that is a tool which syncs commits: Argo CD, Flux's Helm
// controller, or any client of server-side apply other than kubectl and Helm.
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
	interactive := strings.HasPrefix(manager, "kubectl") || manager == "helm"
	if strings.HasPrefix(manager, "argocd") || manager == render.FluxHelmManager || applies && !interactive {
		return manager
	}
	return ""
}

// writer says who sends a request for an object of this kind.
func (req request) writer(subject translate.Subject) planner.Writer {
	switch {
	case subject == translate.SubjectResource && req.isByInstaller():
		return planner.Installer
	case req.gitOpsManager() != "":
		return planner.GitOps
	}
	return planner.Person
}

// isByInstaller reports whether a write to a provider resource comes from Turtles, or changes only the fields that
// the operator and Turtles fill in or update by themselves.
func (req request) isByInstaller() bool {
	account, isAccount := strings.CutPrefix(req.UserInfo.Username, "system:serviceaccount:")
	if isAccount && strings.Contains(account, ":rancher-turtles") {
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

// upgraderOf says what upgrades a Deployment, from the point of view of the GitOps tool that sends the request.
func (req request) upgraderOf(d *appsv1.Deployment) planner.Upgrader {
	managedBy := func(manager string) bool {
		return slices.ContainsFunc(d.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager == manager
		})
	}
	_, owner := operator.OwnerOf(d)
	switch sameTool := managedBy(req.gitOpsManager()); {
	case sameTool && fluxObjectOf(d.Labels) == fluxObjectOf(req.next.Metadata.Labels):
		return planner.SameSync
	case sameTool || managedBy(render.FluxHelmManager) || owner != "":
		return planner.OtherResource
	}
	return planner.Manual
}

// fluxObjectOf names the Kustomization or HelmRelease that applies an object with these labels, if any.
func fluxObjectOf(labels map[string]string) (key client.ObjectKey) {
	for _, group := range []string{"kustomize.toolkit.fluxcd.io", "helm.toolkit.fluxcd.io"} {
		key = cmp.Or(key, client.ObjectKey{Namespace: labels[group+"/namespace"], Name: labels[group+"/name"]})
	}
	return key
}
