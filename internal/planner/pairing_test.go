package planner_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// workload reads "name label container=image...", with - for no label.
func workload(text string) translate.Workload {
	words := strings.Fields(text)
	w := translate.Workload{Name: words[0], Label: strings.TrimPrefix(words[1], "-")}
	for _, container := range words[2:] {
		name, image, _ := strings.Cut(container, "=")
		w.Containers = append(w.Containers, translate.Container{Name: name, Image: image + ":v1.0.0"})
	}
	return w
}

func TestAssign(t *testing.T) {
	const capv = "capv-controller-manager infrastructure-vsphere manager=cluster-api-vsphere-controller"
	const tune = "{provider: infrastructure-vsphere}"
	for name, test := range map[string]struct {
		workloads, tunings []string
		want               string
	}{
		"a proxy comes first": {
			[]string{"x infrastructure-vsphere kube-rbac-proxy=p manager=fork"}, []string{tune},
			"x/manager infrastructure-vsphere 0",
		},
		"never container 0": {[]string{"x infrastructure-vsphere main=fork"}, []string{tune}, "0 ambiguous-target"},
		"unless it is named": {
			[]string{"x infrastructure-vsphere main=fork"},
			[]string{"{provider: infrastructure-vsphere, target: {container: main}}"},
			"x/main infrastructure-vsphere 0",
		},
		"never a proxy": {
			[]string{"x infrastructure-vsphere kube-rbac-proxy=p manager=fork"}, []string{
				"{provider: infrastructure-vsphere, target: {container: kube-rbac-proxy}}",
			},
			"x/manager infrastructure-vsphere -1; 0 no-deployment",
		},
		"a raw label and another container": {
			[]string{"capi-kamaji-controller-manager kamaji controller=a"}, nil,
			"capi-kamaji-controller-manager/controller control-plane-kamaji -1",
		},
		"a shared raw label": {
			[]string{"x bootstrap-k3s manager=kubesphere/k3s-bootstrap-controller"}, nil,
			"x/manager bootstrap-kubekey-k3s -1",
		},
		"no label": {
			[]string{"x - a=mirror/cluster-api-provider-linode", "web - manager=nginx"}, nil,
			"x/a infrastructure-linode-linode -1",
		},
		"no label, and a name that is shared": {
			[]string{"caps-controller-manager - manager=a", "capch-controller-manager - manager=a"}, nil,
			"capch-controller-manager/manager infrastructure-virtink -1",
		},
		"a label of the installer's own": {
			[]string{"x infrastructure-mine manager=cluster-api-vsphere-controller"},
			[]string{"{provider: infrastructure-mine}"}, "x/manager infrastructure-vsphere 0",
		},
		"one program for two providers": {
			[]string{"kairos-capi-controller-manager kairos manager=a"},
			[]string{"{provider: control-plane-kairos-io}"},
			"kairos-capi-controller-manager/manager control-plane-kairos-io 0",
		},
		"a known second program": {
			[]string{"azureserviceoperator-controller-manager infrastructure-azure manager=aso"},
			[]string{"{provider: infrastructure-azure, target: {deployment: azureserviceoperator-controller-manager}}"},
			"0 no-deployment",
		},
		"an unknown second program": {
			[]string{"x infrastructure-vsphere manager=helper", capv}, []string{tune},
			"capv-controller-manager/manager infrastructure-vsphere 0",
		},
		"never another provider's": {
			[]string{capv}, []string{"{provider: infrastructure-aws, target: {deployment: capv-controller-manager}}"},
			"capv-controller-manager/manager infrastructure-vsphere -1; 0 no-deployment",
		},
		"two managers": {
			[]string{capv, "x infrastructure-vsphere manager=cluster-api-vsphere-controller"}, []string{
				tune, "{provider: infrastructure-vsphere, target: {deployment: x}}",
			},
			"capv-controller-manager/manager infrastructure-vsphere -1; x/manager infrastructure-vsphere 1; " +
				"0 ambiguous-target",
		},
		"the older tuning wins": {
			[]string{capv}, []string{tune, tune},
			"capv-controller-manager/manager infrastructure-vsphere 1; 0 conflict",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var workloads []translate.Workload
			for _, text := range test.workloads {
				workloads = append(workloads, workload(text))
			}
			var tunings []v1alpha1.ProviderTuning
			for i, spec := range test.tunings {
				tunings = append(tunings, v1alpha1.ProviderTuning{
					ObjectMeta: metav1.ObjectMeta{
						Name: fmt.Sprint(i), CreationTimestamp: metav1.NewTime(time.Unix(int64(100-i), 0)),
					},
					Spec: parse[v1alpha1.ProviderTuningSpec](spec[1 : len(spec)-1]),
				})
			}
			assignment := planner.Assign(translate.Builtin(), workloads, tunings)
			var got []string
			for _, m := range assignment.Managers {
				got = append(got, fmt.Sprintf("%s/%s %s %d", m.Workload.Name, m.Workload.Containers[m.Container].Name,
					m.Provider, m.Tuning))
			}
			for _, i := range slices.Sorted(maps.Keys(assignment.Refusals)) {
				got = append(got, fmt.Sprintf("%d %s", i, assignment.Refusals[i].Code))
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("\n got %s\nwant %s", strings.Join(got, "; "), test.want)
			}
		})
	}
}

// Each size should cost about ten times the one before.
func BenchmarkAssignWithFlagSets(b *testing.B) {
	for _, size := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var workloads []translate.Workload
			var tunings []v1alpha1.ProviderTuning
			var sets []v1alpha1.ProviderFlagSet
			for i := range size {
				provider := fmt.Sprint("infrastructure-p", i)
				workloads = append(workloads,
					workload(fmt.Sprintf("labelled%d %s main=unknown", i, provider)),
					workload(fmt.Sprintf("unlabelled%d - main=image%[1]d", i)),
					workload(fmt.Sprintf("copy%d infrastructure-vsphere manager=cluster-api-vsphere-controller", i)))
				sets = append(sets, v1alpha1.ProviderFlagSet{
					Spec: v1alpha1.ProviderFlagSetSpec{
						Provider: provider, Version: "v1.0.0", Image: fmt.Sprintf("image%d:v1.0.0", i),
					},
				})
				for _, provider := range []string{provider, provider + "-missing", "infrastructure-vsphere"} {
					tunings = append(tunings, v1alpha1.ProviderTuning{
						Spec: v1alpha1.ProviderTuningSpec{Provider: provider}, Status: v1alpha1.ProviderTuningStatus{
							Deployment: fmt.Sprint("copy", i),
						},
					})
				}
			}
			for b.Loop() {
				if got := len(planner.Assign(translate.Builtin().With(sets...), workloads,
					tunings).Managers); got != 2*size {
					b.Fatalf("found %d managers, want %d", got, 2*size)
				}
			}
		})
	}
}

func TestABundledProviderIsCheckedButNotChanged(t *testing.T) {
	const name, image = "ipam-controller-manager", "quay.io/metal3-io/ip-address-manager"
	ipam := func(image string, args ...string) deployments {
		return components(manager("a", "infrastructure-metal3", name, image, args...))
	}
	metal3 := func(spec string) resources { return resources{resource("metal3", "version: v1.9.3, "+spec)} }
	container := func(fields string) resources {
		return metal3("additionalDeployments: {" + name + ": {deployment: {containers: [{name: manager, " +
			fields + "}]}}}")
	}
	withManager := func(ds deployments) deployments {
		return append(ds, components(manager("a", "infrastructure-metal3", "capm3-controller-manager",
			"quay.io/metal3-io/cluster-api-provider-metal3:v1.9.3"))...)
	}
	const rejected, unchecked = "error unknown-flag on " + name, "warning unknown-release on "
	for title, test := range map[string]struct {
		deployments deployments
		resources   resources
		want        string
	}{
		"a flag that it has":    {ipam(image+":v1.9.3", "--webhook-port=9443"), nil, ""},
		"a flag that it lacks":  {ipam(image+":v1.9.3", "--nonsense"), nil, rejected},
		"a renamed image":       {ipam("mirror/ipam:v1.9.3", "--nonsense"), nil, rejected},
		"an unknown release":    {ipam(image+":main", "--nonsense"), nil, unchecked + name},
		"a resource's own flag": {withManager(ipam(image + ":v1.9.3")), container("args: {--v: '2'}"), ""},
		"no components":         {nil, container("args: {--v: '2'}"), unchecked + "metal3"},
		"only an image":         {nil, container("imageUrl: mirror/ipam:v1.9.3"), ""},
		"a resource's bad flag": {
			withManager(ipam(image + ":v1.9.3")), container("args: {--nonsense: x}"), "error unknown-flag on metal3",
		},
		"a patch": {nil, metal3("patches: [{target: {name: " + name + "}, " +
			"patch: '[{op: add, path: /spec/template/spec/containers/0/args/-, value: --x}]'}]"), unchecked + "metal3"},
	} {
		result := plan(planner.Input{Deployments: test.deployments, Resources: test.resources})
		if got := strings.Join(brief(result.Findings), "; "); got != test.want {
			t.Errorf("%s: got %q, want %q: %v", title, got, test.want, result.Findings)
		}
		if result.Manager(0) != nil {
			t.Errorf("%s: the Deployment has a target, so a default could restart it", title)
		}
	}
}

func TestArgumentsForABundledProviderGetANoteWhereNoComponentsCanHelp(t *testing.T) {
	const spec = "additionalDeployments: {ipam-controller-manager: " +
		"{deployment: {containers: [{name: manager, args: {--v: '2'}}]}}}"
	for name, test := range map[string]struct {
		version string
		live    bool
	}{
		"in a cluster": {"v1.9.3", true}, "a release that bundles nothing": {"v1.10.1", false}, "no version": {},
	} {
		r := resource("metal3", "version: '"+test.version+"', "+spec)
		findings := plan(planner.Input{Resources: resources{r}, Policy: planner.Policy{Live: test.live}}).Findings
		if len(brief(findings)) > 0 || !strings.Contains(fmt.Sprint(findings), "is not checked") {
			t.Errorf("%s: got %v, want only a note", name, findings)
		}
	}
}
