package planner

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// Assignment pairs one namespace's managers with its tunings.
type Assignment struct {
	// Managers has an entry for each workload that runs a provider's manager, in the order of the workloads.
	Managers []Assigned
	// Refusals says why a tuning has no manager. The key is the tuning's index.
	Refusals map[int]translate.Finding
}

// Assigned is a manager and the tuning that governs it.
type Assigned struct {
	translate.Manager

	// Index is the index of the manager's workload. Tuning is the index of its tuning, or -1.
	Index, Tuning int
	// Ambiguity is set when the tuning matches other managers too. The tuning keeps the manager that its status
	// names, because dropping the settings would restart a pod for nothing.
	Ambiguity *translate.Finding
}

// Assign finds the managers among the workloads of one namespace, and gives each manager the oldest tuning that
// selects it. A workload with only a provider's label counts as its manager, unless a likelier workload exists.
func Assign(registry *translate.Registry, ws []translate.Workload, tunings []v1alpha1.ProviderTuning) Assignment {
	a := newAssigner(registry, ws, tunings)
	byAge := make([]int, len(tunings))
	for i := range byAge {
		byAge[i] = i
	}
	slices.SortStableFunc(byAge, func(i, j int) int {
		return translate.CompareAge(&tunings[i].ObjectMeta, &tunings[j].ObjectMeta)
	})
	result := Assignment{Refusals: map[int]translate.Finding{}}
	for _, i := range byAge {
		if refusal := a.assign(i); refusal != nil {
			result.Refusals[i] = *refusal
		}
	}
	for _, assigned := range a.assigned {
		if assigned != nil {
			result.Managers = append(result.Managers, *assigned)
		}
	}
	return result
}

// selector is what a tuning or a provider resource asks for: a provider, a Deployment's name, or both.
type selector struct{ provider, deployment string }

// assigner holds the state of [Assign]. It refers to workloads by their index.
type assigner struct {
	registry  *translate.Registry
	workloads []translate.Workload
	tunings   []v1alpha1.ProviderTuning
	assigned  []*Assigned
	// bySelector lists the workloads that match a selector. A selector without a name matches the provider's
	// managers. A selector without a provider matches workloads that belong to no provider.
	bySelector map[selector][]int
	// byLabelOnly lists the workloads that have a provider's label but no recognized container.
	byLabelOnly map[string][]int
}

func newAssigner(registry *translate.Registry, ws []translate.Workload, tunings []v1alpha1.ProviderTuning) *assigner {
	a := &assigner{
		registry: registry, workloads: ws, tunings: tunings,
		assigned: make([]*Assigned, len(ws)), bySelector: map[selector][]int{}, byLabelOnly: map[string][]int{},
	}
	aliases, certain := make([][]string, len(ws)), map[string]bool{}
	for i, w := range ws {
		if manager, names, ok := registry.Recognize(w); ok {
			a.assigned[i], aliases[i] = &Assigned{Manager: manager, Index: i, Tuning: -1}, names
			for _, name := range names {
				certain[name] = certain[name] || !manager.Guessed
			}
		}
	}
	for i, w := range ws {
		switch found := a.assigned[i]; {
		case found == nil && w.Label == "":
			aliases[i] = []string{""}
		case found == nil:
			aliases[i] = registry.LabelProviders(w)
			for _, provider := range aliases[i] {
				a.byLabelOnly[provider] = append(a.byLabelOnly[provider], i)
			}
		case found.Guessed && certain[found.Provider]:
			a.assigned[i] = nil
		}
		for _, provider := range aliases[i] {
			if s := (selector{provider: provider}); a.assigned[i] != nil {
				a.bySelector[s] = append(a.bySelector[s], i)
			}
			if s := (selector{provider, w.Name}); w.Name != "" {
				a.bySelector[s] = append(a.bySelector[s], i)
			}
		}
	}
	return a
}

// assign gives a tuning its manager, or returns the reason why it has none.
func (a *assigner) assign(tuning int) *translate.Finding {
	provider, target := a.tunings[tuning].Aim()
	candidates := a.candidates(provider, target.Deployment)
	if len(candidates) == 0 {
		return a.whyNoDeployment(provider, target.Deployment)
	}
	i := candidates[0]
	var ambiguity *translate.Finding
	if len(candidates) > 1 {
		ambiguity = refuse(translate.CodeAmbiguousTarget, "spec.provider",
			"%s has several Deployments here (%s); name one in spec.target.deployment",
			text.Name(provider), a.listNames(candidates))
		if i = a.current(candidates, provider, a.tunings[tuning].Status.Deployment); i < 0 {
			return ambiguity
		}
	}
	if taken := a.assigned[i]; taken != nil && taken.Tuning >= 0 {
		return refuse(translate.CodeConflict, "spec.provider",
			"the ProviderTuning %s already tunes the Deployment %s, and the older one wins; merge the two",
			text.Name(a.tunings[taken.Tuning].Name), text.Name(a.workloads[i].Name))
	}
	manager, ok := a.registry.ManagerFor(a.workloads[i], provider, target.Container)
	if !ok {
		return whyNoContainer(a.workloads[i], target.Container)
	}
	a.assigned[i] = &Assigned{Manager: manager, Index: i, Tuning: tuning, Ambiguity: ambiguity}
	return nil
}

// candidates returns the workloads that a tuning may mean, in order. By name, a tuning can select a workload that
// was not recognized, but never a workload of another provider.
func (a *assigner) candidates(provider, name string) []int {
	switch found := a.bySelector[selector{provider, name}]; {
	case len(found) > 0:
		return found
	case name == "":
		return a.byLabelOnly[provider]
	case a.registry.IsOtherProgram(provider, name):
		return nil
	default:
		return a.bySelector[selector{deployment: name}]
	}
}

// current returns the candidate that a tuning's status names, or -1. While an upgrade recreates the provider's own
// Deployment, the tuning moves to a copy. The Deployment with the catalog's name therefore takes the tuning back.
func (a *assigner) current(candidates []int, provider, name string) int {
	named := func(name string) int {
		for _, i := range a.candidates(provider, name) {
			if _, found := slices.BinarySearch(candidates, i); found {
				return i
			}
		}
		return -1
	}
	if name == "" || named(name) < 0 {
		return -1
	}
	shipped := a.registry.Names(provider).Deployments
	i := slices.IndexFunc(shipped, func(name string) bool { return named(name) >= 0 })
	if i >= 0 && !slices.Contains(shipped, name) {
		name = shipped[i]
	}
	return named(name)
}

// refuse returns the finding on a tuning that gets no manager.
func refuse(code translate.Code, field, format string, args ...any) *translate.Finding {
	f := findingf(translate.Error, code, field, format, args...)
	f.Subject = translate.SubjectTuning
	return &f
}

func (a *assigner) whyNoDeployment(provider, name string) *translate.Finding {
	problem, meant := a.registry.CheckProviderName(provider)
	if problem != "" {
		refusal := refuse(translate.CodeNoDeployment, "spec.provider", "%s", problem)
		refusal.Schema = true
		return refusal
	}
	if name != "" {
		fix := "check the name and the namespace"
		if others := a.bySelector[selector{provider: provider}]; len(others) > 0 {
			fix = "its manager is " + a.listNames(others)
		}
		return refuse(translate.CodeNoDeployment, "spec.target.deployment",
			"no Deployment named %s runs %s here; %s", text.Name(name), provider, fix)
	}
	fix := "check the namespace and its " + translate.ProviderLabel + " label"
	if meant != "" {
		fix = fmt.Sprintf("did you mean %q?", meant)
	}
	refusal := refuse(translate.CodeNoDeployment, "spec.provider", "no Deployment runs %s here; %s", provider, fix)
	refusal.Typo = meant != "" && len(a.bySelector[selector{provider: meant}]) > 0
	return refusal
}

func whyNoContainer(w translate.Workload, container string) *translate.Finding {
	var names []string
	for _, c := range w.Containers {
		names = append(names, text.Name(c.Name))
	}
	if container == "" {
		return refuse(translate.CodeAmbiguousTarget, "spec.provider",
			"no container of %s (%s) is known to be the manager; name it in spec.target.container",
			text.Name(w.Name), text.List(names))
	}
	return refuse(translate.CodeNoDeployment, "spec.target.container",
		"%s is not the manager's container in %s (%s); correct it, or remove the field",
		text.Name(container), text.Name(w.Name), text.List(names))
}

// listNames returns the sorted names of the workloads, or their number if there are many.
func (a *assigner) listNames(workloads []int) string {
	const maxListed = 5
	if len(workloads) > maxListed {
		return strconv.Itoa(len(workloads)) + " of them"
	}
	names := make([]string, len(workloads))
	for i, w := range workloads {
		names[i] = text.Name(a.workloads[w].Name)
	}
	slices.Sort(names)
	return text.List(names)
}
