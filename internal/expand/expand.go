// Package expand rewrites operator resources so that a stock operator makes
// working arguments of them, with nothing of capiflags in the cluster.
package expand

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/evaluate"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Options say how to expand.
type Options struct {
	providerflags.Options

	// Ordered writes flags as a patch, whose order is fixed, and not as a map.
	Ordered bool
}

// Run replaces the operator resources of some files with their expanded form,
// and returns what there is to say. The files are only fit to be written if
// no finding is an error.
func Run(registry *providerflags.Registry, files []*yamledit.File, options Options) *evaluate.Result {
	registries := evaluate.Registries(registry, files)
	layouts := managerLayouts(registries, files)
	result := &evaluate.Result{}
	for _, file := range files {
		for _, object := range file.Objects {
			if object.Kind == "" && len(operator.ReadValues(object.Node)) > 0 {
				result.Findings = append(result.Findings, evaluate.Finding{Place: evaluate.Place{Position: object.Position(nil)}, Finding: providerflags.Finding{
					Severity: providerflags.Warning, Code: providerflags.CodeIgnoredField, Subject: providerflags.SubjectResource,
					Message: "expand does not rewrite a chart's values; expand what `helm template` prints, and copy its deployment block here",
				}})
			}
			if !operator.Handles(object.APIVersion, object.Kind) {
				continue
			}
			namespace := yamledit.Text(object.Node, "metadata", "namespace")
			x := expansion{Options: options, registry: registries(namespace), kind: object.Kind, node: object.Node, layouts: layouts}
			x.run()
			if !x.findings.Rejected() {
				object.Replace(x.node)
			}
			ref := evaluate.Ref{Kind: object.Kind, Namespace: namespace, Name: yamledit.Text(object.Node, "metadata", "name")}
			result.Examined = append(result.Examined, evaluate.Place{Position: object.Position(object.Node), Object: ref})
			for _, f := range x.findings {
				place := evaluate.Place{Position: object.Position(yamledit.Locate(object.Node, f.Field)), Object: ref}
				result.Findings = append(result.Findings, evaluate.Finding{Finding: f, Place: place})
			}
		}
	}
	return result
}

// expansion is the work on one resource.
type expansion struct {
	Options
	registry *providerflags.Registry
	layouts  map[string]layout
	kind     string
	// node is the resource so far.
	node     *yaml.Node
	findings providerflags.Findings
	// wrote says that some flag was written for this very release.
	wrote bool
}

func (x *expansion) resource() *operator.Resource { return operator.Read(x.kind, x.node) }

func (x *expansion) report(severity providerflags.Severity, code providerflags.Code, field, message string) {
	x.findings = append(x.findings, providerflags.Finding{
		Severity: severity, Code: code, Subject: providerflags.SubjectResource, Field: field, Message: message,
	})
}

func needsUs(f providerflags.Finding) bool {
	return f.Code == providerflags.CodeTranslated || f.Code == providerflags.CodeDroppedFlag
}

func (x *expansion) run() {
	x.restore()
	before := x.resource().Check(x.registry, x.Options.Options)
	x.findings = slices.DeleteFunc(slices.Clone(before), func(f providerflags.Finding) bool {
		return f.Code == providerflags.CodeTranslated || f.Code == providerflags.CodeUnstableOrder
	})
	if x.findings.Rejected() {
		return
	}
	for i := range x.resource().StandIns(x.registry) {
		if err := x.expandManager(i); err != nil {
			code := providerflags.CodeInvalidPatch
			if errors.Is(err, errUnpinned) {
				code = providerflags.CodeUnpinnedVersion
			}
			x.report(providerflags.Error, code, "spec.version", err.Error())
			return
		}
	}
	for _, f := range x.resource().Check(x.registry, x.Options.Options) {
		switch {
		case needsUs(f):
			x.report(providerflags.Error, f.Code, f.Field, f.Message+"; expand rewrites no patch or command, so write the provider's own flags there")
		case f.Severity == providerflags.Error:
			x.findings = append(x.findings, f)
		case f.Code == providerflags.CodeUnstableOrder:
			x.report(providerflags.Warning, f.Code, "spec", f.Message)
		}
	}
	if x.wrote && !x.findings.Rejected() {
		x.report(providerflags.Note, providerflags.CodeTranslated, "spec.version",
			"the flags are written for this release; when you upgrade, change the version and run `capiflags expand` again")
	}
}

var errUnpinned = errors.New("the right flags depend on the release, so expand needs a pinned version that it knows; " +
	"set spec.version, such as v1.16.1, and for a release that the catalog lacks pass a ProviderFlagSet too")

// expandManager rewrites what the resource asks of its i-th stand-in.
func (x *expansion) expandManager(i int) error {
	resource := x.resource()
	d := resource.StandIns(x.registry)[i]
	if d.Manager < 0 {
		return nil
	}
	outcome := resource.Apply(x.registry, d)
	req := resource.Request(x.registry, d, outcome)
	req.Options = x.Options.Options
	plan := x.registry.Translate(req)
	release, _ := x.registry.Resolve(req)
	if release == nil {
		// Only what every provider takes alike can do without a version.
		if slices.ContainsFunc(outcome.Asks, func(ask operator.Ask) bool { return !ask.Unordered || x.Ordered }) || slices.ContainsFunc(plan.Findings, needsUs) {
			return errUnpinned
		}
		return nil
	}

	// On a guess, a setting is not taken out of someone's file.
	if plan.Confidence != providerflags.Verified && slices.ContainsFunc(plan.Findings, func(f providerflags.Finding) bool { return f.Code == providerflags.CodeDroppedFlag }) {
		return errUnpinned
	}

	moved := x.asksToMove(outcome.Asks, plan, release)
	if len(moved) == 0 {
		return nil
	}
	var flags []providerflags.Setting
	for _, s := range plan.Settings {
		if s.Gate == "" && slices.ContainsFunc(moved, func(ask operator.Ask) bool { return ask.Field == s.Source }) {
			flags = append(flags, s)
		}
	}
	base := []string{"spec"}
	if i > 0 {
		base = append(base, "additionalDeployments", d.Workload.Name)
	}
	container := d.Workload.Containers[d.Manager].Name
	// Writing first keeps a container's entry, and its comments, from going with its last old flag.
	for _, s := range flags {
		x.setArgument(base, container, "--"+s.Flag, s.Value)
	}
	for _, ask := range moved {
		if !slices.Contains(ask.Path, "containers") || !slices.ContainsFunc(flags, func(s providerflags.Setting) bool { return "--"+s.Flag == ask.Flag }) {
			x.remove(ask.Path)
		}
	}
	if i == 0 {
		x.pruneContainer(container)
		x.remember(resource.Spec.Version, moved, flags)
	}
	x.wrote = x.wrote || slices.ContainsFunc(plan.Findings, needsUs)
	if x.Ordered && i == 0 {
		return x.order(resource, release, container)
	}
	return nil
}

// asksToMove returns the asks that must give way to the provider's own flags.
func (x *expansion) asksToMove(asks []operator.Ask, plan providerflags.Plan, release *providerflags.Release) []operator.Ask {
	crashes := func(ask operator.Ask) bool {
		return slices.ContainsFunc(plan.Findings, func(f providerflags.Finding) bool { return needsUs(f) && f.Field == ask.Field })
	}
	// The operator sets the rest of leaderElection only along with leaderElect.
	elects := func(ask operator.Ask) bool { return slices.Contains(ask.Path, "leaderElection") }
	electionMoves := slices.ContainsFunc(asks, func(ask operator.Ask) bool { return elects(ask) && crashes(ask) })
	return slices.DeleteFunc(slices.Clone(asks), func(ask operator.Ask) bool {
		_, shipped := release.Shipped(strings.TrimPrefix(ask.Flag, "--"))
		moves := crashes(ask) || electionMoves && elects(ask) || x.Ordered && ask.Unordered && !shipped
		return !moves
	})
}

func (x *expansion) remove(path []string) {
	if i := slices.Index(path, "leaderElection"); i >= 0 {
		path = path[:i+1]
	}
	x.node = yamledit.Delete(x.node, path...)
}

// containerPath returns the path of a container's entry, or nil.
func (x *expansion) containerPath(base []string, container string) []string {
	path := slices.Concat(base, []string{"deployment", "containers"})
	for i, entry := range yamledit.Append(yamledit.Get(x.node, path...)).Content {
		if yamledit.Text(entry, "name") == container {
			return append(path, strconv.Itoa(i))
		}
	}
	return nil
}

func (x *expansion) setArgument(base []string, container, flag, value string) {
	if x.containerPath(base, container) == nil {
		path := slices.Concat(base, []string{"deployment", "containers"})
		entry := yamledit.Set(nil, yamledit.String(container), "name")
		x.node = yamledit.Set(x.node, yamledit.Append(yamledit.Get(x.node, path...), entry), path...)
	}
	x.node = yamledit.Set(x.node, yamledit.String(value), append(x.containerPath(base, container), "args", flag)...)
}

func (x *expansion) removeArgument(container, flag string) {
	if path := x.containerPath([]string{"spec"}, container); path != nil {
		x.node = yamledit.Delete(x.node, append(path, "args", flag)...)
		x.pruneContainer(container)
	}
}

// pruneContainer removes a container's entry that is left with only its name.
func (x *expansion) pruneContainer(container string) {
	if path := x.containerPath([]string{"spec"}, container); path != nil && len(yamledit.Get(x.node, path...).Content) == 2 {
		x.node = yamledit.Delete(x.node, path...)
	}
}
