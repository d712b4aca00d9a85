package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

const generic = "--max-concurrent-reconciles=20"

var warn = map[string]string{v1alpha1.ValidationAnnotation: v1alpha1.ValidationWarn}

func manager(namespace, provider, name, image string, args ...string) planner.Deployment {
	return planner.Deployment{Namespace: namespace, Workload: translate.Workload{
		Name: name, Label: provider, Containers: []translate.Container{{Name: "manager", Image: image, Args: args}},
	}}
}

func vsphere(tag string, args ...string) planner.Deployment {
	return manager("a", "infrastructure-vsphere", "capv-controller-manager", "cluster-api-vsphere-controller:"+tag,
		args...)
}

func aws(args ...string) planner.Deployment {
	return manager("a", "infrastructure-aws", "capa-controller-manager", "cluster-api-aws-controller:v2.11.1", args...)
}

// stored marks a Deployment as read from a cluster, where its pods get args.
func stored(d planner.Deployment, args ...string) planner.Deployment {
	w := d.Workload
	w.Containers = slices.Clone(w.Containers)
	w.Containers[0].Args, d.Stored = args, &w
	return d
}

// with returns value after an edit.
func with[T any](value T, edit func(*T)) T {
	edit(&value)
	return value
}

func parse[T any](text string) (value T) {
	if err := sigsyaml.UnmarshalStrict([]byte("{"+text+"}"), &value); err != nil {
		panic(err)
	}
	return value
}

func tuning(name, spec string) v1alpha1.ProviderTuning {
	if !strings.Contains(spec, "provider:") {
		spec = "provider: infrastructure-vsphere, " + spec
	}
	return v1alpha1.ProviderTuning{
		ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name}, Spec: parse[v1alpha1.ProviderTuningSpec](spec),
	}
}

func flagSet(name, spec string) v1alpha1.ProviderFlagSet {
	return v1alpha1.ProviderFlagSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name}, Spec: parse[v1alpha1.ProviderFlagSetSpec](spec),
	}
}

func resource(name, spec string) planner.Resource {
	const kind = "InfrastructureProvider"
	var document yaml.Node
	if err := yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {name: %s}, spec: {%s}}", name, spec),
		&document); err != nil {
		panic(err)
	}
	return planner.Resource{Resource: operator.Read(kind, document.Content[0]), Kind: kind, Namespace: "a", Name: name}
}

func plan(in planner.Input) planner.Result {
	in.Registry = translate.Builtin()
	return planner.Plan(in)
}

// brief lists errors and warnings as "SEVERITY CODE on NAME".
func brief(findings []planner.Finding) (lines []string) {
	for _, f := range findings {
		if f.Severity != translate.Note {
			lines = append(lines, fmt.Sprintf("%s %s on %s", f.Severity, f.Code, f.Object.Name))
		}
	}
	return lines
}

type (
	deployments = []planner.Deployment
	tunings     = []v1alpha1.ProviderTuning
	resources   = []planner.Resource
)

var (
	inCluster = planner.Policy{Live: true}
	rendering = planner.Policy{RequireDeployments: true}
)

func TestFindingsHaveTheirFinalSeverity(t *testing.T) {
	slowAWS := resource("aws", "version: v2.11.1, manager: {syncPeriod: 15m}")
	workers := resource("vsphere", "version: v1.16.1, manager: {maxConcurrentReconciles: 20}")
	warned := func(spec string) tunings {
		return tunings{
			with(tuning("t", "version: v1.16.1, "+spec), func(t *v1alpha1.ProviderTuning) { t.Annotations = warn }),
		}
	}
	for name, test := range map[string]struct {
		in   planner.Input
		want []string
	}{
		"a resource alone breaks a rule": {
			planner.Input{Resources: resources{slowAWS}}, []string{"error broken-rule on aws"},
		},
		"a tuning in sight satisfies the rule": {
			in: planner.Input{
				Resources: resources{slowAWS}, Tunings: tunings{
					tuning("t", "provider: infrastructure-aws, featureGates: {EKS: false}"),
				},
			},
		},
		"the installed Deployment satisfies the rule": {
			in: planner.Input{
				Resources: resources{slowAWS}, Deployments: deployments{aws("--feature-gates=EKS=false")},
				Policy: inCluster,
			},
		},
		"a gate that the edit removes no longer does": {planner.Input{
			Resources: resources{with(slowAWS, func(r *planner.Resource) {
				r.Previous = resource("aws", "version: v2.11.1, manager: {featureGates: {EKS: false}}").Resource
			})},
			Deployments: deployments{aws("--feature-gates=EKS=false")}, Policy: inCluster,
		}, []string{"error broken-rule on aws"}},

		"warn mode relaxes a typo": {
			planner.Input{Tunings: warned("flags: {bogus: 1}")}, []string{"warning unknown-flag on t"},
		},
		"warn mode keeps the schema": {
			planner.Input{Tunings: warned("maxConcurrentReconciles: 0")}, []string{"error invalid-value on t"},
		},
		"warn mode keeps privilege rules": {
			planner.Input{Tunings: warned("flags: {namespace: x}")}, []string{"error protected-flag on t"},
		},
		"warn mode relaxes a short version": {
			planner.Input{
				Resources: resources{
					with(resource("vsphere", `version: "1.16"`), func(r *planner.Resource) { r.WarnOnly = true }),
				},
			},
			[]string{"warning invalid-field on vsphere"},
		},

		"check judges a tuning alone": {in: planner.Input{Tunings: tunings{tuning("t", "verbosity: 2")}}},
		"render needs its Deployment": {
			planner.Input{Tunings: tunings{tuning("t", "verbosity: 2")}, Policy: rendering}, []string{
				"error no-deployment on t",
			},
		},
		"in a cluster it may still come": {
			planner.Input{Tunings: tunings{tuning("t", "verbosity: 2")}, Policy: inCluster}, []string{
				"warning no-deployment on t",
			},
		},
		"render rejects a tuning on an unknown release": {
			planner.Input{
				Deployments: deployments{vsphere("latest")}, Tunings: tunings{tuning("t", "verbosity: 2")},
				Policy: rendering,
			},
			[]string{"error unknown-release on t", "warning unknown-release on capv-controller-manager"},
		},
		"the second tuning conflicts": {
			planner.Input{
				Deployments: deployments{vsphere("v1.16.1")}, Tunings: tunings{
					tuning("b", "verbosity: 3"), tuning("a", "verbosity: 2"),
				},
			},
			[]string{"error conflict on b"},
		},
		"a tuning without a namespace fits two": {planner.Input{
			Deployments: deployments{
				vsphere("v1.16.1"), with(vsphere("v1.16.1"), func(d *planner.Deployment) { d.Namespace = "b" }),
			},
			Tunings: tunings{
				with(tuning("t", "verbosity: 2"), func(t *v1alpha1.ProviderTuning) { t.Namespace = "" }),
			},
		}, []string{"error ambiguous-target on t"}},
		"flag sets under two names of a provider conflict": {planner.Input{FlagSets: []v1alpha1.ProviderFlagSet{
			flagSet("one", "provider: infrastructure-vultr, version: v9.0.0"),
			flagSet("two", "provider: infrastructure-vultr-vultr, version: v9.0.0"),
		}}, []string{"warning conflict on one", "warning conflict on two"}},
		"a repeated mistake is said once": {
			planner.Input{Deployments: deployments{vsphere("v1.16.1", "--feature-gates=Bogus=true,Bogus=true")}},
			[]string{"error unknown-gate on capv-controller-manager"},
		},

		"translation is no fault": {in: planner.Input{Resources: resources{workers}}},
		"but under a stock operator it is": {
			planner.Input{Resources: resources{workers}, Policy: planner.Policy{Manager: planner.ManagerAbsent}},
			[]string{"error translated on vsphere"},
		},
		"a stored generic flag crashes the provider": {
			planner.Input{Deployments: deployments{stored(vsphere("v1.16.1", generic), generic)}, Policy: inCluster},
			[]string{"error translated on capv-controller-manager"},
		},
		"also when an outage kept it from the webhook": {
			planner.Input{
				Deployments: deployments{stored(vsphere("v1.16.1", generic), generic)},
				Tunings:     tunings{tuning("t", "verbosity: 2")}, Policy: inCluster,
			},
			[]string{"error translated on capv-controller-manager"},
		},
		"a tuning does not save an unlabelled Deployment's upgrade": {planner.Input{
			Deployments: deployments{
				stored(with(vsphere("v1.7.4", generic), func(d *planner.Deployment) { d.Workload.Label = "" }),
					generic),
			},
			Tunings: tunings{tuning("t", "verbosity: 2")},
			To:      map[string]string{"infrastructure-vsphere": "v1.16.1"}, Policy: inCluster,
		}, []string{"error translated on capv-controller-manager", "warning no-deployment on t"}},
	} {
		t.Run(name, func(t *testing.T) {
			findings := slices.DeleteFunc(plan(test.in).Findings, func(f planner.Finding) bool {
				return f.Code == translate.CodeDefaultMoves ||
					f.Code == translate.CodeUnknownRelease && f.Subject == translate.SubjectResource
			})
			if diff := cmp.Diff(test.want, brief(findings)); diff != "" {
				t.Errorf("%s\n%v", diff, findings)
			}
		})
	}
}

func TestWhichSettingsAreLaidOverTheArguments(t *testing.T) {
	recorded := with(vsphere("v1.16.1"), func(d *planner.Deployment) {
		d.Applied = &planner.Settings{Name: "t", UID: "uid", Generation: 2, Spec: tuning("t", "verbosity: 2").Spec}
	})
	paused := func(applied int64) tunings {
		return tunings{with(tuning("t", "verbosity: 9, paused: true"), func(t *v1alpha1.ProviderTuning) {
			t.UID, t.Generation = "uid", 4
			t.Status.Applied = &v1alpha1.AppliedSettings{Generation: applied, Spec: tuning("t", "verbosity: 3").Spec}
		})}
	}
	for name, test := range map[string]struct {
		in   planner.Input
		want []string
	}{
		"an edited tuning beats the record": {
			planner.Input{Deployments: deployments{recorded}, Tunings: tunings{tuning("t", "verbosity: 5")}},
			[]string{"--v=5"},
		},
		"an export keeps its recorded tuning": {
			planner.Input{Deployments: deployments{recorded}}, []string{"--v=2"},
		},
		"in a cluster that tuning has been deleted": {
			in: planner.Input{Deployments: deployments{recorded}, Policy: inCluster},
		},
		"a new paused tuning applies nothing": {
			in: planner.Input{
				Deployments: deployments{vsphere("v1.16.1")}, Tunings: tunings{
					tuning("t", "verbosity: 9, paused: true"),
				},
			},
		},
		"a pause holds the status if that is newer": {
			planner.Input{Deployments: deployments{recorded}, Tunings: paused(3)}, []string{"--v=3"},
		},
		"and else the record": {
			planner.Input{Deployments: deployments{recorded}, Tunings: paused(1)}, []string{"--v=2"},
		},
		"the stored order is kept": {
			planner.Input{
				Deployments: deployments{stored(vsphere("v1.16.1", "--leader-elect"), "--v=5", "--leader-elect")},
				Tunings:     tunings{tuning("t", "verbosity: 5")},
			},
			[]string{"--v=5", "--leader-elect"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := plan(test.in).Workloads[0].Containers[0].Args; !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestThePausedVersionWaits(t *testing.T) {
	result := plan(planner.Input{
		Deployments: deployments{vsphere("latest", generic)}, Tunings: tunings{
			tuning("t", "version: v1.16.1, paused: true"),
		},
	})
	if len(result.Targets) != 1 || result.Targets[0].Plan.Confidence != translate.Unknown ||
		!strings.Contains(fmt.Sprint(result.Findings), "paused tuning waits") {
		t.Fatal(result.Targets, result.Findings)
	}
}

func TestOnlyNewErrorsAreIntroduced(t *testing.T) {
	of := func(spec string) planner.Input {
		return planner.Input{Registry: translate.Builtin(), Tunings: tunings{tuning("t", spec)}}
	}
	before := of("version: v1.15.3, flags: {old: 1, sync-period: soon}, removeFlags: [leader-elect, gone]")
	for name, test := range map[string]struct {
		spec string
		want int
	}{
		"the same mistakes":            {"version: v1.15.3, flags: {old: 1, sync-period: soon}", 0},
		"a renumbered list":            {"version: v1.15.3, removeFlags: [gone]", 0},
		"the same in another release":  {"version: v1.16.1, flags: {old: 1}", 0},
		"another bad value":            {"version: v1.15.3, flags: {sync-period: later}", 1},
		"a new mistake beside the old": {"version: v1.15.3, flags: {old: 1, new: 1}", 1},
	} {
		t.Run(name, func(t *testing.T) {
			after := of(test.spec)
			findings := planner.Admit(planner.Edit{Subject: translate.SubjectTuning, Before: &before, After: after})
			isAllowed := func(f translate.Finding) bool { return f.Severity != translate.Error }
			denied := slices.DeleteFunc(findings, isAllowed)
			introduced := planner.Introduced(plan(before), plan(after))
			if len(findings) == 0 || len(introduced) != test.want || len(denied) != test.want {
				t.Errorf("introduced %v, denied %v", introduced, denied)
			}
		})
	}
}

func TestAnErrorIsOldOnlyInItsOwnField(t *testing.T) {
	tuned := func(spec string) planner.Input {
		return planner.Input{Registry: translate.Builtin(), Tunings: tunings{tuning("t", "version: v1.15.3, "+spec)}}
	}
	installed := func(spec string) planner.Input {
		r := resource("vsphere", "version: v1.15.3, "+spec)
		return planner.Input{Registry: translate.Builtin(), Resources: resources{r}}
	}
	const badContainer = "{name: manager, args: {--v: [1]}}"
	for name, test := range map[string]struct {
		subject       translate.Subject
		before, after planner.Input
		denied        bool
	}{
		"a renumbered value that the schema refuses": {
			translate.SubjectResource, installed("deployment: {containers: [{name: x}, " + badContainer + "]}"),
			installed("deployment: {containers: [" + badContainer + "]}"), false,
		},
		"the same bad value in another field": {
			translate.SubjectResource, installed("manager: {syncPeriod: -5m}"),
			installed("manager: {leaderElection: {leaderElect: true, leaseDuration: -5m}}"), true,
		},
		"a protected flag that is now set": {
			translate.SubjectTuning, tuned("removeFlags: [namespace]"), tuned("flags: {namespace: a}"), true,
		},
	} {
		if !planner.Admit(planner.Edit{Subject: test.subject, After: test.before}).Rejected() {
			t.Errorf("%s: the stored object has no error", name)
		}
		findings := planner.Admit(planner.Edit{Subject: test.subject, Before: &test.before, After: test.after})
		if findings.Rejected() != test.denied {
			t.Errorf("%s: got %v, want denied %t", name, findings, test.denied)
		}
	}
}
