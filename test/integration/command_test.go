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
	"github.com/capiflags/capiflags/internal/translate"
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

func admin() framework.Access { return framework.Access{Kubeconfig: cluster.Kubeconfig} }

// newAuditor returns a user who has only the role from the manual.
func newAuditor(t *testing.T, c *framework.Cluster) framework.Access {
	t.Helper()
	manual, err := os.ReadFile("../../docs/check.md")
	must(t, err)
	_, role, _ := strings.Cut(string(manual), "### Rights")
	_, role, _ = strings.Cut(role, "```yaml\n")
	role, _, _ = strings.Cut(role, "```")
	_, err = c.Kubectl(t.Context(), role, "apply", "--filename", "-")
	must(t, err)
	_, err = c.Kubectl(t.Context(), "", "create", "clusterrolebinding", auditorName,
		"--clusterrole=capiflags-status", "--user="+auditorName)
	must(t, err)
	framework.Eventually(t, func() error {
		_, err := c.Kubectl(t.Context(), "", "auth", "can-i", "list", "pods", "--as="+auditorName)
		return err
	})
	auditor, err := c.User(auditorName)
	must(t, err)
	return auditor
}

type outcome struct {
	framework.Output
	code int
}

// execute runs a program with an empty home directory, so that only env and args can name a cluster.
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

// expect checks the exit code and the output. It collapses whitespace, because the widths of columns vary.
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

func severityOf(findings translate.Findings, code translate.Code) translate.Severity {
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

func TestStatusCommandFailsForATuningThatShouldBeApplied(t *testing.T) {
	ns, user := tunedProvider(cluster.Namespace(t)), admin()
	status(t, user, "-n", ns.Name).expect(t, 0)
	cluster.FailOpen(t)
	stopManager(t, func() {
		ns.Install(ns.VSphere())
		status(t, user, "-n", ns.Name).expect(t, 1, "[not-applied]")
	})
	ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(20)))

	ns.Tune(paused(framework.Workers(30)))
	ns.Must(ns.TryTuning("waiting", framework.Spec{Provider: "infrastructure-aws"}))
	status(t, user, "-n", ns.Name).expect(t, 0, "[paused]", "ProviderTuning "+ns.Name+"/waiting", "[no-deployment]")
	ns.Must(ns.TryTuning("waiting", framework.Spec{Provider: "infrastructure-vspere"}))
	status(t, user, "-n", ns.Name).expect(t, 1, "did you mean")
	ns.Must(ns.TryTuning("waiting", framework.Spec{Provider: "infrastructure-aws"}))
	ns.Must(ns.TryTuning("younger", framework.Workers(40)))
	status(t, user, "-n", ns.Name).expect(t, 1, "[conflict]")
	awaitSeries(ns, "capiflags_tuning_unapplied", true)
}

func TestStatusCommandLeavesOutTheManagerOfCapiflags(t *testing.T) {
	ns := parallel(t)
	d := framework.Deployment(ns.Name, framework.ManagerName, "none", "capiflags-manager:dev")
	d.Labels = nil
	ns.Install(d)
	status(t, admin(), "-n", ns.Name).expect(t, 0, "No Cluster API provider")
}
