package parity

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

// releases names the folders of testdata. Each holds what that release stored, so never regenerate the files.
var releases = []string{"cc227e0", "0d34354"}

func released(t *testing.T, release, file string) []*unstructured.Unstructured {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", release, file))
	if err != nil {
		t.Fatal(err)
	}
	objects, err := framework.Decode(string(text))
	if err != nil || len(objects) == 0 {
		t.Fatalf("%s has %d objects: %v", file, len(objects), err)
	}
	return objects
}

// openWhole decodes JSON into a current type, and fails the test if any field is lost.
func openWhole[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	var before, after map[string]any
	err := json.Unmarshal(text, &value)
	again, _ := json.Marshal(&value)
	if err != nil || json.Unmarshal(text, &before) != nil || json.Unmarshal(again, &after) != nil {
		t.Fatalf("%v in %s", err, text)
	}
	sameDuration := cmp.Comparer(func(a, b string) bool {
		first, err := time.ParseDuration(a)
		second, _ := time.ParseDuration(b)
		return a == b || err == nil && first != 0 && first == second
	})
	if diff := cmp.Diff(before, after, sameDuration); diff != "" {
		t.Errorf("opening it as %T changes it:\n%s", value, diff)
	}
	return value
}

func TestWhatAReleaseStoredOpensWholeAndNeedsNoWrite(t *testing.T) {
	for _, release := range releases {
		in := render.Input{Input: planner.Input{Registry: translate.Builtin()}}
		in.Policy.Live = true
		var deployments []appsv1.Deployment
		owners := map[string]*operator.Resource{}
		for _, object := range released(t, release, "cluster.yaml") {
			switch text, _ := json.Marshal(object); object.GetKind() {
			case v1alpha1.ProviderTuningKind:
				in.Tunings = append(in.Tunings, openWhole[v1alpha1.ProviderTuning](t, text))
			case v1alpha1.ProviderFlagSetKind:
				in.FlagSets = append(in.FlagSets, openWhole[v1alpha1.ProviderFlagSet](t, text))
			case v1alpha1.DefaultTuningKind:
				in.Defaults = append(in.Defaults, openWhole[v1alpha1.DefaultTuning](t, text))
			case "Deployment":
				deployments = append(deployments, openWhole[appsv1.Deployment](t, text))
			default:
				owner, err := operator.Decode(text)
				if owners[object.GetNamespace()] = owner; err != nil {
					t.Fatal(err)
				}
			}
		}
		for _, d := range deployments {
			openWhole[record.Record](t, []byte(d.Annotations[record.Annotation]))
			// A controller renders from the record, and the webhook may also read the owner and the defaults.
			complete := in
			complete.Owner, complete.TakeDefaults = owners[d.Namespace], true
			for _, in := range []render.Input{in, complete} {
				out := render.Render(render.NoOp(&d), in)
				if out.Changes(&d) || out.Held != "" || out.Record.Lost != "" {
					t.Errorf("%s: %s/%s would become %s", release, d.Namespace, d.Name, out.Annotation)
				}
			}
		}
	}
}

func TestUpgradeOfCapiflagsRestartsNothing(t *testing.T) {
	for _, release := range releases {
		t.Run(release, func(t *testing.T) {
			namespaces := map[string]*framework.Namespace{}
			// The Deployments are last in the file, so each finds its tuning and its owner.
			for _, object := range released(t, release, "cluster.yaml") {
				ns := namespaces[object.GetNamespace()]
				if ns == nil {
					ns = cluster.Namespace(t)
					namespaces[object.GetNamespace()] = ns
				}
				if restore(ns, object); object.GetKind() == "Deployment" {
					wantSameArgsAfterResync(ns, object)
				}
			}
		})
	}
}

// restore creates a stored object in another namespace, as a backup tool does.
func restore(ns *framework.Namespace, stored *unstructured.Unstructured) {
	ns.T.Helper()
	strict := client.FieldValidation("Strict")
	if stored.GetNamespace() == "" {
		ns.T.Cleanup(func() { ns.Must(cluster.Client.Delete(context.WithoutCancel(ns.Context()), stored)) })
	} else {
		stored.SetNamespace(ns.Name)
	}
	stored.SetUID("")
	stored.SetResourceVersion("")
	object := stored.DeepCopy()
	ns.Must(cluster.Client.Create(ns.Context(), object, strict))
	if kind := object.GetKind(); kind == v1alpha1.ProviderTuningKind || kind == v1alpha1.DefaultTuningKind {
		status, _ := json.Marshal([]map[string]any{{"op": "add", "path": "/status", "value": stored.Object["status"]}})
		patch := client.RawPatch(types.JSONPatchType, status)
		ns.Must(cluster.Client.Status().Patch(ns.Context(), object, patch, strict))
	}
}

func wantSameArgsAfterResync(ns *framework.Namespace, stored *unstructured.Unstructured) {
	ns.T.Helper()
	var old appsv1.Deployment
	ns.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &old))
	ns.WantArgs(ns.Named(old.Name), framework.ArgsOf(&old))

	rec, _ := record.Parse(old.Annotations[record.Annotation])
	manifest := old.DeepCopy()
	manifest.Annotations, manifest.Status = nil, appsv1.DeploymentStatus{}
	manifest.Spec.Template.Spec.Containers[0].Args = rec.Base.Args
	ns.WantArgs(ns.Install(manifest), framework.ArgsOf(&old))
}

// The repository has a .capiflags.yaml, and resources with both annotations that expand writes.
func TestRepositoryThatAReleaseExpandedPassesAndStaysAsItIs(t *testing.T) {
	s, dir := newScene(t), t.TempDir()
	const original = "testdata/0d34354/repository"
	s.Must(os.CopyFS(dir, os.DirFS(original)))
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), command, args...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("capiflags %s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	s.WantText(run("check", "--strict", "."), "2 clusters", "prod, staging")
	run("expand", "--write", "prod")
	run("expand", "--write", "--ordered", "staging")
	for _, file := range []string{"prod/providers.yaml", "staging/providers.yaml"} {
		before, beforeErr := os.ReadFile(filepath.Join(original, file))
		after, err := os.ReadFile(filepath.Join(dir, file))
		s.Must(errors.Join(beforeErr, err))
		if diff := cmp.Diff(string(before), string(after)); diff != "" {
			t.Errorf("expanding %s again changes it:\n%s", file, diff)
		}
	}
}

func TestResourceThatAReleaseExpandedStaysAsItIs(t *testing.T) {
	s := newScene(t)
	for _, object := range released(t, "cc227e0", "expanded.yaml") {
		if findings := s.check(object); findings.Rejected() {
			t.Errorf("%s: %q", object.GetName(), labelled(findings))
		}
		args := []string{"expand", "-"}
		if _, ordered, _ := unstructured.NestedSlice(object.Object, "spec", "patches"); ordered {
			args = append(args, "--ordered")
		}
		out, _ := s.run([]client.Object{object}, args...)
		again, err := framework.Decode(out)
		s.Must(err)
		if diff := cmp.Diff([]*unstructured.Unstructured{object}, again); diff != "" {
			t.Errorf("expanding %s again changes it:\n%s", object.GetName(), diff)
		}
	}
}
