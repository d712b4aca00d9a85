package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/providerflags"
	"github.com/capiflags/capiflags/test/framework"
	"github.com/capiflags/capiflags/test/integration/site"
)

func errorIf(failed bool, message string) error {
	if failed {
		return errors.New(message)
	}
	return nil
}

func manifestOf(s *site.Site, d *appsv1.Deployment) string {
	s.T.Helper()
	text, err := json.Marshal(map[string]any{"apiVersion": d.APIVersion, "kind": d.Kind, "metadata": d.ObjectMeta, "spec": d.Spec})
	s.Must(err)
	return string(text)
}

// installers write a manifest with the real clients. None of them forces.
var installers = map[string]func(*site.Site, *appsv1.Deployment){
	"client-side apply": func(s *site.Site, d *appsv1.Deployment) { s.Kubectl(manifestOf(s, d), "apply", "-f", "-") },
	"server-side apply": func(s *site.Site, d *appsv1.Deployment) {
		s.Kubectl(manifestOf(s, d), "apply", "--server-side", "-f", "-")
	},
	"helm": func(s *site.Site, d *appsv1.Deployment) {
		chart := s.T.TempDir()
		s.Must(os.Mkdir(filepath.Join(chart, "templates"), 0o700))
		s.Must(os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("{apiVersion: v2, name: provider, version: 1.0.0}"), 0o600))
		s.Must(os.WriteFile(filepath.Join(chart, "templates", "deployment.yaml"), []byte(manifestOf(s, d)), 0o600))
		_, err := cluster.Helm(s.Context(), "upgrade", "--install", "provider", chart, "--namespace", s.Namespace)
		s.Must(err)
	},
}

func TestReapplyCausesNoConflictAndNoRollout(t *testing.T) {
	t.Parallel()
	for name, install := range installers {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			wantRollouts := func(want int, after string) {
				t.Helper()
				if got := s.Rollouts(); got != want {
					t.Fatalf("%d rollouts after %s, want %d", got, after, want)
				}
			}
			s.Tune(site.Workers(20))
			install(s, s.VSphere("--sync-period=5m", "--watch-filter=a"))
			wantRollouts(1, "the install")
			install(s, s.VSphere("--sync-period=5m", "--watch-filter=a"))
			wantRollouts(1, "applying it again")

			s.Tune(site.Workers(30))
			s.AwaitReady()
			install(s, s.VSphere("--sync-period=5m", "--watch-filter=a"))
			wantRollouts(2, "one edit")
			install(s, s.VSphere("--watch-filter=a", "--sync-period=5m"))
			wantRollouts(2, "reordering")
			s.WantArgs(s.Deployment(), site.Args("--sync-period=5m", "--watch-filter=a", site.WorkersFlag(30)))

			install(s, s.VSphere("--watch-filter=b"))
			s.WantArgs(s.Deployment(), site.Args("--watch-filter=b", site.WorkersFlag(30)))
			s.Untune()
			if d := s.AwaitArgs(site.Args("--watch-filter=b")); d.Annotations[record.Annotation] != "" {
				t.Errorf("the record outlasts the tuning: %s", d.Annotations[record.Annotation])
			}
		})
	}
}

func TestReorderingRestartsNothingUnlessItChangesTheMeaning(t *testing.T) {
	s := parallel(t)
	s.Install(s.VSphere("--sync-period=5m", "--watch-filter=a"))
	s.WantArgs(s.Install(s.VSphere("--watch-filter=a", "--sync-period=5m")), site.Args("--sync-period=5m", "--watch-filter=a"))

	s.Install(s.VSphere("--watch-filter=a", "--watch-filter=b"))
	s.WantArgs(s.Install(s.VSphere("--watch-filter=b", "--watch-filter=a")), site.Args("--watch-filter=b", "--watch-filter=a"))
}

func TestReorderingBesideAnOverriddenChangeKeepsTheRecordSound(t *testing.T) {
	s := parallel(t)
	install := func(args ...string) []string {
		d := s.VSphere()
		d.Spec.Template.Spec.Containers[0].Args = args
		s.Install(d)
		s.AwaitReady()
		return args
	}
	s.Tune(site.Spec{Verbosity: new(int32(2))})
	install("--v=4", "--watch-filter=a", "--sync-period=5m")
	last := install("--v=3", "--sync-period=5m", "--watch-filter=a")
	s.Await(site.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRestorable)
	s.Untune()
	s.AwaitArgs(last)
}

func TestRemovingATuningRestoresTheInstallersLineExactly(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]record.Line{
		"every spelling":   {Args: []string{"-v5", "--sync-period", "300s", "--profiler-address=:6060", "--feature-gates", "NodeAntiAffinity=false", "--vspherevm-concurrency=$(N)"}},
		"flags in command": {Command: []string{"/manager", "--v=4", "--profiler-address=:6060"}},
		"both":             {Command: []string{"/manager", "--v=4"}, Args: []string{"--profiler-address=:6060"}},
		"neither":          {},
	} {
		t.Run(name, func(t *testing.T) {
			s := site.New(t, cluster)
			d := s.VSphere()
			c := &d.Spec.Template.Spec.Containers[0]
			c.Command, c.Args, c.Env = line.Command, line.Args, []corev1.EnvVar{{Name: "N", Value: "3"}}
			s.Install(d)
			spec := site.Workers(20)
			spec.Verbosity, spec.FeatureGates, spec.RemoveFlags = new(int32(1)), map[string]bool{"NodeAntiAffinity": true}, []string{"profiler-address"}
			s.Tune(spec)
			s.AwaitReady()
			if c := s.Install(d).Spec.Template.Spec.Containers[0]; !slices.Contains(slices.Concat(c.Command, c.Args), site.WorkersFlag(20)) {
				t.Fatalf("not tuned: %q %q", c.Command, c.Args)
			}

			s.Untune()
			if got := s.AwaitArgs(line.Args).Spec.Template.Spec.Containers[0].Command; !slices.Equal(got, line.Command) {
				t.Errorf("the command is %q, want %q", got, line.Command)
			}
		})
	}
}

func TestFlagsThatTheInstallerTakesOverOutlastTheTuning(t *testing.T) {
	t.Parallel()
	for name, install := range installers {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			install(s, s.VSphere())
			s.Tune(site.Workers(20))
			s.AwaitReady()
			install(s, s.VSphere(site.WorkersFlag(20)))
			s.Eventually(func() error { return errorIf(s.Deployment().Annotations[record.Annotation] != "", "the record stays") })
			s.Await(site.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRestorable)

			s.Untune()
			s.WantArgs(s.Edit(func(d *appsv1.Deployment) { d.Labels["touched"] = "yes" }), site.Args(site.WorkersFlag(20)))
			if got := s.Rollouts(); got != 2 {
				t.Errorf("%d rollouts, want the install's and the tuning's", got)
			}
		})
	}
}

func TestApplyingACopyOfTheLiveObjectTakesNothingOver(t *testing.T) {
	s := parallel(t)
	s.Tune(site.Workers(20))
	installers["client-side apply"](s, s.VSphere())
	s.AwaitReady()
	s.Kubectl(s.Kubectl("", "get", "deployment", framework.VSphereDeployment, "-o", "yaml").Stdout, "apply", "-f", "-")
	s.Untune()
	s.AwaitArgs(site.Args())
}

func TestPlainPatchByAnApplierIsNoApply(t *testing.T) {
	s := parallel(t)
	s.Tune(site.Workers(20))
	d := s.Install(s.VSphere())
	patch := client.MergeFrom(d.DeepCopy())
	d.Labels["team"] = "platform"
	s.Must(cluster.Client.Patch(s.Context(), d, patch, client.FieldOwner(site.Installer)))
	s.Untune()
	s.AwaitArgs(site.Args())
}

func TestHandEditIsKeptAndOurFlagsStayOurs(t *testing.T) {
	s := parallel(t)
	spec := site.Workers(20)
	spec.Verbosity = new(int32(1))
	s.Tune(spec)
	s.Install(s.VSphere())
	s.Edit(func(d *appsv1.Deployment) {
		d.Spec.Template.Spec.Containers[0].Args = append(site.ArgsOf(d), "--watch-filter", "mine")
	})
	s.Untune()
	s.AwaitArgs(site.Args("--watch-filter", "mine"))
}

func TestHandEditThatTheTuningOverrulesRestartsNothing(t *testing.T) {
	s := parallel(t)
	s.Tune(site.Spec{MaxConcurrentReconciles: new(int32(20))})
	tuned := site.ArgsOf(s.Install(s.VSphere()))
	s.AwaitReady()
	patch := fmt.Sprintf(`[{"op": "replace", "path": "/spec/template/spec/containers/0/args/%d", "value": %q}]`,
		slices.Index(tuned, site.WorkersFlag(20)), site.WorkersFlag(70))
	s.WantText(s.Kubectl("", "patch", "deployment", framework.VSphereDeployment, "--type=json", "-p", patch).Stderr, "vsphere overrules")
	s.WantArgs(s.Deployment(), tuned)
	s.AwaitReady()
	patch = `[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--watch-filter=a"}]`
	if said := s.Kubectl("", "patch", "deployment", framework.VSphereDeployment, "--type=json", "-p", patch).Stderr; strings.Contains(said, "overrules") {
		t.Errorf("an edit that is kept got the warning %s", said)
	}
	s.Untune()
	s.AwaitArgs(site.Args(site.WorkersFlag(70), "--watch-filter=a"))
}

func TestHandEditKeepsWhatTheTuningRemovedOrMerged(t *testing.T) {
	t.Parallel()
	const gates = "--feature-gates=NodeAntiAffinity=false,MultiNetworks="
	for name, spec := range map[string]site.Spec{
		"a removal": {RemoveFlags: []string{"profiler-address"}},
		"a gate":    {FeatureGates: map[string]bool{"NodeAntiAffinity": true}},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			s.Tune(spec)
			d := s.VSphere()
			d.Spec.Template.Spec.Containers[0].Args = []string{"--leader-elect", "--profiler-address=:6060", gates + "false"}
			s.Install(d)
			s.AwaitReady()
			s.Edit(func(d *appsv1.Deployment) {
				last := &site.ArgsOf(d)[len(site.ArgsOf(d))-1]
				*last = strings.Replace(*last, "MultiNetworks=false", "MultiNetworks=true", 1)
			})
			s.Untune()
			s.AwaitArgs([]string{"--leader-elect", "--profiler-address=:6060", gates + "true"})
		})
	}
}

func TestRollbackKeepsTheTuningAndTheInstallersArguments(t *testing.T) {
	s := parallel(t)
	s.Tune(site.Workers(20))
	s.Install(s.VSphere("--watch-filter=old"))
	s.Rollouts()
	s.Tune(site.Workers(30))
	s.AwaitReady()
	s.Install(s.VSphere("--watch-filter=new"))
	s.Rollouts()

	s.Kubectl("", "rollout", "undo", "deployment", framework.VSphereDeployment, "--to-revision=1")
	s.WantArgs(s.Deployment(), site.Args("--watch-filter=old", site.WorkersFlag(30)))
	s.Untune()
	s.AwaitArgs(site.Args("--watch-filter=old"))
}

func TestRemovingTheLabelRestoresTheArguments(t *testing.T) {
	s := parallel(t)
	s.Tune(site.Workers(20))
	s.Install(s.VSphere())
	s.AwaitReady()
	s.WantArgs(s.Edit(func(d *appsv1.Deployment) { delete(d.Labels, providerflags.ProviderLabel) }), site.Args())
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
}

func TestInstallersAreNotBlockedWhileTheManagerIsDown(t *testing.T) {
	broken, untuned := site.New(t, cluster), site.New(t, cluster)
	untuned.Tune(site.Workers(20))
	untuned.Install(untuned.VSphere())
	tuning := untuned.AwaitReady()

	stopManager(t, func() {
		broken.Must(cluster.Client.Create(t.Context(), vsphereResource(broken, map[string]any{"maxConcurrentReconciles": int64(5)})))
		broken.WantArgs(broken.Install(broken.VSphere("--max-concurrent-reconciles=5")), site.Args("--max-concurrent-reconciles=5"))

		if err := untuned.TryTuning(site.TuningName, site.Workers(30)); err == nil {
			t.Error("a tuning was edited with nothing to validate it")
		}
		untuned.Must(mergePatch(untuned, tuning, `{"metadata":{"annotations":{"note":"x"}}}`))
		untuned.Untune()
	})
	broken.AwaitArgs(fanOut(site.Version, "5"))
	broken.Rollouts()
	untuned.AwaitArgs(site.Args())
}

func TestUninstallGuideListsWhatStillDependsOnTranslation(t *testing.T) {
	s := parallel(t)
	guide, err := os.ReadFile("../../docs/install.md")
	s.Must(err)
	_, rest, _ := strings.Cut(string(guide), "-o jsonpath='")
	query, _, _ := strings.Cut(rest, "'")
	list := func() string { return s.Kubectl("", "get", "deployments", "-o", "jsonpath="+query).Stdout }

	s.Install(s.VSphere("--max-concurrent-reconciles=5"))
	s.WantText(list(), s.Namespace+"/"+framework.VSphereDeployment)
	s.Install(s.VSphere())
	if left := list(); left != "" {
		t.Errorf("with nothing to translate, it lists %s", left)
	}
}
