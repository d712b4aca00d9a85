package addons

import (
	"os/exec"
	"testing"
)

func TestAlerts(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "testdata/alerts.yaml").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
