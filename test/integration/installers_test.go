package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

func manifestOf(ns *framework.Namespace, d *appsv1.Deployment) string {
	ns.T.Helper()
	text, err := json.Marshal(map[string]any{
		"apiVersion": d.APIVersion, "kind": d.Kind, "metadata": d.ObjectMeta, "spec": d.Spec,
	})
	ns.Must(err)
	return string(text)
}

// installers write a manifest with the real clients. None of them forces conflicts.
var installers = map[string]func(*framework.Namespace, *appsv1.Deployment){
	"client-side apply": func(ns *framework.Namespace, d *appsv1.Deployment) {
		ns.Kubectl(manifestOf(ns, d), "apply", "-f", "-")
	},
	"server-side apply": func(ns *framework.Namespace, d *appsv1.Deployment) {
		ns.Kubectl(manifestOf(ns, d), "apply", "--server-side", "-f", "-")
	},
	"helm": func(ns *framework.Namespace, d *appsv1.Deployment) {
		chart := ns.T.TempDir()
		ns.Must(os.Mkdir(filepath.Join(chart, "templates"), 0o700))
		const metadata = "{apiVersion: v2, name: provider, version: 1.0.0}"
		ns.Must(os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte(metadata), 0o600))
		ns.Must(os.WriteFile(filepath.Join(chart, "templates", "deployment.yaml"), []byte(manifestOf(ns, d)), 0o600))
		_, err := cluster.Helm(ns.Context(), "upgrade", "--install", "provider", chart, "--namespace", ns.Name)
		ns.Must(err)
	},
}

func TestReapplyCausesNoConflictAndNoRollout(t *testing.T) {
	t.Parallel()
	for name, install := range installers {
		t.Run(name, func(t *testing.T) {
			ns := parallel(t)
			ns.Tune(framework.Workers(20))
			install(ns, ns.VSphere("--sync-period=5m", "--watch-filter=a"))
			wantRollouts(ns, 1)
			install(ns, ns.VSphere("--sync-period=5m", "--watch-filter=a"))
			wantRollouts(ns, 1)

			ns.Tune(framework.Workers(30))
			ns.AwaitReady()
			install(ns, ns.VSphere("--sync-period=5m", "--watch-filter=a"))
			wantRollouts(ns, 2)
			install(ns, ns.VSphere("--watch-filter=a", "--sync-period=5m"))
			wantRollouts(ns, 2)
			ns.WantArgs(ns.Deployment(),
				framework.VSphereArgs("--sync-period=5m", "--watch-filter=a", framework.WorkersFlag(30)))

			install(ns, ns.VSphere("--watch-filter=b"))
			ns.WantArgs(ns.Deployment(), framework.VSphereArgs("--watch-filter=b", framework.WorkersFlag(30)))
			ns.Untune()
			if d := ns.AwaitArgs(framework.VSphereArgs("--watch-filter=b")); d.Annotations[record.Annotation] != "" {
				t.Errorf("the record outlasts the tuning: %s", d.Annotations[record.Annotation])
			}
		})
	}
}

func TestReorderingRestartsNothingUnlessItChangesTheMeaning(t *testing.T) {
	ns := parallel(t)
	ns.Install(ns.VSphere("--sync-period=5m", "--watch-filter=a"))
	ns.WantArgs(ns.Install(ns.VSphere("--watch-filter=a", "--sync-period=5m")),
		framework.VSphereArgs("--sync-period=5m", "--watch-filter=a"))

	ns.Install(ns.VSphere("--watch-filter=a", "--watch-filter=b"))
	ns.WantArgs(ns.Install(ns.VSphere("--watch-filter=b", "--watch-filter=a")),
		framework.VSphereArgs("--watch-filter=b", "--watch-filter=a"))
}

func TestRemovingATuningRestoresTheInstallersLineExactly(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]record.Line{
		"every spelling": {Args: []string{
			"-v5", "--sync-period", "300s", "--profiler-address=:6060", "--feature-gates", "NodeAntiAffinity=false",
			"--vspherevm-concurrency=$(N)",
		}},
		"flags in command": {Command: []string{"/manager", "--v=4", "--profiler-address=:6060"}},
		"both":             {Command: []string{"/manager", "--v=4"}, Args: []string{"--profiler-address=:6060"}},
		"neither":          {},
	} {
		t.Run(name, func(t *testing.T) {
			ns := cluster.Namespace(t)
			d := ns.VSphere()
			c := &d.Spec.Template.Spec.Containers[0]
			c.Command, c.Args, c.Env = line.Command, line.Args, []corev1.EnvVar{{Name: "N", Value: "3"}}
			ns.Install(d)
			spec := framework.Workers(20)
			spec.Verbosity, spec.RemoveFlags = new(int32(1)), []string{"profiler-address"}
			spec.FeatureGates = map[string]bool{"NodeAntiAffinity": true}
			ns.Tune(spec)
			ns.AwaitReady()
			tuned := ns.Install(d).Spec.Template.Spec.Containers[0]
			if !slices.Contains(slices.Concat(tuned.Command, tuned.Args), framework.WorkersFlag(20)) {
				t.Fatalf("not tuned: %q %q", tuned.Command, tuned.Args)
			}

			ns.Untune()
			got := ns.AwaitArgs(line.Args).Spec.Template.Spec.Containers[0].Command
			if !slices.Equal(got, line.Command) {
				t.Errorf("the command is %q, want %q", got, line.Command)
			}
		})
	}
}

func TestFlagsThatTheInstallerTakesOverOutlastTheTuning(t *testing.T) {
	t.Parallel()
	for name, install := range installers {
		t.Run(name, func(t *testing.T) {
			ns := parallel(t)
			install(ns, ns.VSphere())
			wantRollouts(ns, 1) // The Deployment controller gives no revision to a template that it has not seen.
			ns.Tune(framework.Workers(20))
			ns.AwaitReady()
			install(ns, ns.VSphere(framework.WorkersFlag(20)))
			ns.Eventually(func() error {
				return errorIf(ns.Deployment().Annotations[record.Annotation] != "", "the record stays")
			})
			ns.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRestorable)

			ns.Untune()
			ns.WantArgs(ns.Edit(func(d *appsv1.Deployment) { d.Labels["touched"] = "yes" }),
				framework.VSphereArgs(framework.WorkersFlag(20)))
			wantRollouts(ns, 2) // One rollout is the install, and the other is the tuning.
		})
	}
}

func TestHandEditThatTheTuningOverrulesRestartsNothing(t *testing.T) {
	ns := parallel(t)
	ns.Tune(framework.Spec{MaxConcurrentReconciles: new(int32(20))})
	tuned := framework.ArgsOf(ns.Install(ns.VSphere()))
	ns.AwaitReady()
	patch := fmt.Sprintf(`[{"op": "replace", "path": "/spec/template/spec/containers/0/args/%d", "value": %q}]`,
		slices.Index(tuned, framework.WorkersFlag(20)), framework.WorkersFlag(70))
	edit := func(patch string) (warnings string) {
		return ns.Kubectl("", "patch", "deployment", framework.VSphereDeployment, "--type=json", "-p", patch).Stderr
	}
	ns.WantText(edit(patch), "vsphere overrules")
	ns.WantArgs(ns.Deployment(), tuned)
	ns.AwaitReady()
	patch = `[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--watch-filter=a"}]`
	if said := edit(patch); strings.Contains(said, "overrules") {
		t.Errorf("an edit that is kept got the warning %s", said)
	}
	ns.Untune()
	ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(70), "--watch-filter=a"))
}

func TestRollbackKeepsTheTuningAndTheInstallersArguments(t *testing.T) {
	ns := parallel(t)
	ns.Tune(framework.Workers(20))
	ns.Install(ns.VSphere("--watch-filter=old"))
	ns.Rollouts()
	ns.Tune(framework.Workers(30))
	ns.AwaitReady()
	ns.Install(ns.VSphere("--watch-filter=new"))
	ns.Rollouts()

	ns.Kubectl("", "rollout", "undo", "deployment", framework.VSphereDeployment, "--to-revision=1")
	ns.WantArgs(ns.Deployment(), framework.VSphereArgs("--watch-filter=old", framework.WorkersFlag(30)))
	ns.Untune()
	ns.AwaitArgs(framework.VSphereArgs("--watch-filter=old"))
}

func TestRemovingTheLabelRestoresTheArguments(t *testing.T) {
	ns := parallel(t)
	ns.Tune(framework.Workers(20))
	ns.Install(ns.VSphere())
	ns.AwaitReady()
	ns.WantArgs(ns.Edit(func(d *appsv1.Deployment) { delete(d.Labels, translate.ProviderLabel) }),
		framework.VSphereArgs())
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
}

func TestInstallsAndDeletionsPassWhileTheManagerIsDown(t *testing.T) {
	broken, untuned := cluster.Namespace(t), cluster.Namespace(t)
	untuned.Tune(framework.Workers(20))
	untuned.Install(untuned.VSphere())
	tuning := untuned.AwaitReady()

	stopManager(t, func() {
		resource := vsphereResource(broken, map[string]any{"maxConcurrentReconciles": int64(20)})
		broken.Must(cluster.Client.Create(t.Context(), resource))
		broken.WantArgs(broken.Install(broken.VSphere(generic)), framework.VSphereArgs(generic))

		if err := untuned.TryTuning(framework.TuningName, framework.Workers(30)); err == nil {
			t.Error("a tuning was edited with nothing to validate it")
		}
		untuned.Must(mergePatch(untuned, tuning, `{"metadata":{"annotations":{"note":"x"}}}`))
		untuned.Untune()
	})
	broken.AwaitArgs(fanOut(framework.VSphereVersion, "20"))
	broken.Rollouts()
	untuned.AwaitArgs(framework.VSphereArgs())
}

func TestUninstallGuideListsWhatStillDependsOnTranslation(t *testing.T) {
	ns := parallel(t)
	guide, err := os.ReadFile("../../docs/install.md")
	ns.Must(err)
	_, rest, _ := strings.Cut(string(guide), "-o jsonpath='")
	query, _, _ := strings.Cut(rest, "'")
	list := func() string { return ns.Kubectl("", "get", "deployments", "-o", "jsonpath="+query).Stdout }

	ns.Install(ns.VSphere("--max-concurrent-reconciles=5"))
	ns.WantText(list(), ns.Name+"/"+framework.VSphereDeployment)
	ns.Install(ns.VSphere())
	if left := list(); left != "" {
		t.Errorf("with nothing to translate, the query lists %s", left)
	}
}

func TestApplyingACopyOfTheLiveObjectTakesNothingOver(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"--server-side=false", "--server-side=true"} {
		t.Run(mode, func(t *testing.T) {
			ns := parallel(t)
			ns.Tune(framework.Workers(20))
			installers["client-side apply"](ns, ns.VSphere())
			ns.AwaitReady()
			live := ns.Kubectl("", "get", "deployment", framework.VSphereDeployment, "-o", "yaml").Stdout
			ns.Kubectl(live, "apply", mode, "-f", "-")
			ns.Untune()
			ns.AwaitArgs(framework.VSphereArgs())
		})
	}
}

func TestOverriddenEditInANewOrderRestartsNothing(t *testing.T) {
	ns := parallel(t)
	ns.Tune(framework.Workers(20))
	for _, args := range [][]string{
		{"--watch-filter=a", framework.WorkersFlag(11), "--sync-period=5m"},
		{"--sync-period=5m", "--watch-filter=a", framework.WorkersFlag(12)},
		{framework.WorkersFlag(20), "--sync-period=5m", "--watch-filter=a"},
		{"--sync-period=5m", "--watch-filter=a"},
	} {
		if ns.Install(ns.VSphere(args...)); ns.Rollouts() > 1 {
			t.Fatalf("%q restarted the pod", args)
		}
		operatorEdit(ns, ns.VSphere(args...))
		ns.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRestorable)
	}
	wantRollouts(ns, 1)
	ns.Untune()
	ns.AwaitArgs(framework.VSphereArgs("--sync-period=5m", "--watch-filter=a"))
}

func TestUndoOfATuningsRolloutGetsAWarning(t *testing.T) {
	ns := parallel(t)
	ns.Install(ns.VSphere())
	ns.Rollouts()
	for _, workers := range []int{20, 30} {
		ns.Tune(framework.Workers(workers))
		ns.AwaitReady()
		ns.WantText(ns.Kubectl("", "rollout", "undo", "deployment", framework.VSphereDeployment).Stderr,
			"vsphere overrules")
		ns.WantArgs(ns.Deployment(), framework.VSphereArgs(framework.WorkersFlag(workers)))
	}
}
