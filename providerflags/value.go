package providerflags

import (
	"encoding/csv"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// integerBits gives the width of an integer type.
func integerBits(t v1alpha1.FlagType) (bits int, signed, ok bool) {
	switch t {
	case v1alpha1.TypeInt, v1alpha1.TypeInt64:
		return 64, true, true
	case v1alpha1.TypeInt32:
		return 32, true, true
	case v1alpha1.TypeUint, v1alpha1.TypeUint64:
		return 64, false, true
	case v1alpha1.TypeUint32:
		return 32, false, true
	case v1alpha1.TypeUint16:
		return 16, false, true
	default:
		return 0, false, false
	}
}

var zapLevels = []string{"debug", "info", "error", "panic"}

// expects returns "" when the flag's type takes this value, and otherwise what
// it wants.
func (f *flag) expects(value string) string {
	var err error
	var wanted string
	switch bits, signed, isInteger := integerBits(f.Type); {
	case isInteger && signed:
		_, err = strconv.ParseInt(value, 0, bits)
		wanted = "a whole number"
	case isInteger:
		_, err = strconv.ParseUint(value, 0, bits)
		wanted = "a whole number that is not negative"
	case f.Type == v1alpha1.TypeBool:
		_, err = strconv.ParseBool(value)
		wanted = "true or false"
	case f.Type == v1alpha1.TypeFloat32:
		_, err = strconv.ParseFloat(value, 32)
		wanted = "a number"
	case f.Type == v1alpha1.TypeFloat64:
		_, err = strconv.ParseFloat(value, 64)
		wanted = "a number"
	case f.Type == v1alpha1.TypeDuration:
		_, err = time.ParseDuration(value)
		wanted = "a duration with a unit, such as 30s or 10m"
	case f.Type == v1alpha1.TypeLevel:
		_, err = strconv.ParseInt(value, 10, 32)
		wanted = "a whole number"
	case f.Type == v1alpha1.TypeQuantity:
		_, err = resource.ParseQuantity(value)
		wanted = "a quantity, such as 512 or 2Ki"
	case f.Type == v1alpha1.TypeStringSlice && value != "":
		_, err = csv.NewReader(strings.NewReader(value)).Read()
		wanted = "a list with commas between and no stray quotes"
	case f.Type == v1alpha1.TypeZapLevel:
		if n, err := strconv.Atoi(value); (err != nil || n < 1) && !slices.Contains(zapLevels, strings.ToLower(value)) {
			return "debug, info, error or a number above 0"
		}
	}
	if err == nil {
		return ""
	}
	if numErr, ok := err.(*strconv.NumError); ok && numErr.Err == strconv.ErrRange { //nolint:errorlint // strconv does not wrap.
		return "a smaller number"
	}
	return wanted
}

// allows reports whether a value, or each item of a list, is among the flag's
// choices.
func (f *flag) allows(value string) bool {
	if f.values == nil {
		return true
	}
	items := []string{f.canonical(value)}
	if f.Type == v1alpha1.TypeStringSlice {
		items = strings.FieldsFunc(value, func(c rune) bool { return c == ',' || c == '"' })
	}
	return !slices.ContainsFunc(items, func(item string) bool {
		return !slices.ContainsFunc(f.values, func(choice string) bool { return choice == item || f.anyCase && strings.EqualFold(choice, item) })
	})
}

// choices words the values that [flag.allows].
func (f *flag) choices() string {
	named := slices.DeleteFunc(slices.Clone(f.values), func(choice string) bool { return choice == "" })
	return strings.Join(named, " or ") + ", as with anything else the program exits"
}

// expectsInRange is the second test of a value that parses: it returns "" when
// the value makes sense for the flag's purpose, and otherwise what would.
func (f *flag) expectsInRange(value string) string {
	n, isNumber := f.magnitude(value)
	switch f.Role {
	case v1alpha1.RoleReconciler, v1alpha1.RoleClusterCache:
		if !isNumber || n < 1 || n > math.MaxInt32 || n != math.Trunc(n) {
			return "a whole number from 1 to 2147483647"
		}
	case v1alpha1.RoleSyncPeriod, v1alpha1.RoleLeaseDuration, v1alpha1.RoleRenewDeadline, v1alpha1.RoleRetryPeriod:
		if isNumber && n <= 0 {
			return "a duration above zero, such as 10m"
		}
	case v1alpha1.RoleVerbosity, v1alpha1.RoleKubeAPIBurst:
		if isNumber && n < 0 {
			return "a number that is not negative"
		}
		if f.Type == v1alpha1.TypeZapLevel && n > math.MaxInt8 {
			return "a level up to 127, past which zap wraps round"
		}
	case v1alpha1.RoleKubeAPIQPS:
		if math.IsNaN(n) || math.IsInf(n, 0) {
			return "a finite number"
		}
	case v1alpha1.RoleHealthAddress, v1alpha1.RoleMetricsAddress, v1alpha1.RoleDiagnosticsAddress, v1alpha1.RoleProfilerAddress:
		if _, _, ok := splitAddress(value); !ok && value != "" && value != "0" {
			return "an address such as :8080, or 0 for none"
		}
	default:
		if strings.HasSuffix(f.Name, "-port") && isNumber && n > math.MaxUint16 {
			return "a port up to 65535"
		}
		if f.Name == "leader-election-id" && strings.Contains(value, "/") {
			return "a Lease's name, which has no slash (the operator adds one when resourceNamespace is not empty)"
		}
	}
	return ""
}

func splitAddress(address string) (host string, port int, ok bool) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, false
	}
	number, err := strconv.ParseUint(portText, 10, 16)
	return host, int(number), err == nil
}

// magnitude reads a number or a duration, so that values can be ordered.
func (f *flag) magnitude(value string) (float64, bool) {
	if f.Type == v1alpha1.TypeDuration {
		d, err := time.ParseDuration(value)
		return float64(d), err == nil
	}
	if _, _, isInteger := integerBits(f.Type); isInteger {
		n, err := strconv.ParseInt(value, 0, 64)
		return float64(n), err == nil
	}
	n, err := strconv.ParseFloat(value, 64)
	return n, err == nil
}

// canonical spells equal values alike: 300s and 5m, or 1 and true.
func (f *flag) canonical(value string) string {
	if _, _, isInteger := integerBits(f.Type); isInteger {
		if n, err := strconv.ParseInt(value, 0, 64); err == nil {
			return strconv.FormatInt(n, 10)
		}
	}
	switch f.Type {
	case v1alpha1.TypeBool:
		if b, err := strconv.ParseBool(value); err == nil {
			return strconv.FormatBool(b)
		}
	case v1alpha1.TypeDuration:
		if d, err := time.ParseDuration(value); err == nil {
			return formatDuration(d)
		}
	case v1alpha1.TypeFloat32, v1alpha1.TypeFloat64:
		if n, err := strconv.ParseFloat(value, 64); err == nil {
			return strconv.FormatFloat(n, 'f', -1, 64)
		}
	default:
	}
	return value
}

func (f *flag) same(a, b string) bool { return a == b || f.canonical(a) == f.canonical(b) }

// accumulates reports whether repeats of the flag add up.
func (f *flag) accumulates() bool {
	return f.Type == v1alpha1.TypeStringSlice || f.Type == v1alpha1.TypeStringArray || f.Type == v1alpha1.TypeMapStringBool
}

// formatDuration writes 5m, not 5m0s.
func formatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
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
