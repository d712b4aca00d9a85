package providerflags_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

func TestWhichFlagSetDescribesAnImage(t *testing.T) {
	const provider, rebuilt = "infrastructure-vsphere", "example.com:5000/capi/capv:v1.16.1-acme.12"
	set := func(spec v1alpha1.ProviderFlagSetSpec) v1alpha1.ProviderFlagSet {
		return v1alpha1.ProviderFlagSet{ObjectMeta: metav1.ObjectMeta{Name: "z"}, Spec: spec}
	}
	learnt := func(image string) v1alpha1.ProviderFlagSet {
		s := set(v1alpha1.ProviderFlagSetSpec{Provider: provider, Version: "learnt", Image: image})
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
		confidence    providerflags.Confidence
		needsLearning bool
	}{
		"the catalog's":             {"capv:v1.16.1", nil, "v1.16.1", providerflags.Verified, false},
		"none":                      {rebuilt, nil, "v1.16.1", providerflags.Assumed, true},
		"learnt":                    {rebuilt, sets{learnt(rebuilt)}, "learnt", providerflags.Verified, true},
		"a person's, by image":      {rebuilt, sets{learnt(rebuilt), rebuilds, byImage}, "mine", providerflags.Verified, false},
		"a person's, by version":    {rebuilt, sets{learnt(rebuilt), rebuilds, byVersion}, "v1.16.1-acme.12", providerflags.Assumed, false},
		"a rebuild":                 {rebuilt, sets{learnt(rebuilt), rebuilds}, "v1.16.1", providerflags.Verified, false},
		"a rebuild with a digest":   {rebuilt + "@sha256:00", sets{rebuilds}, "v1.16.1", providerflags.Verified, false},
		"another registry":          {"example.org/capi/capv:v1.16.1-acme.1", sets{rebuilds}, "v1.16.1", providerflags.Assumed, true},
		"another suffix":            {rebuilt + "-debug", sets{rebuilds}, "v1.16.1", providerflags.Assumed, true},
		"another provider's":        {rebuilt, sets{set(v1alpha1.ProviderFlagSetSpec{Provider: "cluster-api", Rebuilds: rebuilds.Spec.Rebuilds})}, "v1.16.1", providerflags.Assumed, true},
		"a version after a prefix":  {"capv:acme-1.16.1-r3", sets{set(v1alpha1.ProviderFlagSetSpec{Rebuilds: "*:acme-X.Y.Z-rN"})}, "v1.16.1", providerflags.Verified, false},
		"a rebuild of no known one": {"capv:acme-1.11.99-r3", sets{set(v1alpha1.ProviderFlagSetSpec{Rebuilds: "*:acme-X.Y.Z-rN"})}, "", providerflags.Assumed, true},
	} {
		registry := providerflags.Builtin().With(test.sets...)
		m := providerflags.Manager{Provider: provider, Workload: providerflags.Workload{Containers: []providerflags.Container{{Image: test.image}}}}
		release, confidence := registry.Resolve(providerflags.Request{Manager: m})
		if confidence != test.confidence || test.release != "" && release.Version != test.release || registry.NeedsLearning(m, "") != test.needsLearning {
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
		findings := providerflags.Builtin().CheckFlagSet(spec)
		if field == "" && len(findings) > 0 || field != "" && (len(findings) != 1 || findings[0].Field != field) {
			t.Errorf("%+v: got %v", spec, findings)
		}
	}
}
