package translate

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// flag is a flag's definition with the curated facts about it.
type flag struct {
	v1alpha1.Flag

	// These are as in [catalog.FlagFact].
	whyIneffective string
	values         []string
	anyCase        bool
	bestEffort     bool
	sameDefaults   []string
	// caution is the last fact that has a caution, or nil.
	caution *catalog.FlagFact
}

// public returns the flag's definition without the catalog's facts, or nil for a nil flag.
func (f *flag) public() *v1alpha1.Flag {
	if f == nil {
		return nil
	}
	return &f.Flag
}

func (f *flag) same(a, b string) bool { return cmdline.Same(f.Type, a, b) }

// keepsDefault reports whether another release's default has the same effect as the flag's default.
func (f *flag) keepsDefault(old string) bool {
	return f.same(f.respell(old), f.Default) ||
		slices.Contains(f.sameDefaults, old) && slices.Contains(f.sameDefaults, f.Default)
}

func (f *flag) countsWorkers() bool {
	return f.Role == v1alpha1.RoleReconciler || f.Role == v1alpha1.RoleClusterCache
}

func (f *flag) limitsThroughput() bool {
	return f.countsWorkers() || f.Role == v1alpha1.RoleKubeAPIQPS || f.Role == v1alpha1.RoleKubeAPIBurst
}

// listens reports whether the flag holds an address to listen on.
func (f *flag) listens() bool {
	return f.Role == v1alpha1.RoleHealthAddress || f.Role == v1alpha1.RoleMetricsAddress ||
		f.Role == v1alpha1.RoleDiagnosticsAddress || f.Role == v1alpha1.RoleProfilerAddress
}

// allows reports whether a value, or each item of a list, is among the flag's choices.
func (f *flag) allows(value string) bool {
	if f.values == nil {
		return true
	}
	items := []string{cmdline.Canonical(f.Type, value)}
	if f.Type == v1alpha1.TypeStringSlice {
		items = strings.FieldsFunc(value, func(c rune) bool { return c == ',' || c == '"' })
	}
	return !slices.ContainsFunc(items, func(item string) bool {
		matches := func(choice string) bool { return choice == item || f.anyCase && strings.EqualFold(choice, item) }
		return !slices.ContainsFunc(f.values, matches)
	})
}

// choices lists the flag's allowed values for a message.
func (f *flag) choices() string {
	named := slices.DeleteFunc(slices.Clone(f.values), func(choice string) bool { return choice == "" })
	if last := len(named) - 1; last > 0 {
		return strings.Join(named[:last], ", ") + " or " + named[last]
	}
	return strings.Join(named, "")
}

// validateForRole returns "" if a value that parses also makes sense for the flag's role, and otherwise describes a
// valid value.
func (f *flag) validateForRole(value string) string {
	number := func() float64 {
		if n, ok := cmdline.Number(f.Type, value); ok {
			return n
		}
		return math.NaN()
	}
	switch f.Role {
	case v1alpha1.RoleReconciler, v1alpha1.RoleClusterCache:
		if n := number(); n < 1 || n > math.MaxInt32 || n != math.Trunc(n) {
			return "a whole number from 1 to 2147483647"
		}
	case v1alpha1.RoleSyncPeriod, v1alpha1.RoleLeaseDuration, v1alpha1.RoleRenewDeadline, v1alpha1.RoleRetryPeriod:
		if number() <= 0 {
			return "a duration above zero"
		}
	case v1alpha1.RoleVerbosity, v1alpha1.RoleKubeAPIBurst:
		if n := number(); n < 0 {
			return "a number that is not negative"
		} else if f.Type == v1alpha1.TypeZapLevel && n > math.MaxInt8 {
			return "a level up to 127, above which zap overflows"
		}
	case v1alpha1.RoleKubeAPIQPS:
		if n, _ := cmdline.Number(f.Type, value); math.IsNaN(n) || math.IsInf(n, 0) {
			return "a finite number"
		}
	default:
		if f.listens() && value != "" && value != "0" && !cmdline.IsListenAddress(value) {
			return "0 for no listener, or an address of the form HOST:PORT or :PORT"
		}
		if strings.HasSuffix(f.Name, "-port") && number() > math.MaxUint16 {
			return "a port up to 65535"
		}
	}
	return ""
}

// convert converts a generic value for the flag. Only verbosity needs that, from klog's numbers to a named level. It
// reports false if the level is not a number.
func (f *flag) convert(level string) (string, bool) {
	n, err := strconv.Atoi(level)
	switch {
	case f.Role != v1alpha1.RoleVerbosity, f.Type != v1alpha1.TypeString && f.Type != v1alpha1.TypeZapLevel:
		return level, true
	case err != nil:
		return "", false
	case n <= 0:
		return "info", true
	case f.Type == v1alpha1.TypeString:
		return "debug", true
	default:
		return level, true
	}
}

func isPattern(fact *catalog.FlagFact) bool { return strings.Contains(fact.Name, "*") }

func concerns(fact *catalog.FlagFact, name string) bool {
	if !isPattern(fact) {
		return fact.Name == name
	}
	// path.Match is slow, and the pattern's suffix rules out most names.
	if !strings.HasSuffix(name, fact.Name[strings.LastIndexByte(fact.Name, '*')+1:]) {
		return false
	}
	matched, _ := path.Match(fact.Name, name)
	return matched
}

// describe adds the curated facts to a flag's definition. It takes a role from a pattern only if byPattern is true.
func (e *entry) describe(definition v1alpha1.Flag, version string, byPattern bool) *flag {
	f := &flag{Flag: definition}
	for i := range e.flagFacts {
		fact := &e.flagFacts[i]
		otherDefault := fact.WithDefault != "" && fact.WithDefault != f.Default
		if !concerns(fact, f.Name) || !fact.Versions.Contains(version) || otherDefault {
			continue
		}
		if fact.Role != "" && (byPattern || !isPattern(fact)) {
			f.Role = fact.Role
		}
		if fact.Kinds != nil {
			f.Kinds = fact.Kinds
		}
		if fact.Values != nil {
			f.values, f.anyCase = fact.Values, fact.AnyCase
		}
		if fact.SameDefaults != nil {
			f.sameDefaults = fact.SameDefaults
		}
		if fact.Caution != "" {
			f.caution = fact
		}
		f.bestEffort = f.bestEffort || fact.BestEffort
		f.whyIneffective = cmp.Or(fact.Ineffective, f.whyIneffective)
		f.Protected = f.Protected || fact.Protected != "" && fact.Beside == ""
	}
	f.Ineffective = f.Ineffective || f.whyIneffective != ""
	if f.Role == v1alpha1.RoleReconciler && !f.canCountWorkers() {
		f.Role = ""
	}
	return f
}

// canCountWorkers reports whether the flag can hold a number of workers.
func (f *flag) canCountWorkers() bool {
	return cmdline.IsInteger(f.Type) || f.Type == "" || f.Type == v1alpha1.TypeUnknown
}

// protection returns what a flag controls if the catalog protects it, or "". It depends only on the name, in any
// spelling, so that no version or flag set can remove the protection. has reports whether the provider has another
// flag.
func (e *entry) protection(name string, has func(string) bool) string {
	name = plainName(name)
	for i := range e.flagFacts {
		fact := &e.flagFacts[i]
		if fact.Protected == "" || fact.Beside != "" && !has(fact.Beside) {
			continue
		}
		if concerns(fact, name) || plainName(fact.Name) == name {
			return fact.Protected
		}
	}
	return ""
}

// plainName normalizes the spellings that some parsers treat as the same name.
func plainName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }

// everHad reports whether any catalog release has the flag.
func (e *entry) everHad(name string) bool {
	return slices.ContainsFunc(e.history, func(r catalog.Release) bool { return hasFlag(r, name) })
}

func hasFlag(r catalog.Release, name string) bool {
	_, ok := r.Flags[name]
	return ok
}

func hasGate(r catalog.Release, name string) bool {
	_, ok := r.Gates[name]
	return ok
}
