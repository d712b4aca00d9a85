// Package expand rewrites operator resources so that a stock operator makes
// working arguments of them, with nothing of capiflags in the cluster.
package expand

import (
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Options say how to expand.
type Options struct {
	planner.Policy

	// Ordered writes flags as a patch, whose order is fixed, and not as a map.
	Ordered bool
}

// Run replaces the operator resources of some files with their expanded form,
// and returns what there is to say. The files are only fit to be written if
// no finding is an error.
func Run(registry *providerflags.Registry, files []*yamledit.File, options Options) *input.Result {
	set := input.Gather(registry, files, options.Policy)
	options.Operator = cmp.Or(options.Operator, set.Operator)
	// A resource is written for its own version, whatever components lie beside it.
	for i := range set.Deployments {
		set.Deployments[i].Manifest = nil
	}
	registries := planner.NewRegistries(registry, set.FlagSets)
	layouts := managerLayouts(planner.Plan(planner.Input{Registry: registry, Deployments: set.Deployments, FlagSets: set.FlagSets}))
	expansions := make([]*expansion, len(set.Resources))
	for i, r := range set.Resources {
		object := set.Object(providerflags.SubjectResource, i)
		x := &expansion{Options: options, registry: registries.In(r.Namespace), kind: r.Kind, node: object.Node, secret: r.Secret, layouts: layouts}
		if expansions[i] = x; r.InValues {
			x.skipped = true
			x.report(providerflags.Warning, providerflags.CodeIgnoredField, "spec",
				"expand does not rewrite a chart's values; expand what `helm template` prints, and copy its deployment block here")
			continue
		}
		x.undoEarlierRun(len(set.Defaults) > 0)
	}

	// Each resource is judged as it was written, then rewritten, and then
	// judged again as a stock operator would run it.
	original := judge(set, expansions, (*expansion).noteOriginal)
	for i := range original.Targets {
		if t := &original.Targets[i]; t.Object.Subject == providerflags.SubjectResource && !expansions[t.Resource].skipped {
			expansions[t.Resource].writeDefaults(t)
		}
	}
	for _, x := range expansions {
		x.rewrite()
	}
	set.Policy.StockOperator = providerflags.Warning
	judge(set, expansions, (*expansion).noteRewritten)

	result := planner.Result{Findings: slices.DeleteFunc(original.Findings, func(f planner.Finding) bool {
		return f.Object.Subject != providerflags.SubjectDefaults
	})}
	for i, x := range expansions {
		if !x.skipped {
			set.Object(providerflags.SubjectResource, i).Replace(x.node)
		}
		if x.wrote && !x.skipped {
			x.report(providerflags.Note, providerflags.CodeTranslated, "spec.version",
				"the flags are written for this release; when you upgrade, change the version and run `capiflags expand` again")
		}
		for _, f := range x.findings {
			result.Findings = append(result.Findings, planner.Finding{Finding: f, Object: planner.Ref{Subject: providerflags.SubjectResource, Index: i}})
		}
	}
	return set.Place(result)
}

// judge plans the resources as they stand, and hands each its findings.
func judge(set *input.Set, expansions []*expansion, note func(*expansion, providerflags.Finding)) planner.Result {
	for i, x := range expansions {
		if !x.skipped {
			set.Resources[i].Resource = x.resource()
		}
	}
	result := planner.Plan(set.Input)
	for _, f := range result.Findings {
		if f.Object.Subject == providerflags.SubjectResource && !expansions[f.Object.Index].skipped {
			note(expansions[f.Object.Index], f.Finding)
		}
	}
	for _, x := range expansions {
		x.skipped = x.skipped || x.findings.Rejected()
	}
	return result
}

// expansion is the work on one resource.
type expansion struct {
	Options
	registry *providerflags.Registry
	layouts  map[string]layout
	kind     string
	secret   *operator.Secret
	// node is the resource so far.
	node     *yaml.Node
	findings providerflags.Findings
	// skipped says that the resource is left as it is, and wrote that some flag
	// was written for this very release.
	skipped, wrote bool
}

func (x *expansion) resource() *operator.Resource {
	r := operator.Read(x.kind, x.node)
	r.Secret = x.secret
	return r
}

func (x *expansion) report(severity providerflags.Severity, code providerflags.Code, field, message string) {
	x.findings = append(x.findings, providerflags.Finding{
		Severity: severity, Code: code, Subject: providerflags.SubjectResource, Field: field, Message: message,
	})
}

// noteOriginal keeps the findings that rewriting will not fix.
func (x *expansion) noteOriginal(f providerflags.Finding) {
	if f.Code != providerflags.CodeTranslated && f.Code != providerflags.CodeUnstableOrder && f.Code != providerflags.CodeNoDeployment && !planner.IsForced(f) {
		x.findings = append(x.findings, f)
	}
}

// noteRewritten keeps the findings that say that rewriting fell short.
func (x *expansion) noteRewritten(f providerflags.Finding) {
	switch {
	case planner.IsForced(f):
		x.report(providerflags.Error, f.Code, f.Field, f.Message)
	case planner.NeedsTranslation(f):
		x.report(providerflags.Error, f.Code, f.Field, "the release lacks this flag, and expand rewrites no patch or command; write the provider's own flags there")
	case f.Severity == providerflags.Error:
		x.findings = append(x.findings, f)
	case f.Code == providerflags.CodeUnstableOrder:
		x.report(providerflags.Warning, f.Code, "spec", f.Message)
	}
}
