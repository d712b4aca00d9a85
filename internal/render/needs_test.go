package render_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render"
)

func TestWriteNeedsItsOwnerOnlyForAVersionOrForDefaults(t *testing.T) {
	withDefaults := func(include string) render.Input {
		in := tuned("")
		in.TakeDefaults, in.Defaults = true, []v1alpha1.DefaultTuning{{}}
		in.Defaults[0].Spec.Verbosity = new(int32(2))
		in.Defaults[0].Spec.Providers = &v1alpha1.ProviderSelector{Include: []string{include}}
		return in
	}
	var none render.Needs
	for name, test := range map[string]struct {
		tag            string
		in             render.Input
		create, resync render.Needs
	}{
		"a tuning":                      {"v1.16.1", tuned(spec), none, none},
		"a tag that is no version":      {"main", tuned(spec), render.Needs{OwnerVersion: true}, none},
		"a tuning that has the version": {"main", tuned("version: v1.16.1"), none, none},
		"defaults": {
			"v1.16.1", withDefaults("*"), render.Needs{Owner: true}, render.Needs{Owner: true},
		},
		"another provider's defaults": {"v1.16.1", withDefaults("cluster-api"), none, none},
	} {
		d := manifest(base)
		container(d).Image = "cluster-api-vsphere-controller:" + test.tag
		if got := render.NeedsOf(render.NewWrite(d, nil, ""), test.in); got != none {
			t.Errorf("%s: without an owner it needs %+v", name, got)
		}
		d.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "operator.cluster.x-k8s.io/v1alpha2", Kind: "InfrastructureProvider", Name: "vsphere"},
		}
		if got := render.NeedsOf(render.NewWrite(d, nil, ""), test.in); got != test.create {
			t.Errorf("%s: the create needs %+v, want %+v", name, got, test.create)
		}
		test.in.OwnerVersion = "v1.16.1"
		d = create(d, test.in)
		test.in.OwnerVersion, test.in.TakeDefaults = "", false
		if got := render.NeedsOf(render.NoOp(d), test.in); got != test.resync {
			t.Errorf("%s: a resync needs %+v, want %+v", name, got, test.resync)
		}
	}
}
