// Package translate knows the flags of each Cluster API provider release, and maps generic settings onto them.
//
// A [Registry] holds the releases: the embedded catalog from [Builtin], and the flag sets added by [Registry.With].
// [Registry.Translate] returns a [Plan] for one manager: its arguments, the source of each value, and the findings.
// It has four steps. Each is a function in the file of the same name, and returns its own findings:
//
//   - read returns the parts of the tuning that are well-formed and permitted;
//   - override maps generic flags, the tuning and the defaults onto the release's flags, and returns a configuration;
//   - check reports what would stop the manager from starting, and reverts the tuning's settings that break a rule;
//   - advise warns about settings that work, but may not do what the user intends.
//
// The package takes values and returns values. It has no client, clock or logger, never modifies its input, and is
// safe for concurrent use.
package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/cmdline"
)

// Translate computes one manager's arguments and reports what is wrong with its settings. Translating the result
// again changes nothing.
func (r *Registry) Translate(req Request) Plan {
	found := r.resolve(&req)
	if req.Alone && found.version == "" && len(r.Versions(r.canonical(req.Manager.Provider))) > 0 {
		return r.translateUnpinned(&req)
	}
	plan, _ := translate(r.newProgram(&req, found))
	return plan
}

// translate runs the four steps. It also returns the final configuration, which is nil for an unknown release.
func translate(p program) (Plan, *config) {
	var out report
	p.resolution = downgradeIfUnreadable(&p, downgradeIfForked(p.resolution, p.Source), &out)
	plan := Plan{Provider: p.provider, Version: p.version, Confidence: p.confidence}

	tuning, invalid := read(&p)
	out.merge(invalid)

	var c *config
	if p.release == nil {
		plan.Command, plan.Args = slices.Clone(p.container().Command), slices.Clone(p.container().Args)
	} else {
		overridden, unmapped := override(p, tuning)
		checked, problems := check(overridden)
		c, plan.Release, plan.Settings = checked, p.release.Version, checked.settings()
		out.merge(unmapped, problems, advise(c, plan.Settings))
		plan.Command, plan.Args = c.write()
	}

	plan.Findings = out.findings()
	if p.uncertainty.cause != "" {
		plan.Findings = slices.Insert(plan.Findings, 0, uncertaintyFinding(&p, len(plan.Settings) > 0))
	}
	return plan, c
}

// downgradeIfUnreadable treats the release as unknown when the container's flags cannot be parsed.
func downgradeIfUnreadable(p *program, found resolution, out *report) resolution {
	unknown := resolution{version: found.version, confidence: Unknown}
	switch container := p.container(); {
	case cmdline.IsShell(container.Command, container.Args):
		unknown.uncertainty = uncertainty{cause: "the container runs a shell", fix: "run the manager directly"}
	case isOversized(container):
		at := origin{subject: SubjectDeployment, field: p.containerField + ".args"}
		if p.Alone {
			at = origin{subject: SubjectResource, field: "spec"}
		}
		out.add(Error, CodeInvalidValue, at, fmt.Sprintf(
			"the arguments exceed the limit of %d, list items included, or of %d KiB; remove some",
			maxArguments, maxArgumentBytes>>10))
	default:
		return found
	}
	return unknown
}

// These limits bound the work for one container.
const (
	maxArguments     = 4096
	maxArgumentBytes = 2 << 20
)

func isOversized(c Container) bool {
	count, size := 0, 0
	for _, token := range c.tokens() {
		count, size = count+1+strings.Count(token, ","), size+len(token)
	}
	return count > maxArguments || size > maxArgumentBytes
}

// uncertaintyFinding says why the release is not verified. It is a warning only if the user configured something.
func uncertaintyFinding(p *program, hasSettings bool) Finding {
	severity := Note
	if hasSettings || p.Tuning != nil || mentions(p.container(), genericWorkersFlag) || !p.Origins.isEmpty() {
		severity = Warning
	}
	at := origin{subject: SubjectDeployment, field: p.containerField + ".image"}
	code, effect := CodeUnknownRelease, "nothing is checked or changed"
	switch {
	case p.Alone && p.Tuning != nil:
		at = inTuning("spec")
	case p.Alone:
		// The resource's Deployment may still be recognized by its image, and be changed.
		at, effect = origin{subject: SubjectResource, field: "spec"}, "this resource is not checked"
	}
	if p.confidence != Unknown {
		code, effect = CodeAssumedRelease, "unknown names only warn"
	}
	why := p.uncertainty
	return at.finding(severity, code, hint{message: why.cause + ", so " + effect + "; " + why.fix, detail: why.detail})
}

// translateUnpinned plans a resource that names no version for the newest release.
// It marks the errors that some other release would not give.
func (r *Registry) translateUnpinned(req *Request) Plan {
	provider := r.canonical(req.Manager.Provider)
	versions := r.Versions(provider)
	newest := r.exact(provider, versions[len(versions)-1], true)
	found := exactly(newest)
	found.uncertainty = uncertainty{}
	plan, _ := translate(r.newProgram(req, found))
	plan.Version, plan.Confidence = "", Assumed

	// everywhere holds the fields that every release checked so far rejects.
	everywhere := rejectedFields(plan.Findings)
	releases := slices.Clone(r.catalog.entry(provider).releases)
	for _, set := range r.byProvider[provider] {
		releases = append(releases, set.release)
	}
	for _, release := range slices.Backward(releases) {
		if len(everywhere) == 0 || isOversized(req.container()) {
			break
		}
		p := r.newProgram(req, exactly(release()))
		p.terse = true
		other, _ := translate(p)
		rejected := rejectedFields(other.Findings)
		maps.DeleteFunc(everywhere, func(at origin, _ bool) bool { return !rejected[at] })
	}
	for i, f := range plan.Findings {
		at := origin{subject: f.Subject, field: f.Field}
		plan.Findings[i].DependsOnRelease = f.Severity == Error && f.Relaxable() && !everywhere[at]
	}
	return plan
}

func rejectedFields(findings Findings) map[origin]bool {
	fields := map[origin]bool{}
	for _, f := range findings {
		if f.Severity == Error {
			fields[origin{subject: f.Subject, field: f.Field}] = true
		}
	}
	return fields
}
