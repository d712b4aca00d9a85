// Package upgrade plans the upgrade of a repository's providers, and makes the edits of its first step.
//
//  1. Find where each version is written (pins.go, spots.go, files.go), and ask the planner for a route.
//  2. Judge each step on objects that are changed in memory, and decide how to carry the settings over (step.go,
//     settings.go, chart.go, judge.go).
//  3. Edit the text of the files (edit.go), and build everything again to verify the result (write.go).
package upgrade

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// Plan is the way from a repository's versions to the targets.
type Plan struct {
	// Providers are the installations of all clusters, and each operator that may have to move.
	Providers []*Provider `json:"providers"`
	// Steps are sorted by cluster, and then by number.
	Steps []*Step `json:"steps"`
	// Findings are those that belong to no step.
	Findings []Finding `json:"findings"`

	workspace  *input.Workspace
	repository *input.Repository
	files      *files
	clusters   []*cluster
}

// Provider is one installation, at its present version.
type Provider struct {
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace,omitempty"`
	Provider  string `json:"provider"`
	Version   string `json:"version,omitempty"`
	// File and Line say where the version is written. They are empty for an operator that is not in the files.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// LeftAlone says why no step may move the provider.
	LeftAlone string `json:"leftAlone,omitempty"`
	// VersionUnknown says that Version is empty although the provider may be pinned.
	VersionUnknown bool `json:"-"`

	pin
}

// Step is what one cluster rolls out at once. Clusters that share files must take the steps of one number together.
type Step struct {
	Cluster  string    `json:"cluster"`
	Number   int       `json:"number"`
	Changes  []Change  `json:"changes"`
	Findings []Finding `json:"findings"`

	// edits carry the settings over, and expands selects the resources to expand afterwards.
	edits   []edit
	expands []int
}

// Change moves one version. File and Line say where it is written.
type Change struct {
	Provider  string `json:"provider"`
	Namespace string `json:"namespace,omitempty"`
	From      string `json:"from"`
	To        string `json:"to"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	// ByHand says that the version cannot be edited. A finding gives the reason.
	ByHand bool `json:"byHand,omitempty"`

	// Of is the entry of [Plan.Providers] that moves.
	Of *Provider `json:"-"`
}

// Finding is a finding, and the provider that it is about, if any.
type Finding struct {
	input.Finding

	Provider string `json:"provider,omitempty"`
}

func isError(f Finding) bool { return f.Severity == translate.Error }

// Rejected reports whether the plan or any of its steps has an error.
func (p *Plan) Rejected() bool {
	return slices.ContainsFunc(p.Findings, isError) ||
		slices.ContainsFunc(p.Steps, func(s *Step) bool { return slices.ContainsFunc(s.Findings, isError) })
}

// New plans the upgrade of a repository that was loaded from a workspace. The targets map providers to versions. The
// error says that a target makes no sense for this repository.
func New(
	workspace *input.Workspace, repository *input.Repository, registry *translate.Registry, targets map[string]string,
) (*Plan, error) {
	p := &Plan{
		Providers: []*Provider{}, Steps: []*Step{}, Findings: []Finding{},
		workspace: workspace, repository: repository, files: newFiles(workspace, repository),
	}
	var start []planner.Versions
	for i, set := range repository.Clusters {
		c := newCluster(i, set, p.files)
		p.clusters, start = append(p.clusters, c), append(start, c.plan.Versions)
		p.Providers = append(p.Providers, c.providers...)
	}
	// A source that cannot be read may hold a provider that the plan should consider.
	for _, f := range repository.Findings {
		if f.Incomplete && !repository.Mark(f).Accepted {
			p.Findings = append(p.Findings, Finding{Finding: f})
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(targets)) {
		if err := p.checkTarget(registry, provider, targets[provider]); err != nil {
			return nil, fmt.Errorf("--to %s=%s: %w", provider, targets[provider], err)
		}
	}
	route := planner.FindRoute(registry, start, p.pins(), targets)
	for _, stop := range route.Stops {
		p.explainStop(stop)
	}
	if p.Rejected() {
		return p, nil
	}
	for i, c := range p.clusters {
		for n, versions := range route.Steps {
			if step := c.advance(n+1, versions[i]); step != nil {
				p.Steps = append(p.Steps, step)
			}
		}
	}
	return p, nil
}

// checkTarget refuses a target that is unknown or absent, and reports one that no installation can move to.
func (p *Plan) checkTarget(registry *translate.Registry, provider, target string) error {
	if versions := registry.Versions(provider); !slices.Contains(versions, target) {
		nearest, _ := slices.BinarySearchFunc(versions, target, semver.Compare)
		return fmt.Errorf("the release is unknown, so no step to it can be checked; "+
			"use %s, or add a ProviderFlagSet (`capiflags learn`)",
			cmp.Or(registry.Newest(provider, semver.MajorMinor(target)), versions[max(nearest-1, 0)]))
	}
	own := slices.DeleteFunc(slices.Clone(p.Providers), func(i *Provider) bool { return i.Provider != provider })
	if len(own) == 0 {
		return fmt.Errorf("the input does not install %s; name the files or folders that do", provider)
	}
	canMove := func(i *Provider) bool { return i.LeftAlone == "" && !planner.Precedes(target, i.Version) }
	// One cluster may be ahead of the others.
	severity := translate.Error
	if slices.ContainsFunc(own, canMove) {
		severity = translate.Note
	}
	for _, i := range own {
		switch {
		case canMove(i):
		case i.LeftAlone != "":
			p.Findings = append(p.Findings, i.finding(severity, translate.CodeOutOfReach,
				"%s cannot be taken to %s: %s", provider, target, i.LeftAlone))
		default:
			p.Findings = append(p.Findings, i.finding(severity, translate.CodeDowngrade,
				"%s is at %s, so %s would be a downgrade, which upgrade does not plan; the nearest target is %[2]s",
				provider, i.Version, target))
		}
	}
	return nil
}

// explainStop reports a provider that stays below its target, or below its newest release.
func (p *Plan) explainStop(stop planner.Stop) {
	i := p.clusters[stop.Cluster].providers[stop.Member]
	cause := stop.Cause.Message
	switch {
	case i.limit != "" && !planner.Precedes(stop.Reached, i.limit):
		cause = "Turtles allows no more than " + i.limit + "; upgrade Turtles, or raise the pin in a ClusterctlConfig"
	case cause == "" && !stop.IsDeadEnd:
		return // The provider that it waits for has its own finding.
	case cause == "":
		cause = "it cannot pass " + catalog.CoreProvider + ", or a provider whose version is written in the same place"
	}
	switch {
	case !stop.IsDeadEnd:
		p.Findings = append(p.Findings, i.finding(translate.Note, translate.CodeOutOfReach,
			"%s stops at %s, below its newest release %s: %s", i.Provider, stop.Reached, stop.Wanted, cause))
	case stop.Reached == i.Version:
		p.Findings = append(p.Findings, i.finding(translate.Error, translate.CodeOutOfReach,
			"%s has no way to %s, and no target above %s works: %s", i.Provider, stop.Wanted, i.Version, cause))
	default:
		p.Findings = append(p.Findings, i.finding(translate.Error, translate.CodeOutOfReach,
			"%s has no way to %s, and the nearest target that works is %s: %s",
			i.Provider, stop.Wanted, stop.Reached, cause))
	}
}

// finding returns a finding at the place of the provider's version.
func (i *Provider) finding(severity translate.Severity, code translate.Code, format string, values ...any) Finding {
	f := translate.Finding{
		Severity: severity, Code: code, Subject: i.subject, Message: fmt.Sprintf(format, values...),
	}
	return Finding{input.Finding{Finding: f, Place: i.place, Cluster: i.Cluster}, i.Provider}
}
