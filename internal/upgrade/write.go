package upgrade

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/internal/diff"
	"github.com/capiflags/capiflags/internal/expand"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Edit returns the files as the first step leaves them. It builds the result, and returns no file if the plan is
// rejected, or if the result differs from the step. It then adds the reasons to the plan's findings.
func (p *Plan) Edit(ctx context.Context) ([]yamledit.Content, error) {
	steps := slices.DeleteFunc(slices.Clone(p.Steps), func(s *Step) bool { return s.Number > 1 })
	if p.Rejected() || len(steps) == 0 {
		return nil, nil
	}
	contents, err := editFiles(steps)
	if err != nil {
		return nil, err
	}
	if len(contents) == 0 {
		p.Findings = append(p.Findings, steps[0].Changes[0].Of.finding(translate.Error, translate.CodeByHand,
			"no version of step 1 can be edited; make the changes by hand"))
		return nil, nil
	}
	if err := p.expand(ctx, steps, contents); err != nil || p.Rejected() {
		return nil, err
	}
	if err := p.verify(ctx, steps, contents); err != nil || p.Rejected() {
		return nil, err
	}
	var edited []yamledit.Content
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		edited = append(edited, yamledit.Content{Name: p.files.byPath[path].name, Data: contents[path]})
	}
	return edited, nil
}

// editFiles returns the new contents of the files, by real path.
func editFiles(steps []*Step) (_ map[string][]byte, err error) {
	byFile := map[*file][]edit{}
	for _, step := range steps {
		edits := slices.Clone(step.edits)
		for _, change := range step.Changes {
			if change.ByHand {
				continue
			}
			for _, at := range change.Of.spots {
				edits = append(edits, versionEdit(at, change.To))
			}
		}
		for _, e := range edits {
			byFile[e.file] = append(byFile[e.file], e)
		}
	}
	contents := map[string][]byte{}
	for f, edits := range byFile {
		if contents[f.path], err = f.apply(edits); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// expand adds to the contents what expand writes for the resources that need it.
func (p *Plan) expand(ctx context.Context, steps []*Step, contents map[string][]byte) error {
	if !slices.ContainsFunc(steps, func(s *Step) bool { return len(s.expands) > 0 }) {
		return nil
	}
	workspace, err := p.workspace.With(contents)
	if err != nil {
		return err
	}
	result, err := expand.Run(ctx, workspace, expand.Options{Only: func(set *input.Set, resource int) bool {
		return slices.ContainsFunc(steps, func(s *Step) bool {
			return s.Cluster == set.Name && slices.Contains(s.expands, resource)
		})
	}})
	if err != nil {
		return err
	}
	for _, f := range result.Findings {
		if f.Severity == translate.Error || f.Code == translate.CodeNotExpanded {
			p.Findings = append(p.Findings, Finding{Finding: f})
		}
	}
	for _, f := range workspace.Edited() {
		if contents[p.files.open(f.Name).path], err = f.Bytes(); err != nil {
			return err
		}
	}
	return nil
}

// verify builds the edited files, and reports any version that is not as planned and any new error.
func (p *Plan) verify(ctx context.Context, steps []*Step, contents map[string][]byte) error {
	workspace, err := p.workspace.With(contents)
	if err != nil {
		return err
	}
	edited, err := workspace.Load(ctx)
	if err != nil {
		return err
	}
	// An operator that stays behind causes the new errors, while new errors can cause any other wrong version.
	wrong := p.compareVersions(steps, edited)
	if !slices.ContainsFunc(wrong, func(f Finding) bool { return f.Provider == manifest.OperatorName }) {
		p.addNewErrors(steps, diff.Compare(p.repository, edited))
	}
	if !p.Rejected() {
		p.Findings = append(p.Findings, wrong...)
	}
	if p.Rejected() || p.workspace.HoldsRoot() {
		return nil
	}
	// Builds outside the named paths may use the edited files.
	stored, edited, err := p.workspace.LoadRootWith(ctx, contents)
	if err == nil {
		p.addNewErrors(steps, diff.Compare(stored, edited))
	}
	return err
}

// addNewErrors adds the errors that the edits introduce.
func (p *Plan) addNewErrors(steps []*Step, changes *diff.Report) {
	p.checkConversions(steps, changes)
	for _, f := range changes.Findings {
		if f.Finding = planner.AfterEdits(f.Finding); f.Severity == translate.Error {
			f.Message = "after the edits of step 1, " + f.Message
			p.Findings = append(p.Findings, Finding{Finding: f})
		}
	}
}

// compareVersions returns an error for each provider that the edited files build at another version than planned. It
// does not compare cluster by cluster, because new versions can change how the objects are split into clusters.
func (p *Plan) compareVersions(steps []*Step, edited *input.Repository) (wrong []Finding) {
	type installation struct{ provider, namespace string }
	built, planned := map[installation][]string{}, map[installation][]string{}
	for _, set := range edited.Clusters {
		versions := planner.Plan(set.Input).Versions
		for _, m := range versions.Members {
			at := installation{m.Provider, m.Object.Namespace}
			built[at] = append(built[at], m.Version)
		}
		op := installation{provider: manifest.OperatorName}
		built[op] = append(built[op], string(versions.Operator))
	}
	wanted := map[*Provider]string{}
	for _, i := range p.Providers {
		wanted[i] = i.Version
	}
	for _, step := range steps {
		for _, change := range step.Changes {
			if !change.ByHand {
				wanted[change.Of] = change.To
			}
		}
	}
	for i, version := range wanted {
		at := installation{i.Provider, i.Namespace}
		planned[at] = append(planned[at], version)
	}
	for _, i := range p.Providers {
		at := installation{i.Provider, i.Namespace}
		isLeftBehind := slices.Contains(built[at], i.Version) && !slices.Contains(planned[at], i.Version)
		if slices.Contains(built[at], wanted[i]) && !isLeftBehind {
			continue
		}
		fault := fmt.Sprintf("an edit here does not take %s to %s, as another part of its build decides",
			i.Provider, wanted[i])
		if wanted[i] == i.Version {
			fault = fmt.Sprintf("the edits would also change %s, which is not part of the step", i.Provider)
		}
		wrong = append(wrong, i.finding(translate.Error, translate.CodeByHand, "%s; take step 1 by hand", fault))
	}
	return wrong
}
