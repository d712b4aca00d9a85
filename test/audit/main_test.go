// Package audit tests the built command's status against a real API server.
package audit

import (
	"bytes"
	"context"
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

// The shared cluster never has anything of ours installed.
var (
	cluster *framework.Cluster
	auditor framework.Access
	command string
)

const auditorName = "auditor"

func TestMain(m *testing.M) {
	os.Exit(framework.Run(m, framework.Options{Rollouts: true}, func(ctx context.Context, c *framework.Cluster) (err error) {
		cluster = c
		if command, err = framework.Build(ctx, "capiflags"); err != nil {
			return err
		}
		auditor, err = newAuditor(ctx, c)
		return err
	}))
}

// newAuditor returns a user with the role that the manual gives, and no other.
func newAuditor(ctx context.Context, c *framework.Cluster) (framework.Access, error) {
	manual, err := os.ReadFile("../../docs/audit.md")
	if err != nil {
		return framework.Access{}, err
	}
	_, role, _ := strings.Cut(string(manual), "```yaml\n")
	role, _, _ = strings.Cut(role, "```")
	if _, err := c.Kubectl(ctx, role, "apply", "--filename", "-"); err != nil {
		return framework.Access{}, err
	}
	if _, err := c.Kubectl(ctx, "", "create", "clusterrolebinding", auditorName, "--clusterrole=capiflags-status", "--user="+auditorName); err != nil {
		return framework.Access{}, err
	}
	err = framework.Poll(ctx, framework.Patience, func() error {
		_, err := c.Kubectl(ctx, "", "auth", "can-i", "list", "pods", "--as="+auditorName)
		return err
	})
	if err != nil {
		return framework.Access{}, err
	}
	return c.User(auditorName)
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
	return execute(t, []string{"KUBECONFIG=" + user.Kubeconfig}, command, append([]string{"status"}, args...)...)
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

func rollOut(t *testing.T, d *appsv1.Deployment) {
	t.Helper()
	apply(t, cluster, d)
	framework.Eventually(t, func() error { return cluster.RolledOut(t.Context(), d) })
}
