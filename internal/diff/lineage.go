package diff

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
)

// lineage says where a cluster of the new state comes from.
type lineage struct {
	pairing[cluster]

	// origins are all the old clusters that it could be. A finding is old only if each of them had that finding, so
	// that a wrong guess at the pairing cannot hide an error. An empty cluster stands for no predecessor.
	origins []*cluster
}

// name returns the cluster's name in the report: its new name, unless only the old state gives it a name.
func (l lineage) name() string {
	if l.after == nil || l.after.name() == unnamed && l.before != nil {
		return l.before.name()
	}
	return l.after.name()
}

// trace pairs the clusters of two states, starting with the most likely pairs. Removed clusters come last.
func trace(before, after []*cluster) []lineage {
	type candidate struct {
		pairing[cluster]

		similarity []int
	}
	var candidates []candidate
	for _, next := range after {
		for _, old := range before {
			related := sharesSource(old, next) || sharesProvider(old, next) || old.content == next.content
			if related || old.name() == next.name() {
				candidates = append(candidates, candidate{pairing[cluster]{old, next}, similarity(old, next)})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return slices.Compare(b.similarity, a.similarity) })
	partners := map[*cluster]*cluster{}
	for _, c := range candidates {
		if partners[c.before] == nil && partners[c.after] == nil {
			partners[c.before], partners[c.after] = c.after, c.before
		}
	}

	var lineages []lineage
	for _, next := range after {
		paired := pairing[cluster]{partners[next], next}
		lineages = append(lineages, lineage{paired, origins(next, before, after, partners)})
	}
	for _, old := range before {
		if partners[old] == nil {
			lineages = append(lineages, lineage{pairing: pairing[cluster]{before: old}})
		}
	}
	return lineages
}

// origins returns the old clusters that a new cluster could be.
func origins(next *cluster, before, after []*cluster, partners map[*cluster]*cluster) []*cluster {
	partner := partners[next]
	if partner == nil {
		return []*cluster{{}}
	}
	// If an old cluster was split into several, its findings cannot be attributed to one part.
	isOtherPart := func(other *cluster) bool { return other != next && sharesSource(partner, other) }
	if !sameName(partner, next) && slices.ContainsFunc(after, isOtherPart) {
		return []*cluster{{}}
	}
	guessed := !sameName(partner, next) && !sharesSource(partner, next)
	return slices.DeleteFunc(slices.Clone(before), func(old *cluster) bool {
		couldBeRenamed := guessed && sharesProvider(old, next) && !isSuccessor(old, partners[old])
		return old != partner && !sharesSource(old, next) && !couldBeRenamed
	})
}

// isSuccessor reports whether a new cluster, which may be nil, is clearly the successor of an old cluster.
func isSuccessor(old, next *cluster) bool {
	return next != nil && (sharesSource(old, next) || old.content == next.content ||
		old.name() != unnamed && filepath.Base(old.name()) == filepath.Base(next.name()))
}

// similarity lists the evidence that two clusters are the same, strongest first. Names rank above content, because
// two clusters that exchange their content have both changed.
func similarity(old, next *cluster) []int {
	score := func(evidence bool) int {
		if evidence {
			return 1
		}
		return 0
	}
	return []int{
		score(sameName(old, next)),
		common(old.sources, next.sources, equal),
		common(old.folders, next.folders, equal),
		common(old.folders, next.folders, resembles),
		score(old.content == next.content),
		common(old.providers, next.providers, equal),
	}
}

// unnamed is the name of a state's only cluster, wherever its files are. It does not identify the cluster.
const unnamed = "."

func sameName(a, b *cluster) bool       { return a.name() == b.name() && a.name() != unnamed }
func sharesSource(a, b *cluster) bool   { return common(a.sources, b.sources, equal) > 0 }
func sharesProvider(a, b *cluster) bool { return common(a.providers, b.providers, equal) > 0 }

// common counts the items of a that have a match in b.
func common(a, b []string, match func(string, string) bool) (count int) {
	for _, item := range a {
		if slices.ContainsFunc(b, func(other string) bool { return match(item, other) }) {
			count++
		}
	}
	return count
}

func equal(a, b string) bool { return a == b }

// resembles reports whether one name contains the other, as production and eu-prod contain prod.
func resembles(a, b string) bool {
	const shortestStem = 3
	return min(len(a), len(b)) >= shortestStem && (strings.Contains(a, b) || strings.Contains(b, a))
}

// cluster is one cluster in one state. Its zero value stands for a cluster that the state lacks.
type cluster struct {
	set           *input.Set
	plan          planner.Result
	installations []*installation

	// The remaining fields are the evidence by which the clusters of two states are paired.

	// sources are the chains of folders and builds that lead to objects of this cluster only.
	sources []string
	// folders are the base names of the cluster and of each step in those chains.
	folders   []string
	providers []string
	// content describes the providers and the findings, without any file paths.
	content string
}

func planAll(repository *input.Repository) (clusters []*cluster) {
	users := map[string]int{}
	for _, set := range repository.Clusters {
		c := newCluster(set)
		for _, source := range c.sources {
			users[source]++
		}
		clusters = append(clusters, c)
	}
	for _, c := range clusters {
		c.sources = slices.DeleteFunc(c.sources, func(source string) bool { return users[source] > 1 })
	}
	return clusters
}

func newCluster(set *input.Set) *cluster {
	c := &cluster{set: set, plan: planner.Plan(set.Input)}
	c.installations = installationsOf(set, c.plan)
	if set.Name != unnamed {
		c.folders = []string{filepath.Base(set.Name)}
	}
	for _, scope := range set.Scopes {
		var steps []string
		for _, step := range scope {
			steps = append(steps, step.Name)
			c.folders = append(c.folders, filepath.Base(step.Name))
		}
		c.sources = append(c.sources, strings.Join(steps, "\n"))
	}
	var content []string
	for _, i := range c.installations {
		c.providers = append(c.providers, i.provider())
		content = append(content, fmt.Sprintln(i.identity(), i.Plan.Version, i.Plan.Command, i.Plan.Args, i.pod))
	}
	for _, f := range c.place(c.plan.Findings) {
		content = append(content, fmt.Sprintln(f.Object, f.Finding))
	}
	c.sources, c.folders, c.content = distinct(c.sources), distinct(c.folders), strings.Join(distinct(content), "")
	return c
}

func distinct(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

func (c *cluster) name() string { return c.set.Name }

// place gives findings their positions, and adds the findings about the files themselves.
func (c *cluster) place(findings []planner.Finding) []input.Finding {
	if c.set == nil {
		return nil
	}
	return c.set.Place(planner.Result{Workloads: c.plan.Workloads, Findings: findings}).Findings
}
