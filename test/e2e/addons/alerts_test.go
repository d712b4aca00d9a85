// Package addons tests the alerts that we ship for Prometheus. It needs no node.
package addons

import (
	"os/exec"
	"testing"
)

func TestAlerts(t *testing.T) {
	promtool := exec.CommandContext(t.Context(), "promtool", "test", "rules", "testdata/alerts.yaml")
	if out, err := promtool.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
