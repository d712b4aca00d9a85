package providerflags

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/cmdline"
)

// Translate works out one manager's arguments and says what is wrong with its
// settings. Translating the result again changes nothing.
func (r *Registry) Translate(req Request) Plan {
	found := r.resolve(&req)
	if req.Alone && found.version == "" && len(r.Versions(r.canonical(req.Manager.Provider))) > 0 {
		return r.translateUnpinned(&req)
	}
	return r.newTranslation(&req, found).run()
}

// translation is what the steps of one translation share: the configuration
// that they build and judge, and the findings so far.
type translation struct {
	*config
	*findingList

	hints hints
}

func (r *Registry) newTranslation(req *Request, found resolution) translation {
	found = r.doubtSource(req, found)
	return translation{newConfig(r.newProgram(req, found)), &findingList{}, hints{release: found.release}}
}

func (t translation) run() Plan {
	container := t.container()
	plan := Plan{Provider: t.provider, Version: t.version}
	t.giveUpIfUnreadable(container)
	tuning := tuningReader{t}.read()
	if t.release == nil {
		plan.Command, plan.Args = slices.Clone(container.Command), slices.Clone(container.Args)
	} else {
		t.parse(container)
		genericMapper{t}.override(tuning)
		tuningMapper{t}.override(tuning)
		defaultsMapper{t}.override()
		checker{t}.check()
		plan.Release, plan.Settings = t.release.Version, t.settings()
		adviser{t}.advise(plan.Settings)
		plan.Command, plan.Args = t.write()
	}
	plan.Confidence, plan.Findings = t.confidence, t.findings()
	if t.doubt.cause != "" {
		plan.Findings = slices.Insert(plan.Findings, 0, t.doubtFinding(len(plan.Settings) > 0))
	}
	return plan
}

// giveUpIfUnreadable treats the release as unknown when its flags cannot be read.
func (t translation) giveUpIfUnreadable(container Container) {
	var why doubt
	switch {
	case cmdline.IsShell(container.Command, container.Args):
		why = doubt{cause: "the container runs a shell", fix: "run the manager directly"}
	case isOversized(container):
		at := origin{subject: SubjectDeployment, field: t.containerField() + ".args"}
		if t.Alone {
			at = origin{subject: SubjectResource, field: "spec"}
		}
		t.report(Error, CodeInvalidValue, at, fmt.Sprintf("the arguments pass the limit of %d, list items included, or of %d KiB; remove some",
			maxArguments, maxArgumentBytes>>10))
	default:
		return
	}
	t.resolution = resolution{version: t.version, confidence: Unknown, doubt: why}
}

func isOversized(c Container) bool {
	count, size := 0, 0
	for _, tokens := range [][]string{c.Command, c.Args} {
		for _, token := range tokens {
			if size += len(token); size > maxArgumentBytes {
				return true
			}
			count += 1 + strings.Count(token, ",")
		}
	}
	return count > maxArguments
}

// doubtFinding says why the release is not verified. That is a warning only
// when somebody asked for something.
func (t translation) doubtFinding(hasSettings bool) Finding {
	severity := Note
	if hasSettings || t.Tuning != nil || mentions(t.container(), genericWorkersFlag) || len(t.Origins.Args)+len(t.Origins.Gates) > 0 {
		severity = Warning
	}
	at, effect := origin{subject: SubjectDeployment, field: t.containerField() + ".image"}, "nothing is checked or changed"
	switch {
	case t.Alone && t.Tuning != nil:
		at = inTuning("spec")
	case t.Alone:
		// Its Deployment may yet be recognised by its image, and be changed.
		at, effect = origin{subject: SubjectResource, field: "spec"}, "this resource is not checked"
	}
	code := CodeUnknownRelease
	if t.confidence != Unknown {
		code, effect = CodeAssumedRelease, "unknown names only warn"
	}
	return at.finding(severity, code, hint{message: t.doubt.cause + ", so " + effect + "; " + t.doubt.fix, detail: t.doubt.detail})
}
