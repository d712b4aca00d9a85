package input

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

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
}

// String returns the field and the message.
func (f Finding) String() string { return f.Finding.String() }

// Target is a manager, or a resource that was judged alone, and its plan.
type Target struct {
	Place
	*planner.Target
}

// Result is what there is to say about the input.
type Result struct {
	// Findings are in the order of the input.
	Findings []Finding
	Targets  []Target
	// Examined are the objects that were judged, with or without findings.
	Examined []Place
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
		result.Targets = append(result.Targets, Target{source.place(source.Node), &plan.Targets[i]})
	}
	result.sort(s.files)
	return result
}

// sort puts the result in the order of the files.
func (r *Result) sort(files []*yamledit.File) {
	order := map[string]int{}
	for i, f := range files {
		order[f.Name] = i
	}
	compare := func(a, b Place) int {
		return cmp.Or(cmp.Compare(order[a.File], order[b.File]), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return compare(a.Place, b.Place) })
	slices.SortStableFunc(r.Targets, func(a, b Target) int { return compare(a.Place, b.Place) })
	slices.SortStableFunc(r.Examined, compare)
}
