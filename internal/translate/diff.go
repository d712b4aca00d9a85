package translate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
)

// Change is the way in which a flag or a gate differs between two releases.
type Change string

// The changes.
const (
	Added          Change = "added"
	Removed        Change = "removed"
	DefaultChanged Change = "default"
	TypeChanged    Change = "type"
	Deprecated     Change = "deprecated"
	Locked         Change = "locked"
)

// Difference is one way in which two releases differ.
type Difference struct {
	Name string `json:"name"`
	// Gate says that Name is a feature gate and not a flag.
	Gate   bool   `json:"gate,omitempty"`
	Change Change `json:"change"`
	// From and To are the old and new default or type. What was added has its
	// default in To.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// In is the release that made the change.
	In string `json:"in"`
	// ReplacedBy are the flags that do a removed flag's job.
	ReplacedBy []string `json:"replacedBy,omitempty"`
}

// Diff lists how the command line changes from one release to another: flags
// first, then gates, each by name.
func Diff(from, to *Release) []Difference {
	differences := diff(from, to)
	// The release that made a change is the first of the last run of releases that have it.
	for _, step := range append(releasesBetween(from, to), to) {
		already := diff(from, step)
		for i, d := range differences {
			differences[i].In = cmp.Or(d.In, step.Version)
			if !slices.ContainsFunc(already, d.isLike) {
				differences[i].In = ""
			}
		}
	}
	return differences
}

func (d Difference) isLike(other Difference) bool {
	sameChange := other.Name == d.Name && other.Gate == d.Gate && other.Change == d.Change
	return sameChange && (other.To == d.To || d.Change == Added)
}

// releasesBetween returns the catalog's releases strictly between from and to, starting next to from.
func releasesBetween(from, to *Release) []*Release {
	if from.entry != to.entry {
		return nil
	}
	position := func(r *Release) int {
		return slices.IndexFunc(r.entry.history, func(h catalog.Release) bool { return h.Version == r.basis })
	}
	first, last := position(from), position(to)
	var between []*Release
	for i := min(first, last) + 1; first >= 0 && last >= 0 && i < max(first, last); i++ {
		between = append(between, from.entry.releases[i]())
	}
	if first > last {
		slices.Reverse(between)
	}
	return between
}

func diff(from, to *Release) []Difference {
	var differences []Difference
	for _, name := range sortedUnion(from.flags, to.flags) {
		differences = append(differences, diffFlag(name, from.flags[name], to)...)
	}
	for _, name := range sortedUnion(from.gates, to.gates) {
		old, had := from.gates[name]
		gate, has := to.gates[name]
		d := Difference{Name: name, Gate: true, To: strconv.FormatBool(gate.Default)}
		switch {
		case !had:
			d.Change = Added
		case !has:
			d.Change, d.To = Removed, ""
		case old.Default != gate.Default:
			d.Change, d.From = DefaultChanged, strconv.FormatBool(old.Default)
		}
		if d.Change != "" {
			differences = append(differences, d)
		}
		if had && gate.Locked && !old.Locked {
			differences = append(differences, Difference{Name: name, Gate: true, Change: Locked, To: d.To})
		}
	}
	return differences
}

func diffFlag(name string, old *flag, to *Release) []Difference {
	f := to.flags[name]
	if old == nil {
		return []Difference{{Name: name, Change: Added, To: f.Default}}
	}
	if f == nil {
		d := Difference{Name: name, Change: Removed}
		for _, replacement := range to.replacements(name) {
			d.ReplacedBy = append(d.ReplacedBy, replacement.Name)
		}
		return []Difference{d}
	}
	var differences []Difference
	if old.Type != f.Type {
		differences = append(differences,
			Difference{Name: name, Change: TypeChanged, From: string(old.Type), To: string(f.Type)})
	}
	// An empty default means that the default is unknown, unless the flag is a string.
	known := old.Default != "" && f.Default != "" || f.Type == v1alpha1.TypeString
	if known && !f.same(old.Default, f.Default) {
		differences = append(differences,
			Difference{Name: name, Change: DefaultChanged, From: old.Default, To: f.Default})
	}
	if f.Deprecated && !old.Deprecated {
		differences = append(differences, Difference{Name: name, Change: Deprecated})
	}
	return differences
}

func sortedUnion[T *flag | v1alpha1.FeatureGate](a, b map[string]T) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}
