package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/providerflags"
)

const hidden = "***"

var (
	usageLine = lazily(`(?m)^  -\w[-\w.]*( \w+)?(\n    )?\t`)
	errorLine = lazily(`^(panic:|[EF]\d{4} |Error:)|\bERROR\b|\berr=|"err(or)?": ?"`)
	// logHeader is klog's header, or a time at the start of a line.
	logHeader = lazily(`^([IWEF]\d{4} [^\]]*\] |\d{4}[-/]\d\d[-/]\d\d[T ]\S+\s+)`)
	// credential is a URL's user and password, or a long run of letters and digits.
	credential = lazily(`[^/\s:@]+:[^/\s@]+@|\b[A-Za-z0-9+_]*\d[A-Za-z0-9+_]{23,}|\b[A-Za-z0-9+_]{23,}\d[A-Za-z0-9+_]*`)
	quoted     = lazily(`\\"[^"]*\\"`)
)

// cause finds in a container's termination message why it ended. It shows no
// value of an argument or a variable that the plan does not manage.
func cause(message string, c corev1.Container, plan providerflags.Plan) string {
	if refusal := flagError(message); refusal != "" {
		return refusal
	}
	args := slices.Concat(c.Command[min(1, len(c.Command)):], c.Args)
	// Go's flag package prints its error before the usage, and the kubelet keeps only the end.
	if len(usageLine().FindAllStringIndex(message, 3)) == 3 {
		return "it refuses " + cmp.Or(suspectFlag(args, plan), "an argument") + " and prints its usage; `kubectl logs --previous` starts with the error"
	}
	lines := strings.Split(strings.TrimSpace(message), "\n")
	line := lines[len(lines)-1]
	for _, candidate := range lines {
		if errorLine().MatchString(candidate) {
			line = candidate
		}
	}
	line = strings.Join(strings.Fields(logHeader().ReplaceAllString(line, "")), " ")
	for _, value := range unmanagedValues(args, c.Env, plan) {
		line = strings.ReplaceAll(line, value, hidden)
	}
	// What a $(VAR) stands for is not known here, and Go's errors put such values in quotes.
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "$(") }) {
		line = quoted().ReplaceAllLiteralString(line, hidden)
	}
	return credential().ReplaceAllLiteralString(line, hidden)
}

// suspectFlag returns one of the arguments' flags that the release is not known to take.
func suspectFlag(args []string, plan providerflags.Plan) string {
	codes := []providerflags.Code{providerflags.CodeUnknownFlag, providerflags.CodeInvalidValue, providerflags.CodeTranslated, providerflags.CodeDroppedFlag}
	for _, f := range plan.Findings {
		if f.Flag != "" && slices.Contains(codes, f.Code) && slices.ContainsFunc(args, func(arg string) bool { return cmdline.FlagName(arg) == f.Flag }) {
			return "an argument, most likely --" + f.Flag + ","
		}
	}
	return ""
}

// unmanagedValues lists what to hide, the longest first. Booleans and values of
// one or two characters tell nothing, and would match all over a message.
func unmanagedValues(args []string, env []corev1.EnvVar, plan providerflags.Plan) []string {
	var values []string
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		values = append(append(values, arg), strings.Split(arg, ",")...)
	}
	for _, variable := range env {
		values = append(values, variable.Value)
	}
	values = slices.DeleteFunc(values, func(value string) bool {
		return len(value) < 3 || value == "true" || value == "false" ||
			slices.ContainsFunc(plan.Settings, func(s providerflags.Setting) bool { return s.Value == value })
	})
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}

const (
	flagName = `(-{1,2}[A-Za-z0-9][-\w.]*)`
	badValue = `invalid (?:argument|value|boolean value) "(?:[^"\\]|\\.)*" for (?:flag )?"?(?:-\w, )?` + flagName
)

// flagErrors are the ways in which pflag and flag refuse a command line. Only
// names are taken from a match: the rest may be a value that is none of ours.
var flagErrors = []struct {
	pattern func() *regexp.Regexp
	text    string
}{
	{lazily(badValue + `.*unrecognized feature gate: (\w+)`), "invalid argument for $1: unrecognized feature gate: $2"},
	{lazily(badValue), "invalid argument for $1"},
	{lazily(`unknown flag: ` + flagName), "unknown flag: $1"},
	{lazily(`unknown shorthand flag: '(\w)'`), "unknown shorthand flag: '$1'"},
	{lazily(`flag provided but not defined: ` + flagName), "flag provided but not defined: $1"},
	{lazily(`flag needs an argument: ` + flagName), "flag needs an argument: $1"},
	{lazily(`bad flag syntax: `), "bad flag syntax"},
}

// flagError finds the parser's complaint in a container's termination message.
func flagError(message string) string {
	for _, known := range flagErrors {
		if match := known.pattern().FindStringSubmatchIndex(message); match != nil {
			return string(known.pattern().ExpandString(nil, known.text, message, match))
		}
	}
	return ""
}

// lazily keeps the compiling out of the start of every command.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
