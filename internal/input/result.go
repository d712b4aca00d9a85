package input

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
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

// NewPlace returns the place of a position in an object. A value that is a whole file has no line of its own, and is
// placed at the start of the file.
func NewPlace(at yamledit.Position, object Ref) Place {
	at.Line, at.Column = max(at.Line, 1), max(at.Column, 1)
	return Place{at, object}
}

// Finding is a finding and its place.
type Finding struct {
	translate.Finding
	Place
	// Cluster names the clusters to which the finding applies, when the input has several.
	Cluster string `json:"cluster,omitempty"`
	// Accepted says that the configuration accepts this warning, for the given Reason.
	Accepted bool   `json:"accepted,omitempty"`
	Reason   string `json:"reason,omitempty"`

	// ofMachine says that the cause is not in the repository.
	ofMachine bool
}

// String returns the field and the message.
func (f Finding) String() string { return f.Finding.String() }

// Target is a manager, or a resource that was checked without a Deployment, and its plan.
type Target struct {
	Place
	*planner.Target

	Cluster string
	// Version is the plan's or, for a rebuilt image that a patch puts into a
	// release's manifest, that release's.
	Version string
	// Command is set for a provider that clusterctl installs, or whose version is marked.
	Command *manifest.Command
}

// Result is the outcome of checking the input.
type Result struct {
	// Findings are in the order of the input.
	Findings []Finding
	Targets  []Target
	// Examined are the objects that were checked, with or without findings.
	Examined []Place
	// Clusters are the names of the clusters if there are several, and Skipped the files that could not be read.
	Clusters []string
	Skipped  []Skipped
}

// Incomplete returns how many findings say that something was not checked, and are not accepted.
func (r *Result) Incomplete() int {
	return r.count(func(f Finding) bool { return f.Incomplete && !f.Accepted })
}

// Accepted returns how many findings the configuration accepts.
func (r *Result) Accepted() int { return r.count(func(f Finding) bool { return f.Accepted }) }

// Count returns how many findings have this severity, and are not accepted.
func (r *Result) Count(severity translate.Severity) int {
	return r.count(func(f Finding) bool { return f.Severity == severity && !f.Accepted })
}

func (r *Result) count(matches func(Finding) bool) int { return len(filter(r.Findings, matches)) }

// Locate gives a finding of the planner its place.
func (s *Set) Locate(f planner.Finding) Finding { return s.sourceOf(f.Object).locate(f.Finding) }

// Place puts a plan's findings and targets at their places in the files.
func (s *Set) Place(plan planner.Result) *Result {
	result := &Result{Findings: slices.Clone(s.problems), Examined: slices.Clone(s.examined)}
	for i, source := range s.sources[translate.SubjectDeployment] {
		// The problems of another program's Deployment are not reported.
		if planned, ok := plan.Workloads[i]; ok {
			result.Examined = append(result.Examined, source.place(source.Node))
			result.Findings = append(result.Findings, source.problems...)
			// A << that does no harm in the input may still override the arguments that are rendered.
			applied := source.Node
			if s.Policy.RequireDeployments {
				applied = workload.WithContainers(applied, planned.Containers)
			}
			merges := source.findings(translate.SubjectDeployment, workload.OverriddenByMerge(applied))
			result.Findings = append(result.Findings, merges...)
		}
	}
	for _, f := range plan.Findings {
		result.Findings = append(result.Findings, s.Locate(f))
	}
	for i := range plan.Targets {
		source := s.sourceOf(plan.Targets[i].Object)
		t := Target{source.place(source.Node), &plan.Targets[i], s.Name, plan.Targets[i].Plan.Version, source.Command}
		if release := source.PlaceholderVersion(); release != "" && strings.HasPrefix(t.Version, release+"-") {
			t.Version = release
		}
		result.Targets = append(result.Targets, t)
	}
	result.sort(s.order)
	return result
}

// merge removes the repeats of findings and objects that several clusters share.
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
	r.Findings, r.Examined = findings, unique(r.Examined)
}

// sort puts some files first, and the others in the order of their names.
func (r *Result) sort(first []*yamledit.File) {
	order := map[string]int{}
	for i, f := range first {
		order[f.Name] = i - len(first)
	}
	compare := func(a, b Place) int {
		return cmp.Or(cmp.Compare(order[a.File], order[b.File]), cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return compare(a.Place, b.Place) })
	slices.SortStableFunc(r.Targets, func(a, b Target) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), compare(a.Place, b.Place))
	})
	slices.SortStableFunc(r.Examined, compare)
}

// Plan checks each cluster with the planner.
func (r *Repository) Plan() *Result { return r.PlanWith((*Set).Plan) }

// PlanWith joins the results of all clusters. A finding that several clusters share is listed once.
func (r *Repository) PlanWith(plan func(*Set) *Result) *Result {
	result := &Result{Findings: slices.Clone(r.Findings), Skipped: r.Skipped}
	for _, set := range r.Clusters {
		planned := plan(set)
		if len(r.Clusters) > 1 {
			result.Clusters = append(result.Clusters, set.Name)
			for i := range planned.Findings {
				planned.Findings[i].Cluster = set.Name
			}
		}
		result.Findings = append(result.Findings, planned.Findings...)
		result.Targets = append(result.Targets, planned.Targets...)
		result.Examined = append(result.Examined, planned.Examined...)
	}
	result.Findings = append(result.Findings, r.nothingFound(result)...)
	result.merge()
	for i, f := range result.Findings {
		result.Findings[i] = r.Mark(f)
	}
	result.sort(r.Files)
	return result
}

// Skipped is a file that cannot be read and has no hint of a provider.
type Skipped struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}
