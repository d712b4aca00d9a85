// Package expand rewrites operator resources so that a stock operator turns them
// into working arguments, without capiflags in the cluster. It has three steps:
//
//  1. Expand each resource as its cluster would receive it (resource.go).
//  2. Make that change in one of the files that the resource is built from (edit.go).
//  3. Build everything again, to verify that the edit had no other effect (verify.go).
package expand

import (
	"context"
	"slices"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// Options say how to expand.
type Options struct {
	// Ordered writes flags as a patch, whose order is fixed, and not as a map.
	Ordered bool
	// Write means that the edits will be saved. The result must then pass check without
	// capiflags-manager, and must also be correct for the rest of the repository.
	Write bool
	// Only, if set, selects the resources to expand.
	Only func(set *input.Set, resource int) bool
}

// run is the state of one call to Run.
type run struct {
	Options

	workspace *input.Workspace
	// stored is the repository without edits, and edited is the repository with the latest edits, if any.
	stored, edited *input.Repository
	// jobs holds each cluster's resources, and edits holds the resources that change.
	jobs  map[*input.Set][]*job
	edits []*job
}

// Run edits the workspace so that its operator resources are expanded, and returns
// the findings. If any finding is an error, the edits must not be used.
func Run(ctx context.Context, workspace *input.Workspace, options Options) (*input.Result, error) {
	stored, err := workspace.Load(ctx)
	if err != nil {
		return nil, err
	}
	stored.Findings = slices.DeleteFunc(stored.Findings, isNote)
	r := &run{Options: options, workspace: workspace, stored: stored, jobs: map[*input.Set][]*job{}}
	result := stored.PlanWith(r.plan)
	if result.Count(translate.Error) > 0 {
		return result, nil
	}
	findings, err := r.edit(ctx)
	if slices.ContainsFunc(findings, isError) {
		// Nothing will be written, so drop the findings that describe the written flags.
		result.Findings = slices.DeleteFunc(result.Findings, func(f input.Finding) bool {
			return isNote(f) || f.Code == translate.CodeUnstableOrder
		})
		findings = slices.DeleteFunc(findings, func(f input.Finding) bool { return !isError(f) })
	} else if r.edited != nil {
		result.Findings = withoutCarried(result.Findings, r.edited)
	}
	for _, f := range findings {
		if !slices.Contains(result.Findings, f) {
			result.Findings = append(result.Findings, f)
		}
	}
	return result, err
}

func isError(f input.Finding) bool { return f.Severity == translate.Error }
func isNote(f input.Finding) bool  { return f.Severity == translate.Note }

// plan expands a cluster's resources, and finds the layer that each would be edited in.
func (r *run) plan(set *input.Set) *input.Result {
	objects := make([]manifest.Object, len(set.Resources))
	for i := range objects {
		objects[i] = set.Object(translate.SubjectResource, i)
	}
	expansions, findings := expandCluster(set.Input, objects, r.Ordered)
	var refusals []input.Finding
	for i, x := range expansions {
		j := r.newJob(set, i)
		j.expansion, r.jobs[set] = x, append(r.jobs[set], j)
		if r.Only != nil && !r.Only(set, i) {
			continue
		}
		if !x.skipped() {
			j.changes = changes(j.before, x.node)
		}
		j.chooseHome(false)
		switch warning, isUncarried := j.uncarried(); {
		case isUncarried:
			x.findings, j.changes, refusals = nil, nil, append(refusals, warning)
		case j.home < 0:
			// No layer can be edited, so the findings about the expanded form do not apply.
			needsEdit := x.skipped() || len(j.changes) > 0
			x.findings = nil
			if needsEdit && j.built.Command == nil {
				refusals = append(refusals, j.explainLocked())
			}
			j.changes = nil
		case len(j.changes) > 0:
			r.edits = append(r.edits, j)
		}
		ref := planner.Ref{Subject: translate.SubjectResource, Index: i}
		for _, f := range x.findings {
			findings = append(findings, planner.Finding{Finding: f, Object: ref})
		}
	}
	result := set.Place(planner.Result{Findings: findings})
	result.Findings = append(result.Findings, refusals...)
	return result
}

// explainLocked says why a resource with no editable layer is not expanded. Only a file signed by SOPS is an
// error. In the other cases, the final check decides whether the resource works as it is.
func (j *job) explainLocked() input.Finding {
	first := j.layers[0]
	l, c, at := first, change{path: []string{"spec"}}, first.Position()
	if last, field, ok := lastLocked(j.layers, j.changes); ok {
		l, c, at = last, field, last.position(field)
	}
	severity, message := translate.Warning, l.whyLocked()
	switch {
	case first.lock == input.Signed:
		severity = translate.Error
	case first.lock == input.Derived && !isEntry(first.Document):
		message = chartMessage
	}
	return j.finding(severity, translate.CodeNotExpanded, at, c, message)
}

// edit makes the edits, verifies them, and returns the findings.
func (r *run) edit(ctx context.Context) ([]input.Finding, error) {
	edited, failures, err := r.try(ctx)
	if err == nil && r.moveToOverlays(failures) {
		edited, failures, err = r.try(ctx)
	}
	if err != nil {
		return nil, err
	}
	var findings []input.Finding
	for _, f := range failures {
		findings = append(findings, r.explain(f))
	}
	if len(findings) > 0 {
		return findings, nil
	}
	for _, j := range r.edits {
		findings = append(findings, j.review()...)
	}
	findings = append(findings, r.verifyBuilds(r.stored, edited)...)
	if !r.Write || slices.ContainsFunc(findings, isError) {
		return findings, nil
	}
	findings = append(findings, checkWithoutManager(edited)...)
	if len(r.edits) == 0 || r.workspace.HoldsRoot() || slices.ContainsFunc(findings, isError) {
		return findings, nil
	}
	others, err := r.verifyRoot(ctx)
	return append(findings, others...), err
}

// try makes each edit in its home layer, and builds the result.
func (r *run) try(ctx context.Context) (*input.Repository, []*job, error) {
	if len(r.edits) == 0 {
		return r.stored, nil, nil
	}
	if err := r.workspace.Replace(draft(r.edits)); err != nil {
		return nil, nil, err
	}
	edited, err := r.workspace.Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	r.edited = edited
	return edited, r.compare(edited), nil
}

// moveToOverlays handles clusters that share a base but need different flags. It moves each edit that affects a
// failed resource to the last patch of the edit's own resource, and reports whether any edit moved.
func (r *run) moveToOverlays(failures []*job) (moved bool) {
	for _, j := range r.edits {
		home := j.homeLayer().object
		if slices.ContainsFunc(failures, func(f *job) bool { return f.uses(home) }) {
			j.chooseHome(true)
			moved = moved || j.homeLayer().object != home
		}
	}
	return moved
}
