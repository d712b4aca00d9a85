package parity

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/providerflags"
	"github.com/capiflags/capiflags/test/framework"
)

// The files in testdata hold what the release cc227e0 stored. Never regenerate them.

func released(t *testing.T, file string) []*unstructured.Unstructured {
	t.Helper()
	text, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	objects, err := framework.Decode(string(text))
	if err != nil || len(objects) == 0 {
		t.Fatalf("%s has %d objects: %v", file, len(objects), err)
	}
	return objects
}

// openWhole decodes JSON into one of today's types, and requires that to lose nothing.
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

func TestWhatTheReleaseStoredOpensWholeAndNeedsNoWrite(t *testing.T) {
	in := planner.Input{Registry: providerflags.Builtin(), Policy: planner.Policy{Purpose: planner.Cluster}}
	var deployments []appsv1.Deployment
	for _, object := range released(t, "cluster.yaml") {
		switch text, _ := json.Marshal(object); object.GetKind() {
		case v1alpha1.ProviderTuningKind:
			in.Tunings = append(in.Tunings, openWhole[v1alpha1.ProviderTuning](t, text))
		case v1alpha1.ProviderFlagSetKind:
			in.FlagSets = append(in.FlagSets, openWhole[v1alpha1.ProviderFlagSet](t, text))
		default:
			deployments = append(deployments, openWhole[appsv1.Deployment](t, text))
		}
	}
	for _, d := range deployments {
		openWhole[record.Record](t, []byte(d.Annotations[record.Annotation]))
		if out := render.Render(render.NoOp(&d), render.Input{Input: in}); out.Changes(&d) || out.Held != "" || out.Record.Lost != "" {
			t.Errorf("%s/%s would become %s", d.Namespace, d.Name, out.Annotation)
		}
	}
}

func TestUpgradeOfCapiflagsRestartsNothing(t *testing.T) {
	namespaces, objects := map[string]*framework.Namespace{}, released(t, "cluster.yaml")
	// Deployments come last, so that each finds its tuning.
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return len(b.GetKind()) - len(a.GetKind()) })
	for _, object := range objects {
		ns := namespaces[object.GetNamespace()]
		if ns == nil {
			ns = cluster.Namespace(t)
			namespaces[object.GetNamespace()] = ns
		}
		object.SetNamespace(ns.Name)
		object.SetUID("")
		object.SetResourceVersion("")
		restored := object.DeepCopy()
		ns.Must(cluster.Client.Create(t.Context(), restored, client.FieldValidation("Strict")))
		if object.GetKind() == v1alpha1.ProviderTuningKind {
			status, _ := json.Marshal([]map[string]any{{"op": "add", "path": "/status", "value": object.Object["status"]}})
			ns.Must(cluster.Client.Status().Patch(t.Context(), restored, client.RawPatch("application/json-patch+json", status), client.FieldValidation("Strict")))
		}
		if object.GetKind() != "Deployment" {
			continue
		}
		var old appsv1.Deployment
		ns.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &old))
		ns.WantArgs(ns.Named(old.Name), framework.ArgsOf(&old))

		installers := old.DeepCopy()
		installers.Annotations, installers.Status = nil, appsv1.DeploymentStatus{}
		installers.Spec.Template.Spec.Containers[0].Args = render.Deployment(&old).Workload.Containers[0].Args
		ns.WantArgs(ns.Install(installers), framework.ArgsOf(&old))
	}
}

func TestWhatTheReleaseExpandedStaysAsItIs(t *testing.T) {
	s := newScene(t)
	for _, object := range released(t, "expanded.yaml") {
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
