package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/translate"
)

const hidden = "***"

var (
	usageLine = regexp.MustCompile(`(?m)^  -\w[-\w.]*( \w+)?(\n    )?\t`)
	errorLine = regexp.MustCompile(`^(panic:|[EF]\d{4} |Error:)|\bERROR\b|\berr=|"err(or)?": ?"`)
	// logHeader is klog's header, or a time at the start of a line.
	logHeader = regexp.MustCompile(`^([IWEF]\d{4} [^\]]*\] |\d{4}[-/]\d\d[-/]\d\d[T ]\S+\s+)`)
	// credential is a URL's user and password, or a long run of letters and digits.
	credential = regexp.MustCompile(
		`[^/\s:@]+:[^/\s@]+@|\b[A-Za-z0-9+_]*\d[A-Za-z0-9+_]{23,}|\b[A-Za-z0-9+_]{23,}\d[A-Za-z0-9+_]*`)
	quoted = regexp.MustCompile(`\\"[^"]*\\"`)
)

// cause finds in a container's termination message why it ended. It shows no
// value of an argument or a variable that the plan does not manage.
func cause(message string, c corev1.Container, plan translate.Plan) string {
	if refusal := flagError(message); refusal != "" {
		return refusal
	}
	args := slices.Concat(c.Command[min(1, len(c.Command)):], c.Args)
	// Go's flag package prints its error before the usage, and the kubelet keeps only the end.
	if len(usageLine.FindAllStringIndex(message, 3)) == 3 {
		return "it refuses " + cmp.Or(suspectFlag(args, plan), "an argument") +
			" and prints its usage; `kubectl logs --previous` starts with the error"
	}
	lines := strings.Split(strings.TrimSpace(message), "\n")
	line := lines[len(lines)-1]
	for _, candidate := range lines {
		if errorLine.MatchString(candidate) {
			line = candidate
		}
	}
	line = strings.Join(strings.Fields(logHeader.ReplaceAllString(line, "")), " ")
	for _, value := range unmanagedValues(args, c.Env, plan) {
		line = strings.ReplaceAll(line, value, hidden)
	}
	// What a $(VAR) stands for is not known here, and Go's errors put such values in quotes.
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "$(") }) {
		line = quoted.ReplaceAllLiteralString(line, hidden)
	}
	return credential.ReplaceAllLiteralString(line, hidden)
}

// suspectFlag returns one of the arguments' flags that the release is not known to take.
func suspectFlag(args []string, plan translate.Plan) string {
	for _, f := range plan.Findings {
		switch f.Code {
		case translate.CodeUnknownFlag, translate.CodeInvalidValue, translate.CodeTranslated, translate.CodeDroppedFlag:
			if f.Flag != "" && slices.ContainsFunc(args, func(a string) bool { return cmdline.FlagName(a) == f.Flag }) {
				return "an argument, most likely --" + f.Flag + ","
			}
		default:
		}
	}
	return ""
}

// unmanagedValues lists what to hide, the longest first. Booleans and values of
// one or two characters tell nothing, and would match all over a message.
func unmanagedValues(args []string, env []corev1.EnvVar, plan translate.Plan) []string {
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
			slices.ContainsFunc(plan.Settings, func(s translate.Setting) bool { return s.Value == value })
	})
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}

const (
	flagName = `(-{1,2}[A-Za-z0-9][-\w.]*)`
	badValue = `invalid (?:argument|value|boolean value) "(?:[^"\\]|\\.)*" for (?:flag )?"?(?:-\w, )?` + flagName
)

// flagErrors are the ways in which pflag and flag refuse a command line. Only
// names are taken from a match: the rest may be a value that capiflags does not manage.
var flagErrors = []struct {
	pattern *regexp.Regexp
	text    string
}{
	{regexp.MustCompile(badValue + `.*(unrecognized feature gate: \w+)`), "invalid argument for $1: $2"},
	{regexp.MustCompile(badValue), "invalid argument for $1"},
	{regexp.MustCompile(`unknown flag: ` + flagName), "unknown flag: $1"},
	{regexp.MustCompile(`unknown shorthand flag: '(\w)'`), "unknown shorthand flag: '$1'"},
	{regexp.MustCompile(`flag provided but not defined: ` + flagName), "flag provided but not defined: $1"},
	{regexp.MustCompile(`flag needs an argument: ` + flagName), "flag needs an argument: $1"},
	{regexp.MustCompile(`bad flag syntax: `), "bad flag syntax"},
}

// flagError finds the parser's complaint in a container's termination message.
func flagError(message string) string {
	for _, known := range flagErrors {
		if match := known.pattern.FindStringSubmatchIndex(message); match != nil {
			return string(known.pattern.ExpandString(nil, known.text, message, match))
		}
	}
	return ""
}
