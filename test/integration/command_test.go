package integration

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/providerflags"
	"github.com/capiflags/capiflags/test/framework"
)

const auditorName = "auditor"

// command returns the path of the built capiflags.
func command(t *testing.T) string {
	t.Helper()
	path, err := framework.Build(t.Context(), "capiflags")
	must(t, err)
	return path
}

// newAuditor returns a user with the role that the manual gives, and no other.
func newAuditor(t *testing.T, c *framework.Cluster) framework.Access {
	t.Helper()
	manual, err := os.ReadFile("../../docs/status-command.md")
	must(t, err)
	_, role, _ := strings.Cut(string(manual), "```yaml\n")
	role, _, _ = strings.Cut(role, "```")
	_, err = c.Kubectl(t.Context(), role, "apply", "--filename", "-")
	must(t, err)
	_, err = c.Kubectl(t.Context(), "", "create", "clusterrolebinding", auditorName, "--clusterrole=capiflags-status", "--user="+auditorName)
	must(t, err)
	framework.Eventually(t, func() error {
		_, err := c.Kubectl(t.Context(), "", "auth", "can-i", "list", "pods", "--as="+auditorName)
		return err
	})
	auditor, err := c.User(auditorName)
	must(t, err)
	return auditor
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type outcome struct {
	framework.Output
	code int
}

// execute gives the program no cluster but what env and args name.
func execute(t *testing.T, env []string, program string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append([]string{"HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}, env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{framework.Output{Stdout: stdout.String(), Stderr: stderr.String()}, cmd.ProcessState.ExitCode()}
}

func status(t *testing.T, user framework.Access, args ...string) outcome {
	t.Helper()
	return execute(t, []string{"KUBECONFIG=" + user.Kubeconfig}, command(t), append([]string{"status"}, args...)...)
}

// expect compares with runs of spaces squeezed, as a table's widths vary.
func (o outcome) expect(t *testing.T, code int, parts ...string) {
	t.Helper()
	all := strings.Join(strings.Fields(o.Stdout+o.Stderr), " ")
	for _, part := range parts {
		if !strings.Contains(all, part) {
			t.Errorf("no %q in:\n%s%s", part, o.Stdout, o.Stderr)
		}
	}
	if o.code != code {
		t.Errorf("exit code %d, want %d:\n%s%s", o.code, code, o.Stdout, o.Stderr)
	}
}

func (o outcome) only(t *testing.T) audit.Provider {
	t.Helper()
	var report audit.Report
	if err := json.Unmarshal([]byte(o.Stdout), &report); err != nil || len(report.Providers) != 1 {
		t.Fatalf("want one provider (%v):\n%s%s", err, o.Stdout, o.Stderr)
	}
	return report.Providers[0]
}

func severityOf(findings providerflags.Findings, code providerflags.Code) providerflags.Severity {
	for _, f := range findings {
		if f.Code == code {
			return f.Severity
		}
	}
	return ""
}

func apply(t *testing.T, c *framework.Cluster, d *appsv1.Deployment) *appsv1.Deployment {
	t.Helper()
	must(t, c.Apply(t.Context(), d, framework.OperatorFieldManager, client.ForceOwnership))
	return d
}

func rollOut(t *testing.T, c *framework.Cluster, d *appsv1.Deployment) {
	t.Helper()
	apply(t, c, d)
	framework.Eventually(t, func() error { return c.RolledOut(t.Context(), d) })
}
