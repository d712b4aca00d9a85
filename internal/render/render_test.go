package render_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
)

// In every table the installer writes base, and the tuning turns it into output.
const (
	base   = "--leader-elect --v=4 --watch-filter=a"
	output = "--leader-elect --v=2 --watch-filter=a --vspherevm-concurrency=20"
	spec   = "verbosity: 2, concurrency: {VSphereVM: 20}"
)

func manifest(args string) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		Namespace: "capv", Name: "capv-controller-manager", UID: "deployment",
		Labels: map[string]string{translate.ProviderLabel: "infrastructure-vsphere"}, Annotations: map[string]string{},
	}}
	d.Spec.Template.Spec.Containers = []corev1.Container{
		{Name: "manager", Image: "cluster-api-vsphere-controller:v1.16.1", Args: strings.Fields(args)},
	}
	return d
}

func container(d *appsv1.Deployment) *corev1.Container { return &d.Spec.Template.Spec.Containers[0] }

func argsOf(d *appsv1.Deployment) string { return strings.Join(container(d).Args, " ") }

// tuned returns an input with a tuning of this spec, or with none if that is empty.
func tuned(spec string) render.Input {
	in := render.Input{Input: planner.Input{Registry: translate.Builtin(), Policy: planner.Policy{Live: true}}}
	if spec != "" {
		t := v1alpha1.ProviderTuning{
			ObjectMeta: metav1.ObjectMeta{Namespace: "capv", Name: "vsphere", UID: "tuning", Generation: 2},
		}
		if err := yaml.UnmarshalStrict([]byte("{provider: infrastructure-vsphere, "+spec+"}"), &t.Spec); err != nil {
			panic(err)
		}
		in.Tunings = []v1alpha1.ProviderTuning{t}
	}
	return in
}

// store does what the API server and the webhook do with a write.
func store(w render.Write, in render.Input) (*appsv1.Deployment, render.Outcome) {
	out, d := render.Render(w, in), w.Incoming.DeepCopy()
	container(d).Args = out.Workload.Containers[0].Args
	if delete(d.Annotations, record.Annotation); out.Annotation != "" {
		d.Annotations[record.Annotation] = out.Annotation
	}
	return d, out
}

func create(d *appsv1.Deployment, in render.Input) *appsv1.Deployment {
	d, _ = store(render.NewWrite(d, nil, ""), in)
	return d
}

func forge(d *appsv1.Deployment, change func(*record.Record)) {
	rec, _ := record.Parse(d.Annotations[record.Annotation])
	change(rec)
	d.Annotations[record.Annotation] = rec.Encode(record.MaxSize)
}

// owner returns an entry of the managed fields that owns the args, and these annotations.
func owner(manager string, op metav1.ManagedFieldsOperationType, annotations ...string) metav1.ManagedFieldsEntry {
	for i, key := range annotations {
		annotations[i] = fmt.Sprintf(`"f:%s":{}`, key)
	}
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: op, FieldsV1: metav1.NewFieldsV1(fmt.Sprintf(
		`{"f:metadata":{"f:annotations":{%s}},`+
			`"f:spec":{"f:template":{"f:spec":{"f:containers":{"k:{\"name\":\"manager\"}":{"f:args":{}}}}}}}`,
		strings.Join(annotations, ",")))}
}

// edit changes the incoming Deployment, or the stored one, which start out equal.
type edit func(incoming, stored *appsv1.Deployment)

func setArgs(args string) edit {
	return func(incoming, _ *appsv1.Deployment) { container(incoming).Args = strings.Fields(args) }
}

func setLabel(key, value string) edit {
	return func(incoming, _ *appsv1.Deployment) { incoming.Labels[key] = value }
}

func serverSide(manager string, annotations ...string) edit {
	return func(incoming, _ *appsv1.Deployment) {
		incoming.ManagedFields = append(incoming.ManagedFields,
			owner(manager, metav1.ManagedFieldsOperationApply, annotations...))
	}
}

func clientSide(args string) edit {
	return func(incoming, stored *appsv1.Deployment) {
		text, _ := json.Marshal(manifest(args))
		incoming.Annotations[corev1.LastAppliedConfigAnnotation] = string(text)
		setArgs(args)(incoming, stored)
	}
}

func ownedBy(manager string) edit {
	return func(incoming, stored *appsv1.Deployment) {
		stored.ManagedFields = []metav1.ManagedFieldsEntry{owner(manager, metav1.ManagedFieldsOperationUpdate)}
		incoming.ManagedFields = stored.ManagedFields
	}
}

func dropRecord(incoming, _ *appsv1.Deployment) { delete(incoming.Annotations, record.Annotation) }

func forged(change func(*record.Record)) edit {
	return func(incoming, _ *appsv1.Deployment) { forge(incoming, change) }
}

type edits = []edit

func TestInstallersArgumentsComeBackAfterAnyWrite(t *testing.T) {
	for name, test := range map[string]struct {
		manager string
		edits   edits
		// stored are the arguments after the write, and restored those once the tuning is deleted.
		stored, restored string
	}{
		"a restart":              {"kubectl-rollout", nil, output, base},
		"the installer's resync": {"operator", edits{setArgs(base), serverSide("operator")}, output, base},
		"a resync in another order": {
			"operator", edits{setArgs("--watch-filter=a --v=4 --leader-elect"), serverSide("operator")}, output, base,
		},
		"a merge patch with new arguments":  {"", edits{setArgs("--v=5")}, "--v=2 --vspherevm-concurrency=20", "--v=5"},
		"a server-side apply of our output": {"operator", edits{serverSide("operator")}, output, output},
		"a client-side apply of our output": {"kubectl-client-side-apply", edits{clientSide(output)}, output, output},
		"a flag added by hand": {
			"kubectl-edit", edits{setArgs(output + " --sync-period=1m")}, "", base + " --sync-period=1m",
		},
		"one of ours changed by hand": {
			"kubectl-edit", edits{setArgs(strings.Replace(output, "--v=2", "--v=7", 1))}, output,
			strings.Replace(base, "--v=4", "--v=7", 1),
		},
		"the record removed by hand": {"kubectl-annotate", edits{dropRecord}, output, base},
		"a record with a protected flag": {
			"kubectl-edit",
			edits{forged(func(r *record.Record) { r.Base.Args = append(r.Base.Args, "--kubeconfig=/other") })},
			output, base,
		},
		"a record with another program": {
			"kubectl-edit", edits{forged(func(r *record.Record) { r.Base.Command = []string{"/other"} })}, output, base,
		},
		"a record with a variable": {
			"kubectl-edit", edits{forged(func(r *record.Record) { r.Base.Args[1] = "--v=$(SECRET)" })}, output, base,
		},
		"a copy of the live object, applied on the server": {
			"kubectl", edits{serverSide("kubectl", record.Annotation)}, output, base,
		},
		"a renamed container": {
			"kubectl-edit", edits{func(incoming, _ *appsv1.Deployment) { container(incoming).Name = "capv" }},
			output, base,
		},
		"Flux's clean-up of another manager": {"flux", edits{serverSide("flux"), func(_, stored *appsv1.Deployment) {
			stored.ManagedFields = []metav1.ManagedFieldsEntry{owner("kubectl", metav1.ManagedFieldsOperationUpdate)}
		}}, output, base},
		"Flux's clean-up of an annotation": {"flux",
			edits{serverSide("flux"), func(incoming, stored *appsv1.Deployment) {
				stored.ManagedFields = incoming.ManagedFields
				stored.Annotations[corev1.LastAppliedConfigAnnotation] = "{}"
			}}, output, base},
		"an overridden flag changes in another order": {
			"operator", edits{setArgs("--watch-filter=a --v=5 --leader-elect"), serverSide("operator")}, output,
			"--watch-filter=a --v=5 --leader-elect",
		},
		"a flag of ours is taken over in another place": {
			"operator", edits{setArgs("--vspherevm-concurrency=20 " + base), serverSide("operator")}, output,
			"--vspherevm-concurrency=20 " + base,
		},
		"kubectl replace with our output": {"kubectl-replace", edits{dropRecord}, output, output},
		"Helm writes our output": {
			"helm", edits{ownedBy("helm"), setLabel("chart", "2")}, output, output,
		},
		"the owner's merge patch with our output": {"installer", edits{ownedBy("installer")}, output, output},
		"a merge patch with our output in another order": {
			"", edits{setArgs("--vspherevm-concurrency=20 --leader-elect --v=2 --watch-filter=a")}, output, output,
		},
		"Flux installs a new chart with our output": {"helm-controller",
			edits{ownedBy("helm-controller"), func(incoming, stored *appsv1.Deployment) {
				stored.Labels["helm.sh/chart"], incoming.Labels["helm.sh/chart"] = "capv-1", "capv-2"
			}}, output, output},
		"Flux corrects the drift of a label": {
			"helm-controller", edits{ownedBy("helm-controller"), setLabel("team", "a")}, output, base,
		},
		"the owner only labels it": {
			"installer", edits{ownedBy("installer"), setLabel("team", "a")}, output, base,
		},
		"a rollback": {"", edits{
			func(incoming, _ *appsv1.Deployment) { *incoming = *create(manifest("--v=3"), tuned("verbosity: 1")) },
		},
			"--v=2 --vspherevm-concurrency=20", "--v=3"},
	} {
		t.Run(name, func(t *testing.T) {
			stored := create(manifest(base), tuned(spec))
			incoming := stored.DeepCopy()
			for _, edit := range test.edits {
				edit(incoming, stored)
			}
			d, _ := store(render.NewWrite(incoming, stored, test.manager), tuned(spec))
			if test.stored != "" && argsOf(d) != test.stored {
				t.Errorf("stored %q, want %q", argsOf(d), test.stored)
			}
			if again := render.Render(render.NoOp(d), tuned(spec)); again.Changes(d) || again.Record.Lost != "" {
				t.Errorf("the controller would go on to %s", again.Annotation)
			}
			if d, _ = store(render.NoOp(d), tuned("")); argsOf(d) != test.restored || render.HasRecord(d) {
				t.Errorf("restored %q with the annotations %v, want %q", argsOf(d), d.Annotations, test.restored)
			}
		})
	}
}

func TestRecordDamagedInAnOutageIsNamedOrRebuilt(t *testing.T) {
	for name, test := range map[string]struct {
		harm func(*appsv1.Deployment)
		want record.Damage
	}{
		"cut short": {func(d *appsv1.Deployment) { d.Annotations[record.Annotation] = `{"format":1,` }, record.Corrupt},
		"foreign": {
			func(d *appsv1.Deployment) { d.Annotations = create(manifest("--v=1"), tuned(spec)).Annotations },
			record.Untrusted,
		},
		"deleted": {func(d *appsv1.Deployment) { dropRecord(d, nil) }, record.Deleted},
		"forged": {func(d *appsv1.Deployment) {
			forge(d, func(r *record.Record) { r.Base.Args[0] = "--kubeconfig=/other" })
		}, record.Untrusted},
	} {
		t.Run(name, func(t *testing.T) {
			in, installers := tuned(spec), record.Line{Args: strings.Fields(base)}
			d := create(manifest(base), in)
			in.Tunings[0].Status.Applied = &v1alpha1.AppliedSettings{
				BaseDigest: installers.Digest(d.UID), OutputDigest: render.LineOf(d, "manager").Digest(d.UID),
			}
			test.harm(d)
			if out := render.Render(render.NoOp(d), in); out.Record.Lost != test.want || out.Restarts(d) {
				t.Errorf("without ReplicaSets: lost %q, want %q and no restart", out.Record.Lost, test.want)
			}
			if needs := render.NeedsOf(render.NoOp(d), in); needs != (render.Needs{PastLinesOf: "manager"}) {
				t.Errorf("it needs %+v, want only the ReplicaSets", needs)
			}
			in.PastLines = []record.Line{{Args: []string{"--v=1"}}, installers}
			if out := render.Render(render.NoOp(d), in); out.Record.Lost != "" || !out.Record.Base.Equal(installers) {
				t.Errorf("with ReplicaSets: got %s", out.Annotation)
			}
		})
	}
}

func TestReplicaThatKnowsLessNeverUndoesARender(t *testing.T) {
	stale := func(spec string) render.Input {
		in := tuned(spec)
		for i := range in.Tunings {
			in.Tunings[i].Generation--
		}
		in.Stale = true
		return in
	}
	newerCatalog := func(r *record.Record) {
		r.Catalog, r.Tuning.Spec.Concurrency = r.Catalog+1, map[string]int32{"Future": 20}
	}
	for name, test := range map[string]struct {
		in       render.Input
		change   func(*record.Record)
		incoming string
		want     string
		held     string
	}{
		"it has an older tuning":     {in: stale("verbosity: 1"), incoming: base, want: output},
		"it has not seen the tuning": {in: stale(""), incoming: base, want: output},
		"and the installer changes a flag": {
			in: stale("verbosity: 1"), incoming: "--v=5", want: "--v=2 --vspherevm-concurrency=20",
		},
		"it has an older catalog": {
			tuned("verbosity: 1"), newerCatalog, base, output, v1alpha1.ReasonCatalogSkew,
		},
		"but deleting the tuning works": {tuned(""), newerCatalog, base, base, ""},
		"it has an older record format": {
			tuned("verbosity: 1"), func(r *record.Record) { r.Format++ }, base, output,
			v1alpha1.ReasonRecordNewerFormat,
		},
	} {
		t.Run(name, func(t *testing.T) {
			stored := create(manifest(base), tuned(spec))
			if test.change != nil {
				forge(stored, test.change)
			}
			incoming := stored.DeepCopy()
			setArgs(test.incoming)(incoming, nil)
			d, out := store(render.NewWrite(incoming, stored, ""), test.in)
			if argsOf(d) != test.want || out.Held != test.held {
				t.Errorf("got %q, held for %q; want %q, held for %q", argsOf(d), out.Held, test.want, test.held)
			}
		})
	}
}

func TestRestoreIsMarkedUntilDefaultsAreTakenAgain(t *testing.T) {
	take := tuned("")
	take.TakeDefaults = true
	with := take
	with.Defaults = []v1alpha1.DefaultTuning{{}}
	with.Defaults[0].Spec.Verbosity = new(int32(2))
	d := create(manifest(base), with)

	d, _ = store(render.NoOp(d), take)
	if argsOf(d) != base || !render.MarksRestore(render.Deployment(d).AppliedDefaults) {
		t.Fatalf("removing the defaults left %q and %v", argsOf(d), d.Annotations)
	}
	if out := render.Render(render.NoOp(d), tuned("")); out.Changes(d) {
		t.Errorf("another write changes the record to %q", out.Annotation)
	}
	if d, _ = store(render.NoOp(d), take); argsOf(d) != base || render.HasRecord(d) {
		t.Errorf("the next write left %q and %v", argsOf(d), d.Annotations)
	}
}

func TestDeploymentKeepsItsDefaultsUntilTheRolloutReachesIt(t *testing.T) {
	defaults := func(verbosity int32, take bool) render.Input {
		in := tuned("")
		in.Defaults, in.TakeDefaults = []v1alpha1.DefaultTuning{{}}, take
		in.Defaults[0].Spec.Verbosity = &verbosity
		return in
	}
	deleted := tuned("")
	deleted.TakeDefaults = true
	d := create(manifest(base), defaults(2, true))
	for _, step := range []struct {
		in   render.Input
		want string
	}{
		{defaults(3, false), "--v=2"}, {tuned(""), "--v=2"}, {defaults(3, true), "--v=3"}, {deleted, "--v=4"},
		{defaults(1, false), "--v=4"},
	} {
		incoming := d.DeepCopy()
		setArgs(base)(incoming, nil)
		d, _ = store(render.NewWrite(incoming, d, ""), step.in)
		if argsOf(d) != strings.Replace(base, "--v=4", step.want, 1) {
			t.Fatalf("got %q with %v, want %s", argsOf(d), d.Annotations, step.want)
		}
	}
}

func TestUntaggedImageKeepsItsRecordedVersion(t *testing.T) {
	owned := func(version string) render.Input {
		in := tuned("")
		in.OwnerVersion = version
		return in
	}
	d := manifest("--max-concurrent-reconciles=5")
	container(d).Image = "cluster-api-vsphere-controller:main"
	d = create(d, owned("v1.11.0"))
	if out := render.Render(render.NoOp(d), owned("v1.16.1")); out.Changes(d) || out.Target.Plan.Release != "v1.11.0" {
		t.Errorf("in mid-upgrade the old Deployment became %s", out.Annotation)
	}
	got := render.Deployment(d)
	if got.FallbackVersion != "v1.11.0" ||
		!slices.Equal(got.Workload.Containers[0].Args, []string{"--max-concurrent-reconciles=5"}) {
		t.Errorf("exported, it reads as %+v", got)
	}
}
