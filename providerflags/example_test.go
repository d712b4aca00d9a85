package providerflags_test

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

func Example() {
	registry := providerflags.Builtin()
	deployment := providerflags.Workload{
		Name:  "capa-controller-manager",
		Label: "infrastructure-aws",
		Containers: []providerflags.Container{{
			Name:  "manager",
			Image: "example.com/cluster-api-aws-controller:v2.11.1",
			Args:  []string{"--leader-elect", "--max-concurrent-reconciles=12"},
		}},
	}
	for _, found := range registry.Assign([]providerflags.Workload{deployment}, nil).Managers {
		plan := registry.Translate(providerflags.Request{
			Manager: found.Manager,
			Tuning:  &v1alpha1.ProviderTuningSpec{Concurrency: map[string]int32{"AWSMachine": 30}},
		})
		fmt.Println(plan.Confidence, plan.Args)
	}
	// Output:
	// Verified [--leader-elect --awscluster-concurrency=12 --awsmachine-concurrency=30 --instance-state-concurrency=12]
}

func ExampleRegistry_Translate_alone() {
	plan := providerflags.Builtin().Translate(providerflags.Request{
		Manager: providerflags.Manager{Provider: "infrastructure-vsphere"},
		Alone:   true,
		Tuning: &v1alpha1.ProviderTuningSpec{
			Version: "v1.16.1",
			Flags:   map[string]v1alpha1.FlagValue{"sync-perod": v1alpha1.NewFlagValue("5m")},
		},
	})
	fmt.Println(plan.Findings.Rejected(), plan.Findings[0])
	// Output:
	// true spec.flags[sync-perod]: infrastructure-vsphere v1.16.1 has no flag --sync-perod; did you mean --sync-period?
}

func ExampleRegistry_With() {
	registry := providerflags.Builtin().With(v1alpha1.ProviderFlagSet{Spec: v1alpha1.ProviderFlagSetSpec{
		Provider: "infrastructure-acme",
		Version:  "v0.3.0",
		Flags:    []v1alpha1.Flag{{Name: "widget-workers", Type: v1alpha1.TypeInt, Role: v1alpha1.RoleReconciler}},
	}})
	plan := registry.Translate(providerflags.Request{
		Manager: providerflags.Manager{Provider: "infrastructure-acme"},
		Alone:   true,
		Tuning:  &v1alpha1.ProviderTuningSpec{MaxConcurrentReconciles: ptr.To[int32](6)},
	})
	fmt.Println(plan.Args)
	// Output: [--widget-workers=6]
}

func ExampleDiff() {
	from, _ := providerflags.Builtin().Release("infrastructure-vsphere", "v1.11.0")
	to, _ := providerflags.Builtin().Release("infrastructure-vsphere", "v1.16.1")
	for _, d := range providerflags.Diff(from, to) {
		if d.Change == providerflags.Removed {
			fmt.Println(d.Name, d.In, d.ReplacedBy)
		}
	}
	// Output:
	// clustercachetracker-client-burst v1.12.0 [clustercache-client-burst]
	// clustercachetracker-client-qps v1.12.0 [clustercache-client-qps]
	// clustercachetracker-concurrency v1.12.0 [clustercache-concurrency]
	// metrics-bind-addr v1.12.0 [diagnostics-address]
}
