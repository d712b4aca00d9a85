package providermetrics

import (
	"testing"

	"github.com/capiflags/capiflags/internal/planner"
)

func TestTheFlagsDecideTheMetricsAddressAndScheme(t *testing.T) {
	const k0smotron = "control-plane-k0sproject-k0smotron@v1.5.0"
	for name, test := range map[string]struct {
		release, args, address string
		secure                 bool
	}{
		"diagnostics":          {"", "", ":8443", true},
		"insecure diagnostics": {"", "--diagnostics-address=:8080 --insecure-diagnostics", ":8080", false},
		"from the environment": {"", "--insecure-diagnostics=$(INSECURE)", ":8443", true},
		"an old release":       {"cluster-api@v1.5.0", "", "localhost:8080", false},
		"both addresses":       {"cluster-api@v1.6.0", "--metrics-bind-addr=:8080", ":8080", false},
		"metrics-secure on":    {k0smotron, "--metrics-secure=true", ":8443", true},
		"metrics-secure off":   {k0smotron, "--metrics-secure=false", ":8443", false},
		"an unknown release":   {"infrastructure-acme@v1.0.0", "", "", true},
	} {
		p := providerOf(t, planner.Input{Deployments: []planner.Deployment{deploymentOf(test.release, test.args)}})
		if address, secure := p.MetricsEndpoint(); address != test.address || secure != test.secure {
			t.Errorf("%s: got %q, %t; want %q, %t", name, address, secure, test.address, test.secure)
		}
	}
}
