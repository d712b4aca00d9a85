package operator_test

import (
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
)

func TestTheVersionThatTurtlesPicks(t *testing.T) {
	const (
		community, prime = "rancher/turtles:", "registry.rancher.com/rancher/turtles:"
		core, vsphere    = "name: cluster-api, type: core", "name: vsphere, type: infrastructure"
		updates          = ", enableAutomaticUpdate: true"
		pin              = "providers: [{name: cluster-api, type: CoreProvider, url: 'https://h/releases/v1.13.5/c'}]"
	)
	for name, test := range map[string]struct{ image, config, spec, want string }{
		"no version":            {community + "v0.25.6", "", core, "v1.10.6"},
		"an older version":      {community + "v0.27.0", "", core + ", version: v1.10.6", "v1.10.6"},
		"an update":             {prime + "v0.27.0", "", core + ", version: v1.10.6" + updates, "v1.13.3 overridden"},
		"a newer version":       {community + "v0.26.4", "", core + ", version: v1.13.5", "v1.12.7 overridden"},
		"before pins are bound": {community + "v0.22.0", "", core + ", version: v1.10.0", "v1.10.0"},
		"a raised pin":          {community + "v0.26.4", pin, core + ", version: v1.13.5", "v1.13.5"},
		"only a configuration":  {"", pin, core, "v1.13.5"},
		"an unpinned provider":  {community + "v0.27.0", "", vsphere, ""},
		"a pin of Prime":        {prime + "v0.26.0", "", vsphere, "v1.15.2"},
		"the add-on's old name": {community + "v0.20.0", "", "name: fleet, type: addon", "v0.10.0"},
		"a source of its own":   {prime + "v0.27.0", "", vsphere + ", fetchConfig: {url: 'https://h/x'}", ""},
		"an unknown Turtles": {
			community + "v9.0.0", "", core + ", version: v1.10.6, manager: {verbosity: 2}" + updates,
			"v1.10.6 not-modelled",
		},
		"another release's image": {
			community + "v0.27.0", "images: [{name: cluster-api, tag: v1.12.0}]", core, "v1.13.3 not-modelled",
		},
	} {
		node, err := yamledit.ParseValue("test",
			[]byte("{metadata: {name: x}, spec: {"+test.spec+"}, config: {spec: {"+test.config+"}}}"))
		if err != nil {
			t.Fatal(err)
		}
		turtles, _ := operator.TurtlesIn(test.image)
		turtles.Config = yamledit.Get(node, "config")
		r := operator.Read(operator.TurtlesKind, node)
		r.UnderTurtles(turtles)
		got := []string{r.Spec.Version}
		for _, problem := range r.Problems {
			got = append(got, string(problem.Code))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnAPIVersionThatIsNotServedIsAnError(t *testing.T) {
	for _, test := range []struct {
		apiVersion string
		operator   operator.Version
		rejected   bool
	}{
		{"v1alpha2", "", false}, {"v1alpha3", "", true}, {"v1alpha1", "v0.19.0", false}, {"v1alpha1", "v0.20.0", true},
	} {
		node, err := yamledit.ParseValue("test",
			[]byte("{apiVersion: "+operator.Group+"/"+test.apiVersion+", metadata: {name: cluster-api}}"))
		if err != nil {
			t.Fatal(err)
		}
		r := operator.ReadFromFile("CoreProvider", node, operator.Form{})
		if findings := r.ForOperator(test.operator).Validate(nil); findings.Rejected() != test.rejected {
			t.Errorf("%+v: got %v", test, findings)
		}
	}
}
