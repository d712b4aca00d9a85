package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
)

const vsphere = "infrastructure-vsphere"

func deployment(name, label, container, image string) appsv1.Deployment {
	d := appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "capv", Name: name}}
	d.Labels, d.Spec.RevisionHistoryLimit = map[string]string{translate.ProviderLabel: label}, new(int32(10))
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: container, Image: image + ":v1.16.1"}}
	return d
}

func tuning(name, provider, target string) v1alpha1.ProviderTuning {
	t := v1alpha1.ProviderTuning{ObjectMeta: metav1.ObjectMeta{Namespace: "capv", Name: name}}
	if t.Spec.Provider = provider; target != "" {
		t.Spec.Target = &v1alpha1.Target{Deployment: target}
	}
	return t
}

func TestDeploymentGetsOnlyTheObjectsThatAffectItsPairing(t *testing.T) {
	const image = "cluster-api-vsphere-controller"
	deployments := []appsv1.Deployment{
		deployment("capv", vsphere, "manager", image),
		deployment("copy", vsphere, "manager", "example.com/copy"),
		deployment("helper", vsphere, "helper", "example.com/helper"),
		deployment("relabelled", "acme", "manager", image),
		deployment("core", "cluster-api", "manager", "cluster-api-controller"),
	}
	// The input's tuning has this provider and target. want lists the tunings and the siblings that are gathered.
	for name, test := range map[string]struct{ deployment, provider, target, want string }{
		"a tuning with no target":        {"capv", vsphere, "", "t copy helper relabelled"},
		"a tuning for this Deployment":   {"capv", vsphere, "capv", "t"},
		"a tuning for another":           {"capv", vsphere, "copy", ""},
		"another provider's tuning":      {"capv", "cluster-api", "", ""},
		"a guess that may be outranked":  {"copy", vsphere, "copy", "t capv relabelled"},
		"a custom label, by its name":    {"relabelled", "acme", "relabelled", "t"},
		"a custom label, by the catalog": {"relabelled", vsphere, "relabelled", "t"},
	} {
		ns := &namespace{Reader: Reader{Index: &Index{catalog: translate.Builtin()}}, name: "capv"}
		ns.deploymentPage = &appsv1.DeploymentList{Items: deployments}
		ns.allTunings = &v1alpha1.ProviderTuningList{}
		ns.allTunings.Items = append(ns.allTunings.Items, tuning("t", test.provider, test.target))
		id := ns.identify(&deployments[slices.Index(namesOf(deployments), test.deployment)])

		tunings, tuningsErr := ns.tunings(t.Context(), id)
		siblings, err := ns.siblings(t.Context(), id, tunings)
		got := strings.Join(append(namesOf(tunings), namesOf(siblings)...), " ")
		if err = errors.Join(err, tuningsErr); got != test.want || err != nil {
			t.Errorf("%s: got %q and the error %v, want %q", name, got, err, test.want)
		}
	}
}

func TestCrowdedNamespaceRefreshesTheOldestTuningsAndTheRecordedTuning(t *testing.T) {
	var cached []v1alpha1.ProviderTuning
	for age := range 2 * maxObjectsPerRead {
		cached = append(cached, tuning(fmt.Sprint("age-", age), vsphere, ""))
		cached[age].CreationTimestamp = metav1.Unix(int64(1000-age), 0)
	}
	want := append(namesOf(cached[maxObjectsPerRead:]), "recorded")
	if got := namesToRefresh(cached, []string{"recorded", want[0]}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWithFirstReplacesTheStoredObject(t *testing.T) {
	stored := []v1alpha1.ProviderTuning{tuning("a", "", ""), tuning("b", "", "")}
	for name, want := range map[string]string{"a": "a b", "b": "b a", "new": "new a b"} {
		got := WithFirst(stored, new(tuning(name, vsphere, "")))
		if strings.Join(namesOf(got), " ") != want || got[0].Spec.Provider != vsphere || stored[0].Spec.Provider != "" {
			t.Errorf("%s: got %v, want %s", name, got, want)
		}
	}
}

func TestSlimDeploymentShowsTheChangesThatMatter(t *testing.T) {
	type object = appsv1.Deployment
	for name, test := range map[string]struct {
		change func(*object)
		want   string
	}{
		"another label":      {func(d *object) { d.Labels["team"] = "a" }, ""},
		"another annotation": {func(d *object) { d.Annotations = map[string]string{"note": "a"} }, ""},
		"the provider label": {func(d *object) { d.Labels[translate.ProviderLabel] = "a" }, "identity render"},
		"a field that the cache drops": {
			func(d *object) { d.Spec.Template.Spec.ServiceAccountName = "a" }, "identity render",
		},
		"an empty record": {func(d *object) { d.Annotations = map[string]string{record.Annotation: ""} }, "render"},
		"an owner":        {func(d *object) { d.OwnerReferences = []metav1.OwnerReference{{Name: "a"}} }, "render"},
		"a pause":         {func(d *object) { d.Spec.Paused = true }, "rollout"},
	} {
		before := deployment("capv", vsphere, "manager", "manager")
		after := before.DeepCopy()
		test.change(after)
		var got []string
		for aspect, changed := range map[string]func(old, next *object) bool{
			"identity": IdentityChanged, "render": RenderChanged, "rollout": RolloutChanged,
		} {
			if changed(Slim(&before), Slim(after)) {
				got = append(got, aspect)
			}
		}
		if slices.Sort(got); strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAckIsPickedOutOfTheWarnings(t *testing.T) {
	var got WebhookAck
	ctx, want := context.WithValue(t.Context(), ackKey{}, &got), WebhookAck{Received: true, Catalog: 7, Stale: true}
	for _, warning := range []string{"another webhook's warning", want.String(), WebhookAck{}.String()} {
		AckCollector{}.HandleWarningHeaderWithContext(ctx, 299, "", warning)
	}
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestWhichTuningUpdatesStartAReconcile(t *testing.T) {
	type object = v1alpha1.ProviderTuning
	for name, test := range map[string]struct {
		change func(*object)
		want   bool
	}{
		"a new spec":        {func(t *object) { t.Generation++ }, true},
		"a lost Deployment": {func(t *object) { t.Status.Deployment = "" }, true},
		"dropped digests":   {func(t *object) { t.Status.Applied.OutputDigest = "" }, true},
		"a new digest":      {func(t *object) { t.Status.Applied.OutputDigest = "b" }, false},
		"another status":    {func(t *object) { t.Status.Version = "v2" }, false},
		"a label":           {func(t *object) { t.Labels = map[string]string{"team": "a"} }, false},
	} {
		before := tuning("t", vsphere, "")
		before.Status.Deployment, before.Status.Applied = "capv", &v1alpha1.AppliedSettings{OutputDigest: "a"}
		after := before.DeepCopy()
		if test.change(after); TuningChanged(&before, after) != test.want {
			t.Errorf("%s: got %t, want %t", name, !test.want, test.want)
		}
	}
}
