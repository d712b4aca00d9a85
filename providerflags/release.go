package providerflags

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
)

// Evidence is what the knowledge of a [Release] rests on.
type Evidence string

// The kinds of evidence.
const (
	// EvidenceHelp is source that agrees with the real binary's help.
	EvidenceHelp = Evidence(catalog.EvidenceHelp)
	// EvidenceSource is source that was read in full.
	EvidenceSource = Evidence(catalog.EvidenceSource)
	// EvidencePartial is source with parts that could not be resolved.
	EvidencePartial = Evidence(catalog.EvidencePartial)
	// EvidenceFlagSet is a ProviderFlagSet's word.
	EvidenceFlagSet Evidence = "flagset"
)

// Release is the command line of one provider at one version. It is shared, so
// treat it as read-only.
type Release struct {
	Provider string
	Version  string
	// Commit is the source that was read; a flag set has none.
	Commit   string
	Evidence Evidence
	// Partial says that the lists of flags and gates may have gaps.
	Partial bool

	entry *entry
	// basis is the version by which curated facts and history are chosen.
	basis       string
	parser      v1alpha1.Parser
	underscores bool
	flags       map[string]*flag
	gates       map[string]v1alpha1.FeatureGate
	// unreadGates are the gates that the program never asks for.
	unreadGates []string

	// The rest is derived by finish.
	names      []string
	shorthands map[string]*flag
	roles      map[v1alpha1.Role][]*flag
	rules      []catalog.Rule
	shipped    map[string]string
}

// flag is a flag's definition with the curated facts about it.
type flag struct {
	v1alpha1.Flag

	// neverProtected spares most flags a search of the facts.
	neverProtected bool

	// These are as in [catalog.FlagFact].
	whyIneffective string
	values         []string
	anyCase        bool
	bestEffort     bool
	// caution is the last fact that has one, or nil.
	caution *catalog.FlagFact
}

func catalogRelease(provider string, e *entry, source catalog.Release) *Release {
	r := &Release{
		Provider: provider, Version: source.Version, Commit: source.Commit,
		Evidence: Evidence(source.Evidence), Partial: source.Evidence == catalog.EvidencePartial,
		entry: e, basis: source.Version, parser: source.Parser, underscores: source.Underscores,
		flags: make(map[string]*flag, len(source.Flags)),
		gates: make(map[string]v1alpha1.FeatureGate, len(source.Gates)),
	}
	for name, f := range source.Flags {
		r.flags[name] = e.describe(v1alpha1.Flag{
			Name: name, Shorthand: f.Shorthand, Type: f.Type, Default: f.Default, Deprecated: f.Deprecated,
		}, source.Version, true)
	}
	for name, g := range source.Gates {
		r.gates[name] = v1alpha1.FeatureGate{Name: name, Default: g.Default, Locked: g.Locked, Stage: g.Stage}
		if g.Unread {
			r.unreadGates = append(r.unreadGates, name)
		}
	}
	return r.finish()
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
		if _, hasGate := r.gates[rule.Gate]; (hasGate || r.flags[rule.Flag] != nil) && rule.Versions.Contains(r.basis) {
			r.rules = append(r.rules, rule)
		}
	}
	r.shipped = r.shippedValues()
	return r
}

// String returns the provider and the version.
func (r *Release) String() string { return r.Provider + " " + r.Version }

// FlagSet returns the release as a flag set that stands alone.
func (r *Release) FlagSet() v1alpha1.ProviderFlagSetSpec {
	spec := v1alpha1.ProviderFlagSetSpec{
		Provider: r.Provider, Version: r.Version, Partial: r.Partial,
		Parser: r.parser, Underscores: r.underscores,
	}
	for _, name := range r.names {
		spec.Flags = append(spec.Flags, *r.flags[name].DeepCopy())
	}
	spec.FeatureGates = slices.SortedFunc(maps.Values(r.gates), func(a, b v1alpha1.FeatureGate) int {
		return cmp.Compare(a.Name, b.Name)
	})
	return spec
}

// IgnoresGate reports whether the release accepts a gate and never reads it,
// as when it takes over all of Cluster API's gates and uses a few. Where the
// source leaves a doubt, the gate counts as read.
func (r *Release) IgnoresGate(name string) bool { return slices.Contains(r.unreadGates, name) }

// lookup finds a flag as the release's parser would.
func (r *Release) lookup(name string) *flag {
	if f, ok := r.flags[name]; ok || !r.underscores {
		return f
	}
	return r.flags[strings.ReplaceAll(name, "_", "-")]
}

// serving returns the flags that have a role and an effect, sorted.
func (r *Release) serving(role v1alpha1.Role) []*flag {
	flags := r.roles[role]
	ineffective := func(f *flag) bool { return f.Ineffective }
	if slices.ContainsFunc(flags, ineffective) {
		return slices.DeleteFunc(slices.Clone(flags), ineffective)
	}
	return flags
}

// workersFor returns the flag that counts the workers of a Kind, a Kind.group
// or a flag's stem, or nil.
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
	letters := func(word string) int { return len(word) - strings.Count(word, "-") }
	return letters(a) == letters(b) && strings.EqualFold(strings.ReplaceAll(a, "-", ""), strings.ReplaceAll(b, "-", ""))
}
