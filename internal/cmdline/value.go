package cmdline

import (
	"encoding/csv"
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
)

// integers holds the width of each integer type.
var integers = map[v1alpha1.FlagType]struct {
	bits   int
	signed bool
}{
	v1alpha1.TypeInt: {64, true}, v1alpha1.TypeInt64: {64, true}, v1alpha1.TypeInt32: {32, true},
	v1alpha1.TypeUint: {64, false}, v1alpha1.TypeUint64: {64, false},
	v1alpha1.TypeUint32: {32, false}, v1alpha1.TypeUint16: {16, false},
}

// IsInteger reports whether a type holds whole numbers.
func IsInteger(t v1alpha1.FlagType) bool { return integers[t].bits > 0 }

// Accumulates reports whether repeating a flag of this type adds to its value instead of replacing it.
func Accumulates(t v1alpha1.FlagType) bool {
	return t == v1alpha1.TypeStringSlice || t == v1alpha1.TypeStringArray || t == v1alpha1.TypeMapStringBool
}

var zapLevels = []string{"debug", "info", "error", "panic"}

// Wants returns "" if a value is valid for a type, and otherwise describes a valid value.
func Wants(t v1alpha1.FlagType, value string) string {
	var err error
	var wanted string
	switch bits := integers[t].bits; {
	case integers[t].signed:
		_, err = strconv.ParseInt(value, 0, bits)
		wanted = "a whole number"
	case bits > 0:
		_, err = strconv.ParseUint(value, 0, bits)
		wanted = "a whole number that is not negative"
	case t == v1alpha1.TypeBool:
		_, err = strconv.ParseBool(value)
		wanted = "true or false"
	case t == v1alpha1.TypeFloat32:
		_, err = strconv.ParseFloat(value, 32)
		wanted = "a number"
	case t == v1alpha1.TypeFloat64:
		_, err = strconv.ParseFloat(value, 64)
		wanted = "a number"
	case t == v1alpha1.TypeDuration:
		_, err = time.ParseDuration(value)
		wanted = "a duration with a unit (s, m or h)"
	case t == v1alpha1.TypeLevel:
		_, err = strconv.ParseInt(value, 10, 32)
		wanted = "a whole number"
	case t == v1alpha1.TypeQuantity:
		_, err = resource.ParseQuantity(value)
		wanted = "a quantity, such as 512 or 2Ki"
	case t == v1alpha1.TypeStringSlice && value != "":
		_, err = csv.NewReader(strings.NewReader(value)).Read()
		wanted = "a list with commas between and no stray quotes"
	case t == v1alpha1.TypeZapLevel:
		if n, err := strconv.Atoi(value); (err != nil || n < 1) && !slices.Contains(zapLevels, strings.ToLower(value)) {
			return "debug, info, error or a number above 0"
		}
	}
	switch {
	case err == nil:
		return ""
	case errors.Is(err, strconv.ErrRange):
		return "a smaller number"
	default:
		return wanted
	}
}

// Number reads a number or a duration, so that values can be ordered.
func Number(t v1alpha1.FlagType, value string) (float64, bool) {
	switch {
	case t == v1alpha1.TypeDuration:
		d, err := time.ParseDuration(value)
		return float64(d), err == nil
	case IsInteger(t):
		n, err := strconv.ParseInt(value, 0, 64)
		return float64(n), err == nil
	default:
		n, err := strconv.ParseFloat(value, 64)
		return n, err == nil
	}
}

// Canonical returns one spelling for equal values, such as 5m for 300s, or true for 1.
func Canonical(t v1alpha1.FlagType, value string) string {
	switch {
	case IsInteger(t):
		if n, err := strconv.ParseInt(value, 0, 64); err == nil {
			return strconv.FormatInt(n, 10)
		}
	case t == v1alpha1.TypeBool:
		if b, err := strconv.ParseBool(value); err == nil {
			return strconv.FormatBool(b)
		}
	case t == v1alpha1.TypeDuration:
		if d, err := time.ParseDuration(value); err == nil {
			return text.Duration(d)
		}
	case t == v1alpha1.TypeFloat32 || t == v1alpha1.TypeFloat64:
		if n, err := strconv.ParseFloat(value, 64); err == nil {
			return strconv.FormatFloat(n, 'f', -1, 64)
		}
	}
	return value
}

// Same reports whether two values mean the same to a flag of this type.
func Same(t v1alpha1.FlagType, a, b string) bool { return a == b || Canonical(t, a) == Canonical(t, b) }

var (
	hostName    = regexp.MustCompile(`^[\w.-]*$`)
	serviceName = regexp.MustCompile(`^[\w.-]*[a-zA-Z][\w.-]*$`)
)

// SplitAddress parses an address with a port number, such as :8080.
func SplitAddress(address string) (host string, port int32, ok bool) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, false
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	return host, int32(number), err == nil
}

// IsListenAddress reports whether net.Listen accepts the form of an address. It does not resolve the host or a named
// port, because the result depends on the pod.
func IsListenAddress(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return false
	}
	if _, err := netip.ParseAddr(host); err != nil && !hostName.MatchString(host) {
		return false
	}
	number, err := strconv.Atoi(port)
	return port == "" || err == nil && number >= 0 && number <= 65535 || serviceName.MatchString(port)
}
