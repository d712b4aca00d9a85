package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// core returns a Deployment of Cluster API's core provider.
func core(namespace, version string, args ...string) appsv1.Deployment {
	d := appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: "capi", Labels: map[string]string{translate.ProviderLabel: "cluster-api"},
	}}
	image := "registry.k8s.io/cluster-api/cluster-api-controller:" + version
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "manager", Image: image, Args: args}}
	return d
}

func clusterOf(objects ...appsv1.Deployment) *Cluster {
	return newCluster(objects, planner.Policy{})
}

func reportOf(t *testing.T, c *Cluster, to map[string]string) *Report {
	t.Helper()
	report, err := c.report(to)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestOnlyProvidersAreListedInOrder(t *testing.T) {
	other := appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "web"}}
	other.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: "nginx:1.29"}}
	var got []string
	for _, p := range reportOf(t, clusterOf(core("c", "v1.14.0"), other, core("b", "v1.13.0")), nil).Providers {
		got = append(got, fmt.Sprint(p.Namespace, " ", p.Provider, " ", p.Version))
	}
	if want := []string{"b cluster-api v1.13.0", "c cluster-api v1.14.0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSettingsShowWhatTheDeploymentRuns(t *testing.T) {
	d := core("ns", "v1.14.0", "--cluster-concurrency=7", "--v=4")
	settings := reportOf(t, clusterOf(d), nil).Providers[0].Settings
	for _, want := range []Setting{
		{"cluster-concurrency", v1alpha1.RoleReconciler, "7", "50", true},
		{"machine-concurrency", v1alpha1.RoleReconciler, "100", "100", false},
	} {
		if !slices.Contains(settings, want) {
			t.Errorf("%+v is not among %+v", want, settings)
		}
	}
	if slices.ContainsFunc(settings, func(s Setting) bool { return s.Flag == "v" }) {
		t.Error("the log level is shown")
	}
}

func TestErrorsAreFoundNowAndAtTheUpgrade(t *testing.T) {
	upgrade := map[string]string{"cluster-api": "v1.14.0"}
	const removedFlag = "--clustercachetracker-concurrency=5"
	unapplied := v1alpha1.ProviderTuning{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "core"},
		Spec:       v1alpha1.ProviderTuningSpec{Provider: "cluster-api", Concurrency: map[string]int32{"Cluster": 7}},
	}
	for name, test := range map[string]struct {
		deployment appsv1.Deployment
		tunings    []v1alpha1.ProviderTuning
		to         map[string]string
		want       bool
	}{
		"valid flags":            {deployment: core("ns", "v1.8.0", removedFlag)},
		"an unknown flag":        {deployment: core("ns", "v1.14.0", "--no-such-flag"), want: true},
		"a safe upgrade":         {deployment: core("ns", "v1.13.0"), to: upgrade},
		"a flag that is removed": {deployment: core("ns", "v1.8.0", removedFlag), to: upgrade, want: true},
		"a tuning that is not applied": {
			deployment: core("ns", "v1.14.0"), tunings: []v1alpha1.ProviderTuning{unapplied}, want: true,
		},
	} {
		c := clusterOf(test.deployment)
		c.Tunings = test.tunings
		report := reportOf(t, c, test.to)
		p := report.Providers[0]
		if report.Has(translate.Error) != test.want || (p.Upgrade != nil) != (test.to != nil) {
			t.Errorf("%s: got %v, and at the upgrade %+v", name, p.Findings, p.Upgrade)
		}
	}
}

func TestAnUpgradeOfAnAbsentProviderIsAnError(t *testing.T) {
	_, err := clusterOf(core("ns", "v1.14.0")).report(map[string]string{"infrastructure-vsphere": "v1.16.1"})
	if err == nil || !strings.Contains(err.Error(), "no Deployment runs infrastructure-vsphere") {
		t.Errorf("got %v", err)
	}
}

func TestStuckRolloutsAndGapsHaveASeverity(t *testing.T) {
	stuck := Provider{Rollout: v1alpha1.Rollout{State: v1alpha1.RolloutFailed}}
	warned := Tuning{Findings: translate.Findings{{Severity: translate.Warning}}}
	for name, test := range map[string]struct {
		report               Report
		hasError, hasWarning bool
	}{
		"nothing":            {},
		"a stuck rollout":    {report: Report{Providers: []Provider{stuck}}, hasError: true},
		"a gap":              {report: Report{Gaps: []string{"pods"}}, hasWarning: true},
		"a tuning's warning": {report: Report{Tunings: []Tuning{warned}}, hasWarning: true},
	} {
		hasError, hasWarning := test.report.Has(translate.Error), test.report.Has(translate.Warning)
		if hasError != test.hasError || hasWarning != test.hasWarning {
			t.Errorf("%s: got error %t, warning %t", name, hasError, hasWarning)
		}
	}
}

func TestOnlyMissingKindsAndPermissionsAreTolerated(t *testing.T) {
	for name, test := range map[string]struct {
		err   error
		fails bool
		gaps  int
	}{
		"success":       {},
		"not installed": {err: apierrors.NewNotFound(tunings.GroupResource(), "")},
		"forbidden":     {err: apierrors.NewForbidden(tunings.GroupResource(), "", errors.New("no")), gaps: 1},
		"a timeout":     {err: apierrors.NewTimeoutError("slow", 1), fails: true},
	} {
		c := clusterOf()
		// The same gap is reported once.
		err := errors.Join(c.tolerate(test.err, tunings, "so"), c.tolerate(test.err, tunings, "so"))
		if (err != nil) != test.fails || len(c.Gaps) != test.gaps {
			t.Errorf("%s: got %v and the gaps %q", name, err, c.Gaps)
		}
	}
}
