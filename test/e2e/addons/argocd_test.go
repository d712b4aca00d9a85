// Package addons tests what we ship for Argo CD and Prometheus. It needs no node.
package addons

import (
	"fmt"
	"os"
	"testing"

	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// The script runs in the Lua library that Argo CD uses.
func TestArgoCDHealth(t *testing.T) {
	content, err := os.ReadFile("../../../config/argocd/argocd-cm.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var config corev1.ConfigMap
	if err := yaml.UnmarshalStrict(content, &config); err != nil {
		t.Fatal(err)
	}
	condition := func(kind, status, reason string) string {
		return fmt.Sprintf(`{type = %q, status = %q, reason = %q, message = "because"},`, kind, status, reason)
	}
	current := func(conditions string) string { return "{observedGeneration = 2, conditions = {" + conditions + "}}" }
	ready := condition(v1alpha1.ConditionReady, "True", v1alpha1.ReasonReady)
	notReady := func(reason string) string { return condition(v1alpha1.ConditionReady, "False", reason) }
	const unseen = "Progressing: Waiting for capiflags to see this generation"

	for name, c := range map[string]struct{ status, want string }{
		"no status":            {"nil", unseen},
		"the default status":   {"{observedGeneration = -1}", unseen},
		"ready before an edit": {"{observedGeneration = 1, conditions = {" + ready + "}}", unseen},
		"ready":                {current(ready), "Healthy: because"},
		"scaled to zero":       {current(notReady(v1alpha1.ReasonScaledToZero)), "Healthy: because"},
		"rolling out":          {current(notReady(v1alpha1.ReasonRollingOut)), "Progressing: because"},
		"paused":               {current(notReady(v1alpha1.ReasonPaused)), "Suspended: because"},
		"failed": {
			current(notReady(v1alpha1.ReasonRolloutFailed) + condition(v1alpha1.ConditionStalled, "True", v1alpha1.ReasonRolloutFailed)),
			"Degraded: because",
		},
	} {
		for _, kind := range []string{v1alpha1.ProviderTuningKind, v1alpha1.DefaultTuningKind} {
			script := config.Data["resource.customizations.health.capiflags.io_"+kind]
			if got := health(t, script, "{metadata = {generation = 2}, spec = {}, status = "+c.status+"}"); got != c.want {
				t.Errorf("%s, %s: got %q, want %q", kind, name, got, c.want)
			}
		}
	}
}

// health runs the script without Lua's string library, which Argo CD leaves out by default.
func health(t *testing.T, script, object string) string {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	if err := state.DoString("obj = " + object + "\n" + script); err != nil {
		t.Fatal(err)
	}
	result := state.Get(-1)
	return fmt.Sprintf("%s: %s", state.GetField(result, "status"), state.GetField(result, "message"))
}
