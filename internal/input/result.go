package input

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/capiflags/capiflags/internal/input/discover"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Ref names an object of the input.
type Ref struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// String returns "Kind namespace/name", quoted if it is not plain text.
func (r Ref) String() string {
	text := strings.TrimSpace(r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/"))
	if strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }) {
		return strconv.Quote(text)
	}
	return text
}

// Place is an object and a position within it.
type Place struct {
	yamledit.Position
	Object Ref `json:"object"`
}

// Finding is a finding and its place.
type Finding struct {
	providerflags.Finding
	Place
	// Cluster names the clusters that it holds in, when the input has several.
	Cluster string `json:"cluster,omitempty"`
}

// String returns the field and the message.
func (f Finding) String() string { return f.Finding.String() }

// Target is a manager, or a resource that was judged alone, and its plan.
type Target struct {
	Place
	*planner.Target

	Cluster string
	// Version is the plan's or, for a rebuilt image that a patch puts into a
	// release's manifest, that release's.
	Version string
}

// Result is what there is to say about the input.
type Result struct {
	// Findings are in the order of the input.
	Findings []Finding
	Targets  []Target
	// Examined are the objects that were judged, with or without findings.
	Examined []Place
	// Clusters are the names of the clusters if there are several, and Skipped the files that were passed over.
	Clusters []string
	Skipped  []discover.Skipped
}

// Count returns how many findings have this severity.
func (r *Result) Count(severity providerflags.Severity) int {
	count := 0
	for _, f := range r.Findings {
		if f.Severity == severity {
			count++
		}
	}
	return count
}

// Place puts a plan's findings and targets at their places in the files.
func (s *Set) Place(plan planner.Result) *Result {
	result := &Result{Findings: slices.Clone(s.problems), Examined: slices.Clone(s.examined)}
	for i, source := range s.sources[providerflags.SubjectDeployment] {
		// What is wrong with another program's Deployment is not our business.
		if _, planned := plan.Workloads[i]; planned {
			result.Examined = append(result.Examined, source.place(source.Node))
			result.Findings = append(result.Findings, source.problems...)
		}
	}
	for _, f := range plan.Findings {
		result.Findings = append(result.Findings, s.sourceOf(f.Object).locate(f.Finding))
	}
	for i := range plan.Targets {
		source := s.sourceOf(plan.Targets[i].Object)
		t := Target{source.place(source.Node), &plan.Targets[i], s.Name, plan.Targets[i].Plan.Version}
		if release := source.PlaceholderVersion(); release != "" && strings.HasPrefix(t.Version, release+"-") {
			t.Version = release
		}
		result.Targets = append(result.Targets, t)
	}
	result.sort(s.order)
	return result
}

// merge lists once what several clusters have in common.
func (r *Result) merge() {
	var findings []Finding
	index := map[Finding]int{}
	for _, f := range r.Findings {
		key := Finding{Finding: f.Finding, Place: f.Place}
		if i, ok := index[key]; !ok {
			index[key], findings = len(findings), append(findings, f)
		} else if !strings.HasSuffix(", "+findings[i].Cluster, ", "+f.Cluster) {
			findings[i].Cluster += ", " + f.Cluster
		}
	}
	seen := map[Place]bool{}
	r.Findings, r.Examined = findings, slices.DeleteFunc(r.Examined, func(p Place) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
}

// sort puts some files first, and the others in the order of their names.
func (r *Result) sort(first []string) {
	order := map[string]int{}
	for i, name := range first {
		order[name] = i - len(first)
	}
	compare := func(a, b Place) int {
		return cmp.Or(cmp.Compare(order[a.File], order[b.File]), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return compare(a.Place, b.Place) })
	slices.SortStableFunc(r.Targets, func(a, b Target) int { return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), compare(a.Place, b.Place)) })
	slices.SortStableFunc(r.Examined, compare)
}
