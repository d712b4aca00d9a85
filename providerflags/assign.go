package providerflags

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
)

// Assignment pairs one namespace's managers with its tunings.
type Assignment struct {
	// Managers has one entry for each workload that runs a provider's manager,
	// in the order of the workloads.
	Managers []Assigned
	// Refusals says, by its index, why a tuning has no manager: with
	// [CodeNoDeployment], [CodeAmbiguousTarget] or [CodeConflict].
	Refusals map[int]Finding
}

// Assigned is a manager and the tuning that governs it.
type Assigned struct {
	Manager
	// Index is the manager's place among the workloads, and Tuning its
	// tuning's among the tunings, or -1.
	Index, Tuning int
	// Ambiguity, if not nil, says that the tuning fits other managers too. It keeps
	// the one that its status names, since losing it would restart a pod for nothing.
	Ambiguity *Finding
}

// Assign finds the managers among the workloads of one namespace, and gives
// each the oldest tuning that asks for it. A workload that only carries a
// provider's label counts as its manager unless a likelier one is there too.
func (r *Registry) Assign(workloads []Workload, tunings []v1alpha1.ProviderTuning) Assignment {
	a := assigner{
		Registry: r, workloads: workloads, tunings: tunings,
		matches: map[int]match{}, assigned: map[int]*Assigned{}, bySelector: map[selector][]int{}, byLabelOnly: map[string][]int{},
	}
	a.findManagers()

	order := make([]int, len(tunings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return CompareAge(&tunings[i].ObjectMeta, &tunings[j].ObjectMeta) })
	result := Assignment{Refusals: map[int]Finding{}}
	for _, i := range order {
		if refusal, placed := a.place(i); !placed {
			result.Refusals[i] = refusal
		}
	}
	for i := range workloads {
		if assigned := a.assigned[i]; assigned != nil {
			result.Managers = append(result.Managers, *assigned)
		}
	}
	return result
}

// assigner pairs the workloads and tunings of one namespace. Its ints index the workloads.
type assigner struct {
	*Registry

	workloads []Workload
	tunings   []v1alpha1.ProviderTuning
	matches   map[int]match
	assigned  map[int]*Assigned
	// bySelector holds the workloads that a tuning can ask for. With no name, those
	// are the provider's managers; with no provider, those that nothing ties to one.
	bySelector map[selector][]int
	// byLabelOnly holds those that carry a provider's label and run no container that is known.
	byLabelOnly map[string][]int
}

type selector struct{ provider, name string }

func (a *assigner) index(i int, provider, name string) {
	key := selector{provider, name}
	a.bySelector[key] = append(a.bySelector[key], i)
}

func (a *assigner) findManagers() {
	certain := map[string]bool{}
	for i, w := range a.workloads {
		if found, ok := a.identify(w); ok {
			a.matches[i] = found
			// The aliases hold the label, which an installer may have chosen freely.
			for _, alias := range found.aliases {
				certain[alias] = certain[alias] || found.score > byContainerName
			}
		}
	}
	for i, w := range a.workloads {
		found, ok := a.matches[i]
		if !ok {
			a.indexUnrecognised(i, w)
			continue
		}
		guessed := found.score == byContainerName
		if !guessed || !certain[found.provider] {
			a.assigned[i] = &Assigned{Manager: Manager{found.provider, w, found.container, guessed}, Index: i, Tuning: -1}
		}
		for _, alias := range found.aliases {
			if a.assigned[i] != nil {
				a.index(i, alias, "")
			}
			if w.Name != "" {
				a.index(i, alias, w.Name)
			}
		}
	}
}

func (a *assigner) indexUnrecognised(i int, w Workload) {
	if w.Label == "" {
		if w.Name != "" {
			a.index(i, "", w.Name)
		}
		return
	}
	providers := a.catalog.ByLabel[w.Label]
	if !slices.Contains(providers, w.Label) {
		providers = append([]string{w.Label}, providers...)
	}
	for _, provider := range providers {
		if !isOther(a.catalog.Index[a.canonical(provider)], w) {
			a.byLabelOnly[provider] = append(a.byLabelOnly[provider], i)
			if w.Name != "" {
				a.index(i, provider, w.Name)
			}
		}
	}
}

// refuse returns the finding on a tuning that gets no manager.
func refuse(code Code, field, message string) Finding {
	return Finding{Severity: Error, Code: code, Subject: SubjectTuning, Field: field, Message: message}
}

// place gives a tuning its manager, or says why it has none.
func (a *assigner) place(tuning int) (why Finding, placed bool) {
	provider, target := a.tunings[tuning].Aim()
	candidates := a.candidates(provider, target)
	if len(candidates) == 0 {
		return a.whyNoDeployment(provider, target), false
	}
	i := candidates[0]
	var ambiguity *Finding
	if len(candidates) > 1 {
		ambiguity = new(refuse(CodeAmbiguousTarget, "spec.provider", fmt.Sprintf("%s has several Deployments here (%s); name one in spec.target.deployment",
			text.Name(provider), a.listNames(candidates))))
		if i = a.incumbent(candidates, provider, a.tunings[tuning].Status.Deployment); i < 0 {
			return *ambiguity, false
		}
	}
	if held := a.assigned[i]; held != nil && held.Tuning >= 0 {
		return refuse(CodeConflict, "spec.provider", fmt.Sprintf("the ProviderTuning %s already tunes the Deployment %s, and the older one wins; merge the two",
			text.Name(a.tunings[held.Tuning].Name), text.Name(a.workloads[i].Name))), false
	}
	manager, ok := a.manager(i, provider, target.Container)
	if !ok {
		return whyNoContainer(a.workloads[i], target.Container), false
	}
	a.assigned[i] = &Assigned{Manager: manager, Index: i, Tuning: tuning, Ambiguity: ambiguity}
	return Finding{}, true
}

// incumbent returns the candidate that a tuning's status names, or -1. While an
// upgrade re-creates the provider's own Deployment, the tuning goes to a copy,
// so the Deployment with the catalog's name takes it back.
func (a *assigner) incumbent(candidates []int, provider, name string) int {
	named := func(name string) int {
		for _, i := range a.candidates(provider, v1alpha1.Target{Deployment: name}) {
			if _, found := slices.BinarySearch(candidates, i); found {
				return i
			}
		}
		return -1
	}
	if name == "" || named(name) < 0 {
		return -1
	}
	shipped := a.catalog.Index[a.canonical(provider)].Deployments
	if i := slices.IndexFunc(shipped, func(name string) bool { return named(name) >= 0 }); i >= 0 && !slices.Contains(shipped, name) {
		name = shipped[i]
	}
	return named(name)
}

// candidates returns the workloads that a tuning can mean, in order. A target
// reaches those that were not recognised, but never another provider's.
func (a *assigner) candidates(provider string, target v1alpha1.Target) []int {
	found := a.bySelector[selector{provider, target.Deployment}]
	switch {
	case len(found) > 0:
		return found
	case target.Deployment == "":
		return a.byLabelOnly[provider]
	case isOther(a.catalog.Index[a.canonical(provider)], Workload{Name: target.Deployment}):
		return nil
	default:
		return a.bySelector[selector{"", target.Deployment}]
	}
}

// manager picks the container. A target may choose only where the image leaves
// it open, and never a proxy.
func (a *assigner) manager(i int, provider, container string) (Manager, bool) {
	w := a.workloads[i]
	found, recognised := a.matches[i]
	if !recognised {
		found.provider = a.canonical(provider)
		found.container, found.score = a.resemblance(w, found.provider)
	} else if provider != w.Label {
		found.provider = provider // Several providers run this program, and the tuning names one.
	}
	if container != "" {
		found.container = slices.IndexFunc(w.Containers, func(c Container) bool { return c.Name == container && !isProxy(c) })
		if hits := a.imageHits(w, found.provider); len(hits) > 0 && !slices.Contains(hits, found.container) {
			found.container = -1
		}
	}
	return Manager{found.provider, w, found.container, found.score <= byContainerName}, found.container >= 0
}

func isProxy(c Container) bool {
	_, forwards := proxyUpstream(c)
	return forwards || strings.HasSuffix(c.Name, "-proxy")
}

func (a *assigner) whyNoDeployment(provider string, target v1alpha1.Target) Finding {
	if problem := providerProblem(provider); problem != "" {
		refusal := refuse(CodeNoDeployment, "spec.provider", problem)
		refusal.Schema = true
		return refusal
	}
	if target.Deployment != "" {
		fix := "check the name and the namespace"
		if others := a.bySelector[selector{provider, ""}]; len(others) > 0 {
			fix = "its manager is " + a.listNames(others)
		}
		return refuse(CodeNoDeployment, "spec.target.deployment", fmt.Sprintf(
			"no Deployment named %s runs %s here; %s", text.Name(target.Deployment), provider, fix))
	}
	fix := "check the namespace and its " + ProviderLabel + " label"
	meant := a.meantProvider(provider)
	misspelt := meant != "" && meant != provider
	if misspelt {
		fix = fmt.Sprintf("did you mean %q?", meant)
	}
	refusal := refuse(CodeNoDeployment, "spec.provider", fmt.Sprintf("no Deployment runs %s here; %s", provider, fix))
	refusal.Typo = misspelt && len(a.bySelector[selector{meant, ""}]) > 0
	return refusal
}

func whyNoContainer(w Workload, container string) Finding {
	var names []string
	for _, c := range w.Containers {
		names = append(names, text.Name(c.Name))
	}
	if container == "" {
		return refuse(CodeAmbiguousTarget, "spec.provider", fmt.Sprintf("no container of %s (%s) is known to be the manager; name it in spec.target.container",
			text.Name(w.Name), text.List(names)))
	}
	return refuse(CodeNoDeployment, "spec.target.container", fmt.Sprintf("%s is not the manager's container in %s (%s); correct it, or remove the field",
		text.Name(container), text.Name(w.Name), text.List(names)))
}

// listNames names the first few workloads, in an order that does not depend on the caller's.
func (a *assigner) listNames(workloads []int) string {
	const shown = 5
	if len(workloads) > shown {
		return strconv.Itoa(len(workloads)) + " of them"
	}
	names := make([]string, len(workloads))
	for i, w := range workloads {
		names[i] = text.Name(a.workloads[w].Name)
	}
	slices.Sort(names)
	return text.List(names)
}
