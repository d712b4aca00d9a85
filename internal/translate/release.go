package translate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// Release describes the flags and gates of one provider at one version. It is shared, so do not modify it.
type Release struct {
	Provider string
	Version  string
	// Commit is the commit whose source was read. It is empty for a flag set.
	Commit   string
	Evidence catalog.Evidence
	// Partial says that the lists of flags and gates may have gaps.
	Partial bool

	entry *entry
	// basis is the version that selects the curated facts and the history.
	basis       string
	parser      v1alpha1.Parser
	underscores bool
	flags       map[string]*flag
	gates       map[string]v1alpha1.FeatureGate
	// unreadGates are the gates that the program never reads.
	unreadGates []string

	// The rest is derived by finish.
	names      []string
	shorthands map[string]*flag
	roles      map[v1alpha1.Role][]*flag
	rules      []catalog.Rule
	// manifest is nil if the catalog has none. shipped and shippedGates are the values that it gives the manager.
	manifest     *catalog.Manifest
	shipped      map[string]string
	shippedGates map[string]bool
}

func (e *entry) newRelease(provider string, source catalog.Release) *Release {
	r := &Release{
		Provider: provider, Version: source.Version, Commit: source.Commit,
		Evidence: source.Evidence, Partial: source.Evidence == catalog.EvidencePartial,
		entry: e, basis: source.Version, parser: source.Parser, underscores: source.Underscores,
		flags: make(map[string]*flag, len(source.Flags)),
		gates: make(map[string]v1alpha1.FeatureGate, len(source.Gates)),
	}
	for name, f := range source.Flags {
		r.flags[name] = e.describe(flagOf(name, f), source.Version, true)
	}
	for name, g := range source.Gates {
		r.gates[name] = v1alpha1.FeatureGate{Name: name, Default: g.Default, Locked: g.Locked, Stage: g.Stage}
		if g.Unread {
			r.unreadGates = append(r.unreadGates, name)
		}
	}
	return r.finish()
}

func flagOf(name string, f catalog.Flag) v1alpha1.Flag {
	return v1alpha1.Flag{Name: name, Shorthand: f.Shorthand, Type: f.Type, Default: f.Default, Deprecated: f.Deprecated}
}

func (r *Release) finish() *Release {
	r.names = sortedKeys(r.flags)
	slices.Sort(r.unreadGates)
	r.shorthands = map[string]*flag{}
	r.roles = map[v1alpha1.Role][]*flag{}
	for _, name := range r.names {
		f := r.flags[name]
		if f.Shorthand != "" {
			r.shorthands[f.Shorthand] = f
		}
		r.roles[f.Role] = append(r.roles[f.Role], f)
	}
	for _, rule := range r.entry.rules {
		_, hasGate := r.gates[rule.Gate]
		if (hasGate || r.flags[rule.Flag] != nil) && rule.Versions.Contains(r.basis) {
			r.rules = append(r.rules, rule)
		}
	}
	r.readManifest()
	return r
}

// String returns the provider and the version.
func (r *Release) String() string { return r.Provider + " " + r.Version }

// FlagSet returns the release as a self-contained flag set.
func (r *Release) FlagSet() v1alpha1.ProviderFlagSetSpec {
	spec := v1alpha1.ProviderFlagSetSpec{
		Provider: r.Provider, Version: r.Version, Partial: r.Partial,
		Parser: r.parser, Underscores: r.underscores,
	}
	for _, name := range r.names {
		spec.Flags = append(spec.Flags, *r.flags[name].DeepCopy())
	}
	for _, name := range sortedKeys(r.gates) {
		spec.FeatureGates = append(spec.FeatureGates, r.gates[name])
	}
	return spec
}

// IgnoresGate reports whether the release accepts a gate but never reads it, as when a provider registers all of
// Cluster API's gates and uses only a few. It returns false if the source code is ambiguous.
func (r *Release) IgnoresGate(name string) bool { return slices.Contains(r.unreadGates, name) }

// lookup finds a flag as the release's parser would.
func (r *Release) lookup(name string) *flag {
	if f, ok := r.flags[name]; ok || !r.underscores {
		return f
	}
	return r.flags[strings.ReplaceAll(name, "_", "-")]
}

// withRole returns the effective flags that have one of the roles, sorted by role and then by name.
func (r *Release) withRole(roles ...v1alpha1.Role) (flags []*flag) {
	for _, role := range roles {
		flags = append(flags, r.roles[role]...)
	}
	return slices.DeleteFunc(flags, func(f *flag) bool { return f.Ineffective })
}

// gatesFlag returns the flag that sets feature gates, or nil.
func (r *Release) gatesFlag() *flag {
	if flags := r.roles[v1alpha1.RoleFeatureGates]; len(flags) > 0 {
		return flags[0]
	}
	return nil
}

// gatesAreStrict reports whether an invalid gate stops the program. A program that takes its gates as a plain string
// has its own parser, which only logs the error.
func (r *Release) gatesAreStrict() bool {
	return r.gatesFlag().Type != v1alpha1.TypeString || len(r.gates) > 0 && r.Evidence == catalog.EvidenceFlagSet
}

// workersFor returns the flag that sets the worker count for a Kind, a Kind.group or a flag's stem, or nil.
func (r *Release) workersFor(key string) *flag {
	workers := slices.Concat(r.roles[v1alpha1.RoleReconciler], r.roles[v1alpha1.RoleClusterCache])
	kind, _, _ := strings.Cut(key, ".")
	for _, matches := range []func(*flag) bool{
		func(f *flag) bool { return sameWord(stem(f.Name), key) || sameWord(f.Name, key) },
		func(f *flag) bool { return sameWord(stem(f.Name), kind) },
		func(f *flag) bool {
			return slices.ContainsFunc(f.Kinds, func(k string) bool { return strings.EqualFold(k, kind) })
		},
	} {
		if i := slices.IndexFunc(workers, matches); i >= 0 {
			return workers[i]
		}
	}
	return nil
}

const concurrencySuffix = "-concurrency"

func stem(name string) string { return strings.TrimSuffix(name, concurrencySuffix) }

// sameWord compares without regard to letter case or hyphens.
func sameWord(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, "-", ""), strings.ReplaceAll(b, "-", ""))
}

// Manifest is the manager's Deployment as a release's components ship it.
type Manifest struct {
	// Namespace is the default namespace, which the installer may override.
	Namespace string
	// Manager can be used in a [Request] with [Options.Placeholders]. Its arguments keep their ${VAR:=default}, and its
	// image is tagged with the release's version. The image's repository comes from the provider's source tree, so it
	// may be a staging repository.
	Manager Manager
}

// Manifest returns a copy of the release's own manifest, or nil if the catalog has none. For a flag set, it returns the
// manifest of the nearest catalog release at or below its version.
func (r *Release) Manifest() *Manifest {
	shipped := r.manifest
	if shipped == nil {
		return nil
	}
	workload := Workload{Name: shipped.Deployment, Label: r.Provider, Replicas: shipped.Replicas}
	for _, c := range shipped.Containers {
		workload.Containers = append(workload.Containers, Container{
			Name: c.Name, Image: c.Image, Command: slices.Clone(c.Command), Args: slices.Clone(c.Args),
			Ports: slices.Clone(c.Ports), ProbePorts: slices.Clone(c.ProbePorts),
		})
	}
	workload.Containers[shipped.Manager].Image += ":" + r.Version
	manager := Manager{Provider: r.Provider, Workload: workload, Container: shipped.Manager}
	return &Manifest{Namespace: shipped.Namespace, Manager: manager}
}

// ShippedGate returns the value that the release's own manifest gives a gate, with variables at their defaults. ok is
// false if the manifest does not set the gate.
func (r *Release) ShippedGate(name string) (on, ok bool) {
	on, ok = r.shippedGates[name]
	return on, ok
}

// shippedTokens returns the manager's command and args in the release's own manifest.
func (r *Release) shippedTokens() []string {
	if r.manifest == nil {
		return nil
	}
	manager := r.manifest.Containers[r.manifest.Manager]
	return slices.Concat(manager.Command, manager.Args)
}

// Shipped returns the value with which the release's own manifest passes a
// flag as --name=value, if it does. Variables are at their defaults, and the
// list of feature gates is left empty.
func (r *Release) Shipped(name string) (value string, ok bool) {
	value, ok = r.shipped[name]
	return value, ok
}

func (r *Release) readManifest() {
	r.manifest, r.shipped, r.shippedGates = r.entry.manifests.At(r.basis), map[string]string{}, map[string]bool{}
	for _, token := range r.shippedTokens() {
		name, value, hasValue := strings.Cut(token, "=")
		if filled, known := (cmdline.Variables{Placeholders: true}).AtDefaults(value); known {
			value = filled
		}
		if name == "--"+cmdline.GatesFlag {
			for _, gate := range cmdline.SplitGates(value) {
				if on, err := strconv.ParseBool(gate.Value); err == nil {
					r.shippedGates[gate.Name] = on
				}
			}
			value = ""
		}
		if name, isFlag := strings.CutPrefix(name, "--"); isFlag && hasValue {
			r.shipped[name] = value
		}
	}
}

// WorkerFlag returns the flag that sets a controller's worker count, or "" if that is unknown. The controller is named
// by its label in metrics.
func (r *Release) WorkerFlag(controller string) string {
	workers := r.withRole(v1alpha1.RoleReconciler, v1alpha1.RoleClusterCache)
	traced := r.entry.workers.At(r.basis)
	named := func(name string) bool { return sameWord(name, controller) }
	// Match by name only if the flag was not traced in the source code, as for a flag that a fork adds.
	for _, drives := range []func(*flag) bool{
		func(f *flag) bool { return traced[f.Name] == nil && named(stem(f.Name)) },
		func(f *flag) bool { return slices.Contains(traced[f.Name], controller) },
		// By default, a controller is named after its Kind.
		func(f *flag) bool { return traced[f.Name] == nil && slices.ContainsFunc(f.Kinds, named) },
	} {
		found := slices.DeleteFunc(slices.Clone(workers), func(f *flag) bool { return !drives(f) })
		if len(found) == 1 {
			return found[0].Name
		} else if len(found) > 1 {
			break // Two controllers share the label, so its metrics are ambiguous.
		}
	}
	return ""
}
