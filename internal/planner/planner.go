// Package planner makes every decision about a cluster's providers. It pairs
// tunings and operator resources with their Deployments, has each manager's
// arguments translated, and gives each finding its final severity.
//
// It has no client, clock, logger or file. The command, the webhooks and the
// controllers gather its input and present its result, so they all say the same.
package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// Plan returns the arguments and the findings for an input, which it does not modify.
func Plan(in Input) Result { return newPlanner(in).plan() }

func (p *planner) plan() Result {
	p.checkFlagSets()
	p.checkDefaults()
	// Deployments without a namespace come last, and get the objects that are still unpaired.
	for _, namespace := range slices.Backward(slices.Sorted(maps.Keys(p.deployments))) {
		deployments := p.deployments[namespace]
		p.pairTunings(namespace, deployments)
		p.pairResources(namespace, deployments)
		for _, d := range deployments {
			p.planDeployment(d)
		}
	}
	p.planWithoutDeployment()
	p.checkVersionVariables()
	p.checkGateAgreement()
	p.checkVersions()
	return p.result
}

// planner holds the state of one call of [Plan].
type planner struct {
	in     Input
	result Result
	// reported holds the findings so far, so that each is listed once.
	reported map[Finding]bool
	// hasManager says that capiflags-manager translates the arguments and applies the tunings.
	hasManager bool
	// admitting says that the plan decides on an edit; see [Admit].
	admitting bool

	registries  *Registries
	deployments map[string][]*deployment
	tunings     index[*tuning]
	resources   index[*resource]
	// managers holds, by provider, one of the Deployments that run it.
	managers map[string]*deployment
	// defaultsByAge holds the indexes of the input's DefaultTunings, the oldest first.
	defaultsByAge []int
}

// deployment is a Deployment of the input, and what it was paired with.
type deployment struct {
	*Deployment

	ref Ref
	// workload is the Deployment as its operator resource leaves it, and
	// customized says what that resource did.
	workload   translate.Workload
	customized operator.Result
	// Each of these may be nil.
	manager   *translate.Manager
	tuning    *tuning
	ambiguity *translate.Finding
	resource  *resource
	// installer is the resource that the operator has already applied to the Deployment, if the input has it.
	installer *resource
	// defaulted says that a DefaultTuning selects it.
	defaulted bool
	// source is the URL or OCI reference from which its resource fetches the components, if any.
	source string
}

type tuning struct {
	*v1alpha1.ProviderTuning

	ref Ref
	// governs holds its Deployments, and refusal says why it has none.
	governs []*deployment
	refusal *translate.Finding
}

type resource struct {
	*Resource

	ref Ref
	// applied says that the resource was applied to Deployments of the input. conflicts says that another resource
	// already governs one of those Deployments.
	applied, conflicts bool
	// installed is the manager that the operator has already installed for the resource, if the input has it.
	installed *deployment
}

func newPlanner(in Input) *planner {
	in.Operator = cmp.Or(in.Policy.Operator, in.Operator)
	p := &planner{
		in: in, reported: map[Finding]bool{}, hasManager: in.hasManager(),
		result:      Result{Workloads: map[int]translate.Workload{}, Refusals: map[int]translate.Finding{}},
		registries:  NewRegistries(in.Registry, in.FlagSets),
		deployments: map[string][]*deployment{}, managers: map[string]*deployment{},
	}
	for i := range in.Deployments {
		d := new(in.Deployments[i])
		if d.IgnoreStored {
			d.Stored = nil
		}
		ref := Ref{translate.SubjectDeployment, i, "Deployment", d.Namespace, d.Workload.Name}
		unpaired := &deployment{Deployment: d, ref: ref, workload: d.Workload}
		p.deployments[d.Namespace] = append(p.deployments[d.Namespace], unpaired)
	}
	for i := range in.Tunings {
		t := &in.Tunings[i]
		provider, target := t.Aim()
		ref := Ref{translate.SubjectTuning, i, v1alpha1.ProviderTuningKind, t.Namespace, t.Name}
		p.tunings.add(&tuning{ProviderTuning: t, ref: ref}, t.Namespace, selectorOf(provider, target.Deployment))
	}
	for i := range in.Resources {
		r := new(in.Resources[i])
		r.Resource = r.ForOperator(in.Operator)
		ref := Ref{translate.SubjectResource, i, r.Kind, r.Namespace, r.Name}
		p.resources.add(&resource{Resource: r, ref: ref}, r.Namespace, selectorOf(r.Provider, ""))
	}
	return p
}

// finding returns a finding on a field. It gets its subject when it is reported.
func finding(severity translate.Severity, code translate.Code, field, message string) translate.Finding {
	return translate.Finding{Severity: severity, Code: code, Field: field, Message: message}
}

// findingf is [finding] with a formatted message.
func findingf(severity translate.Severity, code translate.Code, field, format string, args ...any) translate.Finding {
	return finding(severity, code, field, fmt.Sprintf(format, args...))
}
