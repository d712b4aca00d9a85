package providerflags

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// public returns the flag's definition without the catalog's facts, or nil for a nil flag.
func (f *flag) public() *v1alpha1.Flag {
	if f == nil {
		return nil
	}
	return &f.Flag
}

func (f *flag) same(a, b string) bool { return cmdline.Same(f.Type, a, b) }

func (f *flag) countsWorkers() bool {
	return f.Role == v1alpha1.RoleReconciler || f.Role == v1alpha1.RoleClusterCache
}

func (f *flag) limitsThroughput() bool {
	return f.countsWorkers() || f.Role == v1alpha1.RoleKubeAPIQPS || f.Role == v1alpha1.RoleKubeAPIBurst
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
		return !slices.ContainsFunc(f.values, func(choice string) bool { return choice == item || f.anyCase && strings.EqualFold(choice, item) })
	})
}

// choices lists the values that [flag.allows], for a message.
func (f *flag) choices() string {
	named := slices.DeleteFunc(slices.Clone(f.values), func(choice string) bool { return choice == "" })
	if last := len(named) - 1; last > 0 {
		return strings.Join(named[:last], ", ") + " or " + named[last]
	}
	return strings.Join(named, "")
}

// wantsForRole tests a value that parses. It returns "" when the value makes
// sense for what the flag does, and otherwise describes what would.
func (f *flag) wantsForRole(value string) string {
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
			return "a duration above zero, such as 10m"
		}
	case v1alpha1.RoleVerbosity, v1alpha1.RoleKubeAPIBurst:
		if n := number(); n < 0 {
			return "a number that is not negative"
		} else if f.Type == v1alpha1.TypeZapLevel && n > math.MaxInt8 {
			return "a level up to 127, past which zap wraps round"
		}
	case v1alpha1.RoleKubeAPIQPS:
		if n, _ := cmdline.Number(f.Type, value); math.IsNaN(n) || math.IsInf(n, 0) {
			return "a finite number"
		}
	case v1alpha1.RoleHealthAddress, v1alpha1.RoleMetricsAddress, v1alpha1.RoleDiagnosticsAddress, v1alpha1.RoleProfilerAddress:
		if _, _, ok := cmdline.SplitAddress(value); !ok && value != "" && value != "0" {
			return "an address such as :8080, or 0 for none"
		}
	default:
		if strings.HasSuffix(f.Name, "-port") && number() > math.MaxUint16 {
			return "a port up to 65535"
		}
	}
	return ""
}

// verbosity converts a level on klog's scale to the flag's own. It reports
// false when that takes a number and level is none.
func (f *flag) verbosity(level string) (string, bool) {
	n, err := strconv.Atoi(level)
	switch {
	case f.Type != v1alpha1.TypeString && f.Type != v1alpha1.TypeZapLevel:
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
