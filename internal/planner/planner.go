// Package planner makes every decision about a cluster's providers. It pairs
// tunings and operator resources with their Deployments, has each manager's
// arguments translated, and gives each finding its final severity.
//
// It has no client, clock, logger or file. The command, the webhooks and the
// controllers gather its input and present its result, so they all say the same.
package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// Plan judges an input. It does not change it.
func Plan(in Input) Result {
	p := newPlanner(in)
	p.checkFlagSets()
	p.checkDefaults()
	// Deployments without a namespace come last, and get what no other took.
	for _, namespace := range slices.Backward(slices.Sorted(maps.Keys(p.deployments))) {
		deployments := p.deployments[namespace]
		p.pairTunings(namespace, deployments)
		p.pairResources(namespace, deployments)
		for _, d := range deployments {
			p.planDeployment(d)
		}
	}
	p.planAlone()
	p.checkGateAgreement()
	return p.result
}

// planner is the work on one input.
type planner struct {
	in     Input
	result Result
	// reported holds the findings so far, so that each is listed once.
	reported map[Finding]bool

	registries  *Registries
	deployments map[string][]*deployment
	tunings     index[*tuning]
	resources   index[*resource]
	// managers holds, by provider, one of the Deployments that run it.
	managers map[string]*deployment
	// defaultsByAge indexes the input's DefaultTunings, the oldest first, and
	// merged caches what they hold for a provider and a label.
	defaultsByAge []int
	merged        map[[2]string]*Defaults
}

// deployment is a Deployment of the input, and what it was paired with.
type deployment struct {
	*Deployment

	ref Ref
	// workload is the Deployment as its operator resource leaves it, and
	// customized says what that resource did.
	workload   providerflags.Workload
	customized operator.Result
	// Each of these may be nil.
	manager   *providerflags.Manager
	tuning    *tuning
	ambiguity *providerflags.Finding
	resource  *resource
	// installer is the resource that the operator has applied to it already, if that is in sight.
	installer *resource
	// defaulted says that a DefaultTuning selects it.
	defaulted bool
	// source is where the resource that installs it fetches the components, if it says.
	source string
}

type tuning struct {
	*v1alpha1.ProviderTuning

	ref Ref
	// governs holds its Deployments, and refusal says why it has none.
	governs []*deployment
	refusal *providerflags.Finding
}

type resource struct {
	*Resource

	ref Ref
	// applied says that it was applied to manifests of the input, and conflicts
	// that another resource had one of them already.
	applied, conflicts bool
	// installed is the manager that the operator has made of it already, if that is in sight.
	installed *deployment
}

func newPlanner(in Input) *planner {
	in.Operator = cmp.Or(in.Policy.Operator, in.Operator)
	p := &planner{
		in: in, reported: map[Finding]bool{},
		result:     Result{Workloads: map[int]providerflags.Workload{}, Refusals: map[int]providerflags.Finding{}},
		registries: NewRegistries(in.Registry, in.FlagSets), deployments: map[string][]*deployment{}, managers: map[string]*deployment{},
	}
	for i := range in.Deployments {
		d := &in.Deployments[i]
		ref := Ref{providerflags.SubjectDeployment, i, "Deployment", d.Namespace, d.Workload.Name}
		p.deployments[d.Namespace] = append(p.deployments[d.Namespace], &deployment{Deployment: d, ref: ref, workload: d.Workload})
	}
	for i := range in.Tunings {
		t := &in.Tunings[i]
		provider, target := t.Aim()
		p.tunings.add(&tuning{ProviderTuning: t, ref: Ref{providerflags.SubjectTuning, i, v1alpha1.ProviderTuningKind, t.Namespace, t.Name}}, t.Namespace, selectorOf(provider, target.Deployment))
	}
	for i := range in.Resources {
		r := new(in.Resources[i])
		r.Resource = r.ForOperator(in.Operator)
		p.resources.add(&resource{Resource: r, ref: Ref{providerflags.SubjectResource, i, r.Kind, r.Namespace, r.Name}}, r.Namespace, selectorOf(r.Provider, ""))
	}
	return p
}

// finding returns a finding on a field. It gets its subject when it is reported.
func finding(severity providerflags.Severity, code providerflags.Code, field, message string) providerflags.Finding {
	return providerflags.Finding{Severity: severity, Code: code, Field: field, Message: message}
}
