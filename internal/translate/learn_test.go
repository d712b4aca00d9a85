package translate_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestWhichFlagSetDescribesAnImage(t *testing.T) {
	const provider, rebuilt = "infrastructure-vsphere", "example.com:5000/capi/capv:v1.16.1-acme.12"
	set := func(spec v1alpha1.ProviderFlagSetSpec) v1alpha1.ProviderFlagSet {
		return v1alpha1.ProviderFlagSet{ObjectMeta: metav1.ObjectMeta{Name: "z"}, Spec: spec}
	}
	learned := func(image string) v1alpha1.ProviderFlagSet {
		s := set(v1alpha1.ProviderFlagSetSpec{Provider: provider, Version: "learned", Image: image})
		s.Name, s.Labels = "a", map[string]string{v1alpha1.LearntLabel: "true"}
		return s
	}
	rebuilds := set(v1alpha1.ProviderFlagSetSpec{Rebuilds: "example.com:5000/capi/*:vX.Y.Z-acme.N"})
	byImage := set(v1alpha1.ProviderFlagSetSpec{Provider: provider, Version: "mine", Image: rebuilt})
	byVersion := set(v1alpha1.ProviderFlagSetSpec{Provider: provider, Version: "v1.16.1-acme.12", Partial: true})
	type sets = []v1alpha1.ProviderFlagSet
	for name, test := range map[string]struct {
		image         string
		sets          sets
		release       string
		confidence    translate.Confidence
		needsLearning bool
	}{
		"the catalog's": {"capv:v1.16.1", nil, "v1.16.1", translate.Verified, false},
		"none":          {rebuilt, nil, "v1.16.1", translate.Assumed, true},
		"learned":       {rebuilt, sets{learned(rebuilt)}, "learned", translate.Verified, true},
		"a user's, by image": {
			rebuilt, sets{learned(rebuilt), rebuilds, byImage}, "mine", translate.Verified, false,
		},
		"a user's, by version": {
			rebuilt, sets{learned(rebuilt), rebuilds, byVersion}, "v1.16.1-acme.12", translate.Assumed, false,
		},
		"a rebuild":               {rebuilt, sets{learned(rebuilt), rebuilds}, "v1.16.1", translate.Verified, false},
		"a rebuild with a digest": {rebuilt + "@sha256:00", sets{rebuilds}, "v1.16.1", translate.Verified, false},
		"another registry": {
			"example.org/capi/capv:v1.16.1-acme.1", sets{rebuilds}, "v1.16.1", translate.Assumed, true,
		},
		"another suffix": {rebuilt + "-debug", sets{rebuilds}, "v1.16.1", translate.Assumed, true},
		"another provider's": {
			rebuilt, sets{set(v1alpha1.ProviderFlagSetSpec{Provider: "cluster-api", Rebuilds: rebuilds.Spec.Rebuilds})},
			"v1.16.1", translate.Assumed, true,
		},
		"a version after a prefix": {
			"capv:acme-1.16.1-r3", sets{set(v1alpha1.ProviderFlagSetSpec{Rebuilds: "*:acme-X.Y.Z-rN"})}, "v1.16.1",
			translate.Verified, false,
		},
		"a rebuild of an unknown release": {
			"capv:acme-1.11.99-r3", sets{set(v1alpha1.ProviderFlagSetSpec{Rebuilds: "*:acme-X.Y.Z-rN"})}, "",
			translate.Assumed, true,
		},
	} {
		registry := translate.Builtin().With(test.sets...)
		w := translate.Workload{Containers: []translate.Container{{Image: test.image}}}
		m := translate.Manager{Provider: provider, Workload: w}
		release, confidence := registry.Resolve(translate.Request{Manager: m})
		if confidence != test.confidence || test.release != "" && release.Version != test.release ||
			registry.NeedsLearning(m, "") != test.needsLearning {
			t.Errorf("%s: got %v, %s, and needs learning %t", name, release, confidence, registry.NeedsLearning(m, ""))
		}
		for i := range test.sets {
			if rivals := registry.CheckRivals(&test.sets[i]); len(rivals) > 0 {
				t.Errorf("%s: %v", name, rivals)
			}
		}
	}
}

func TestRebuildsAndRulesOfAreChecked(t *testing.T) {
	for field, spec := range map[string]v1alpha1.ProviderFlagSetSpec{
		"":              {Rebuilds: "example.com/*:vX.Y.Z-acme.N"},
		"spec.rebuilds": {Rebuilds: "example.com/*:v1.2.3"},
		"spec":          {Rebuilds: "example.com/*:vX.Y.Z", Version: "v1.2.3"},
		"spec.rulesOf":  {Provider: "cluster-api", Version: "latest", RulesOf: "newest"},
	} {
		findings := translate.Builtin().CheckFlagSet(spec)
		if field == "" && len(findings) > 0 || field != "" && (len(findings) != 1 || findings[0].Field != field) {
			t.Errorf("%+v: got %v", spec, findings)
		}
	}
}
