package rules

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
)

// format is a kind of value that a manager checks after it has parsed its flags.
type format struct {
	// accepts tests a value, or one item of a list.
	accepts func(string) bool
	// fault completes "--flag ...".
	fault, fix string
}

var formats = map[catalog.Format]format{
	catalog.FormatCipherSuites: {
		func(s string) bool {
			_, err := cliflag.TLSCipherSuites(strings.Split(s, ","))
			return err == nil
		},
		"has an unknown suite", "use Go's names, such as TLS_AES_128_GCM_SHA256",
	},
	catalog.FormatObjectName: {
		func(s string) bool { return len(validation.IsDNS1123Subdomain(s)) == 0 },
		"is not a valid name", "use lower-case letters, digits, - and .",
	},
	catalog.FormatNamespace: {
		func(s string) bool { return len(validation.IsDNS1123Label(s)) == 0 },
		"is not a valid namespace", "use lower-case letters, digits and -",
	},
	catalog.FormatLabelValue: {
		func(s string) bool { return len(validation.IsValidLabelValue(s)) == 0 },
		"is not a valid label value", "use up to 63 letters, digits, - _ and .",
	},
	catalog.FormatRegexp: {
		func(s string) bool {
			_, err := regexp.Compile(s)
			return err == nil
		},
		"is not a regular expression", "correct it, and write .* for *",
	},
	catalog.FormatVModule:     {isVModule, "is malformed", "write PATTERN=LEVEL, with commas between"},
	catalog.FormatLogSeverity: {isLogSeverity, "is not a severity", "use INFO, WARNING, ERROR or FATAL"},
	catalog.FormatSourceLine:  {isSourceLine, "is not a source line", "write FILE.go:LINE, or remove it"},
}

// checkFormat skips a default value, because the catalog may have only part of its text.
func checkFormat(rule *catalog.Rule, flag Value) *Violation {
	if rule.Format == "" || flag.IsDefault {
		return nil
	}
	items := []string{flag.Text}
	switch {
	case flag.Text == "" && rule.Format != catalog.FormatObjectName && rule.Format != catalog.FormatLogSeverity:
		return nil // It is the same as no value.
	case flag.Type == v1alpha1.TypeStringSlice:
		// pflag reads a list as CSV. A syntax error is reported by the check of the flag's type.
		items, _ = csv.NewReader(strings.NewReader(flag.Text)).Read()
	}
	f, known := formats[rule.Format]
	if !known || !slices.ContainsFunc(items, func(item string) bool { return !f.accepts(item) }) {
		return nil
	}
	if rule.Format == catalog.FormatObjectName && strings.Contains(flag.Text, "/") {
		f.fault, f.fix = "has a slash", "remove it, or the operator's resourceNamespace"
	}
	return &Violation{Cause: "--" + flag.Name + " " + f.fault, Fix: f.fix, Values: []Value{flag}}
}

// isVModule follows component-base's parser. Linking that package would bring
// in Prometheus and slow the command's start, so a test compares the two.
func isVModule(s string) bool {
	for item := range strings.SplitSeq(s, ",") {
		pattern, level, _ := strings.Cut(item, "=")
		if _, err := strconv.ParseUint(level, 10, 31); item != "" && (pattern == "" || err != nil) {
			return false
		}
	}
	return true
}

// isLogSeverity follows klog, whose own parser sets the process's logger.
func isLogSeverity(s string) bool {
	_, err := strconv.ParseInt(s, 10, 32)
	return err == nil || slices.Contains([]string{"INFO", "WARNING", "ERROR", "FATAL"}, strings.ToUpper(s))
}

// isSourceLine follows klog's parser of a trace location, which also sets the process's logger.
func isSourceLine(s string) bool {
	file, line, _ := strings.Cut(s, ":")
	n, err := strconv.Atoi(line)
	return strings.Contains(file, ".") && err == nil && n > 0
}
