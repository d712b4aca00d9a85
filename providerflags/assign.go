package providerflags

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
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
	// Ambiguity, if not nil, says that the tuning fits other managers too. Having
	// had one of them, by its status, it is not withdrawn: that would be a restart for nothing.
	Ambiguity *Finding
}

// Assign finds the managers among the workloads of one namespace, and gives
// each the oldest tuning that asks for it. A workload that only carries a
// provider's label counts as its manager unless a likelier one is there too.
func (r *Registry) Assign(workloads []Workload, tunings []v1alpha1.ProviderTuning) Assignment {
	a := assigner{
		Registry: r, workloads: workloads, tunings: tunings,
		assigned: map[int]*Assigned{}, byAlias: map[string][]int{}, byName: map[string][]int{},
		sightings: map[int]sighting{},
	}
	a.findManagers()

	order := make([]int, len(tunings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return compareAge(&tunings[i].ObjectMeta, &tunings[j].ObjectMeta) })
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

// assigner is the work on one namespace. Its ints index the workloads.
type assigner struct {
	*Registry
	workloads []Workload
	tunings   []v1alpha1.ProviderTuning
	sightings map[int]sighting
	assigned  map[int]*Assigned
	byAlias   map[string][]int
	byName    map[string][]int
	// unrecognised carry a provider's label and have no container that is known.
	unrecognised []int
}

func (a *assigner) findManagers() {
	certain := map[string]bool{}
	for i, w := range a.workloads {
		a.byName[w.Name] = append(a.byName[w.Name], i)
		if found, ok := a.identify(w); ok {
			a.sightings[i] = found
			certain[found.provider] = certain[found.provider] || found.likeness > byContainerName
		} else if w.Label != "" {
			a.unrecognised = append(a.unrecognised, i)
		}
	}
	for i, w := range a.workloads {
		found, ok := a.sightings[i]
		guessed := found.likeness == byContainerName
		if !ok || guessed && certain[found.provider] {
			continue
		}
		a.assigned[i] = &Assigned{Manager: Manager{found.provider, w, found.container, guessed}, Index: i, Tuning: -1}
		for _, alias := range found.aliases {
			a.byAlias[alias] = append(a.byAlias[alias], i)
		}
	}
}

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
			plain(provider), a.listNames(candidates))))
		if i = a.incumbent(candidates, provider, a.tunings[tuning].Status.Deployment); i < 0 {
			return *ambiguity, false
		}
	}
	if held := a.assigned[i]; held != nil && held.Tuning >= 0 {
		return refuse(CodeConflict, "spec.provider", fmt.Sprintf("the ProviderTuning %s already tunes the Deployment %s, and the older one wins; merge the two",
			plain(a.tunings[held.Tuning].Name), plain(a.workloads[i].Name))), false
	}
	manager, ok := a.manager(i, provider, target.Container)
	if !ok {
		return a.whyNoContainer(a.workloads[i], provider, target.Container), false
	}
	a.assigned[i] = &Assigned{Manager: manager, Index: i, Tuning: tuning, Ambiguity: ambiguity}
	return Finding{}, true
}

// incumbent returns the candidate that a tuning already has, or -1. An upgrade
// that re-creates the provider's own Deployment hands the tuning to a copy for a
// moment, so the one with the catalog's name takes it back.
func (a *assigner) incumbent(candidates []int, provider, name string) int {
	named := func(name string) int {
		return slices.IndexFunc(candidates, func(i int) bool { return a.workloads[i].Name == name })
	}
	held, shipped := named(name), a.catalog.Index[a.canonical(provider)].Deployments
	if held < 0 {
		return -1
	}
	if i := slices.IndexFunc(shipped, func(name string) bool { return named(name) >= 0 }); i >= 0 && !slices.Contains(shipped, name) {
		held = named(shipped[i])
	}
	return candidates[held]
}

// candidates returns the workloads that a tuning can mean. A target reaches
// those that were not recognised, but never another provider's.
func (a *assigner) candidates(provider string, target v1alpha1.Target) []int {
	pool := a.byName[target.Deployment]
	if target.Deployment == "" {
		if pool = a.byAlias[provider]; len(pool) > 0 {
			return pool
		}
		pool = a.unrecognised
	}
	return slices.DeleteFunc(slices.Clone(pool), func(i int) bool {
		w := a.workloads[i]
		if found, ok := a.sightings[i]; ok {
			return !slices.Contains(found.aliases, provider)
		}
		labelled := w.Label == provider || slices.Contains(a.catalog.ByLabel[w.Label], provider)
		return isOther(a.catalog.Index[a.canonical(provider)], w) || !labelled && (w.Label != "" || target.Deployment == "")
	})
}

// manager picks the container. A target may choose only where the image leaves
// it open, and never a proxy.
func (a *assigner) manager(i int, provider, container string) (Manager, bool) {
	w := a.workloads[i]
	found, recognised := a.sightings[i]
	if !recognised {
		found.provider = a.canonical(provider)
		found.container, found.likeness = a.resemblance(w, found.provider)
	} else if provider != w.Label {
		found.provider = provider // One of several that tie.
	}
	if container != "" {
		found.container = slices.IndexFunc(w.Containers, func(c Container) bool { return c.Name == container && !isProxy(c) })
		if hits := a.imageHits(w, found.provider); len(hits) > 0 && !slices.Contains(hits, found.container) {
			found.container = -1
		}
	}
	return Manager{found.provider, w, found.container, found.likeness <= byContainerName}, found.container >= 0
}

func isProxy(c Container) bool {
	_, forwards := proxyUpstream(c)
	return forwards || strings.HasSuffix(c.Name, "-proxy")
}

func (a *assigner) whyNoDeployment(provider string, target v1alpha1.Target) Finding {
	if problem := providerProblem(provider); problem != "" {
		return refuse(CodeNoDeployment, "spec.provider", problem)
	}
	if target.Deployment != "" {
		fix := "check the name and the namespace"
		if others := a.byAlias[provider]; len(others) > 0 {
			fix = "its manager is " + a.listNames(others)
		}
		return refuse(CodeNoDeployment, "spec.target.deployment", fmt.Sprintf(
			"no Deployment named %s runs the manager of %s in this namespace; %s", plain(target.Deployment), provider, fix))
	}
	fix := "check the namespace, and the Deployment's " + ProviderLabel + " label"
	meant, err := a.Find(provider)
	if err != nil {
		meant = nearestName(provider, a.Providers())
	}
	if meant != "" && meant != provider {
		fix = fmt.Sprintf("did you mean %q?", meant)
	}
	return refuse(CodeNoDeployment, "spec.provider", fmt.Sprintf("no Deployment runs %s in this namespace; %s", provider, fix))
}

func (a *assigner) whyNoContainer(w Workload, provider, container string) Finding {
	var names []string
	for _, c := range w.Containers {
		names = append(names, plain(c.Name))
	}
	if container == "" {
		return refuse(CodeAmbiguousTarget, "spec.provider", fmt.Sprintf("no container of the Deployment %s is known to run %s (it has %s); name it in spec.target.container",
			plain(w.Name), plain(provider), list(names)))
	}
	return refuse(CodeNoDeployment, "spec.target.container", fmt.Sprintf("no container named %s runs %s in the Deployment %s (it has %s); name the manager, or remove the field",
		plain(container), plain(provider), plain(w.Name), list(names)))
}

// listNames names the first few workloads, in an order that does not depend on the caller's.
func (a *assigner) listNames(workloads []int) string {
	const shown = 5
	if len(workloads) > shown {
		return strconv.Itoa(len(workloads)) + " of them"
	}
	names := make([]string, len(workloads))
	for i, w := range workloads {
		names[i] = plain(a.workloads[w].Name)
	}
	slices.Sort(names)
	return list(names)
}
