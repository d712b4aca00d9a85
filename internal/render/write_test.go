package render_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/internal/render"
)

func TestResyncIsToldFromAChange(t *testing.T) {
	rendered, untuned, older := create(manifest(base), tuned(spec)), manifest(base), manifest(base)
	container(older).Image = "cluster-api-vsphere-controller:v1.14.0"
	for name, test := range map[string]struct {
		stored *appsv1.Deployment
		args   string
		want   bool
	}{
		"the installer's arguments":    {rendered, base, true},
		"the same in another order":    {rendered, "--v=4 --watch-filter=a --leader-elect", true},
		"the rendered arguments":       {rendered, output, true},
		"another value":                {rendered, "--leader-elect --v=4 --watch-filter=b", false},
		"no record":                    {untuned, base, true},
		"no record, and a new setting": {untuned, base + " --sync-period=5m", false},
		"another image":                {older, base, false},
		"a create":                     {nil, base, false},
	} {
		if got := render.NewWrite(manifest(test.args), test.stored, "").Repeats(); got != test.want {
			t.Errorf("%s: Repeats is %t", name, got)
		}
	}
}
