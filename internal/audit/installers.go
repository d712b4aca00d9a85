package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capiflags/capiflags/internal/kube"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// ownerStatus is what the operator says of a provider resource.
type ownerStatus struct {
	metav1.PartialObjectMetadata

	Status struct {
		ObservedGeneration int64              `json:"observedGeneration"`
		Conditions         []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// findings say why the Deployment may lack what the resource asks for. They leave out the operator's message, which
// can quote an argument or a URL.
func (o *ownerStatus) findings() translate.Findings {
	behind := func(severity translate.Severity, rest string) translate.Findings {
		return translate.Findings{{
			Severity: severity, Code: translate.CodeOperatorBehind, Subject: translate.SubjectResource,
			Message: "the operator has not applied the " + o.Kind + " " + o.Name + rest,
		}}
	}
	for _, kind := range []string{"PreflightCheckPassed", "ProviderUpgraded", "ProviderInstalled"} {
		c := meta.FindStatusCondition(o.Status.Conditions, kind)
		// The operator leaves a failure in place when the edit that caused it is reverted.
		if c == nil || c.Status != metav1.ConditionFalse || cmp.Or(c.ObservedGeneration, o.Generation) < o.Generation {
			continue
		}
		// Before v0.24, a condition has no generation, and only the status shows that a later reconcile succeeded.
		if kind == "ProviderUpgraded" && c.ObservedGeneration == 0 && o.Status.ObservedGeneration >= o.Generation {
			continue
		}
		if c.Reason == "WaitingForCoreProviderReady" {
			return behind(translate.Warning, ", as it waits for the core provider; check that core is ready")
		}
		return behind(translate.Error,
			fmt.Sprintf(": %s is False (%s); `kubectl describe` shows the cause", kind, text.Name(c.Reason)))
	}
	if cmp.Or(o.Status.ObservedGeneration, o.Generation) < o.Generation {
		return behind(translate.Note, " since its last edit; if that lasts, check that the operator runs")
	}
	return nil
}

var applications = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}

const compareOptions = "argocd.argoproj.io/compare-options"

// application is an Argo CD Application.
type application struct {
	metav1.PartialObjectMetadata

	Status struct {
		Resources []syncedResource `json:"resources"`
	} `json:"status"`
}

type syncedResource struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Status    string `json:"status"`
}

// addApplications reads Argo CD's Applications if it tracks a tuned Deployment. They are often in another cluster, or
// closed to the user, and then nothing is said about them.
func (c *Cluster) addApplications(ctx context.Context) (err error) {
	for i, d := range c.Deployments {
		if d.Recorded && applicationOf(&c.Objects[i]) != "" {
			c.applications, err = kube.List[application](ctx, c.client, applications, "", "")
			break
		}
	}
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// applicationOf returns the name under which an Application tracks d, if any does.
func applicationOf(d *appsv1.Deployment) string {
	name, tracked, _ := strings.Cut(d.Annotations["argocd.argoproj.io/tracking-id"], ":")
	if tracked == "apps/Deployment:"+d.Namespace+"/"+d.Name {
		return name
	}
	// Before v3, Argo CD tracks by a label that charts also set.
	byArgoCD := func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "argocd") }
	if slices.ContainsFunc(d.ManagedFields, byArgoCD) {
		return cmp.Or(d.Labels["argocd.argoproj.io/instance"], d.Labels["app.kubernetes.io/instance"])
	}
	return ""
}

// checkDiff warns if Argo CD takes the rendered arguments of d for drift.
func checkDiff(d *appsv1.Deployment, apps []application) translate.Findings {
	name := applicationOf(d)
	i := slices.IndexFunc(apps, func(a application) bool { return a.Name == name || a.Namespace+"_"+a.Name == name })
	if i < 0 {
		return nil
	}
	app := &apps[i]
	isServerSide := func(option string) bool { return strings.TrimSpace(option) == "ServerSideDiff=true" }
	// Server-side diff can also be on for all of Argo CD, which shows in the Deployment being synced.
	if slices.ContainsFunc(strings.Split(app.Annotations[compareOptions], ","), isServerSide) ||
		slices.Contains(app.Status.Resources, syncedResource{"Deployment", d.Namespace, d.Name, "Synced"}) {
		return nil
	}
	return translate.Findings{{
		Severity: translate.Warning, Code: translate.CodeClientSideDiff, Subject: translate.SubjectDeployment,
		Message: fmt.Sprintf("Argo CD takes the tuned arguments for drift; annotate the Application %s/%s with "+
			"%s=ServerSideDiff=true,IncludeMutationWebhook=true", app.Namespace, app.Name, compareOptions),
	}}
}
