// Package help reads a program's flags from the usage text that pflag or Go's flag package prints, either in
// response to --help or in the log of a crash.
package help

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// ErrNoFlags is returned for text that lists no flags.
var ErrNoFlags = errors.New("no list of flags found; " +
	"pass the manager's --help output, or the whole log of a pod that crashed on an unknown flag")

const namePattern = `([A-Za-z0-9][-A-Za-z0-9_.]*)`

// A log may add any prefix to a line, so the flag patterns start at the indent that the parser itself prints.
var (
	pflagLine = regexp.MustCompile(`(?:^\s*|  )(?:-([A-Za-z0-9]), |(?:^|    ))--` + namePattern +
		`( \S.*?)?(\[=.*?\])?(?:\s{2,}(.*)|\s*)$`)
	flagLine = regexp.MustCompile(`(?:^\s{0,2}|  )-` + namePattern + `( \S[^\t]*?)?(?:(?:\t| {2,})(\S.*)|\s*)$`)
	gateLine = regexp.MustCompile(namePattern +
		`=true\|false \((?:(ALPHA|BETA|DEPRECATED|GA)? ?- )?default=(true|false)\)`)
	defaultSuffix = regexp.MustCompile(`\(default ("(?:[^"\\]|\\.)*"|\[[^\]]*\]|[^\s"()]+)\)(?: \(DEPRECATED: .*\))?$`)
	colors        = regexp.MustCompile(`\x1b\[[0-9;]*m`)
)

var stages = map[string]v1alpha1.Stage{
	"ALPHA": v1alpha1.StageAlpha, "BETA": v1alpha1.StageBeta, "DEPRECATED": v1alpha1.StageDeprecated,
	"GA": v1alpha1.StageGA, "": v1alpha1.StageGA,
}

// entry is one flag's part of the text.
type entry struct {
	name, shorthand, typeWord string
	// usage holds the flag's description, line by line. Other output of the program may follow it.
	usage []string
}

// Read returns the flags and gates that text lists. Usage text hides deprecated flags and GA gates, so the result
// is partial. Roles are left unset.
func Read(text string) (v1alpha1.ProviderFlagSetSpec, error) {
	lines := printedLines(text)
	spec := v1alpha1.ProviderFlagSetSpec{Partial: true, Parser: v1alpha1.ParserPflag}
	entries := pflagEntries(lines)
	if standard := flagEntries(lines); len(standard) > len(entries) {
		spec.Parser, entries = v1alpha1.ParserFlag, standard
	}
	seen, gates := map[string]bool{"help": true}, map[string]v1alpha1.FeatureGate{}
	for _, e := range entries {
		// A log may hold the usage text of several crashes. Prefer the first, because the last may be truncated.
		if seen[e.name] || !translate.ValidName(e.name) {
			continue
		}
		f := e.flag(spec.Parser)
		for _, match := range gateLine.FindAllStringSubmatch(strings.Join(e.usage, "\n"), -1) {
			f.Type, f.Default = v1alpha1.TypeMapStringBool, ""
			gates[match[1]] = v1alpha1.FeatureGate{Name: match[1], Stage: stages[match[2]], Default: match[3] == "true"}
		}
		seen[e.name], spec.Flags = true, append(spec.Flags, f)
	}
	if len(spec.Flags) == 0 {
		return spec, ErrNoFlags
	}
	slices.SortFunc(spec.Flags, func(a, b v1alpha1.Flag) int { return cmp.Compare(a.Name, b.Name) })
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		if name != "AllAlpha" && name != "AllBeta" && translate.ValidName(name) {
			spec.FeatureGates = append(spec.FeatureGates, gates[name])
		}
	}
	return spec, nil
}

// printedLines returns the lines that the program printed, unwrapped from a container runtime's JSON log format.
func printedLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		var record struct {
			Log *string `json:"log"`
		}
		if strings.HasPrefix(line, "{") && json.Unmarshal([]byte(line), &record) == nil && record.Log != nil {
			line = *record.Log
		}
		line = colors.ReplaceAllString(line, "")
		// Text copied from a web page is indented with no-break spaces.
		lines = append(lines, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\u00a0", " "))
	}
	return lines
}

// pflagEntries finds the flags in the usage that pflag prints.
func pflagEntries(lines []string) []*entry {
	var entries []*entry
	// The continuation lines of a description may look like flags, but they are indented further.
	column := -1
	for _, line := range lines {
		switch at := pflagLine.FindStringSubmatchIndex(line); {
		case at != nil && (column < 0 || at[4] < column+continuationIndent):
			e := &entry{group(line, at, 2), group(line, at, 1), group(line, at, 3), []string{group(line, at, 5)}}
			if group(line, at, 4) != "" {
				e.typeWord = "optional"
			}
			column, entries = at[4], append(entries, e)
		case len(entries) > 0 && strings.Contains(line, strings.Repeat(" ", continuationIndent)):
			last := entries[len(entries)-1]
			last.usage = append(last.usage, strings.TrimSpace(line))
		default:
			column = -1
		}
	}
	return entries
}

// continuationIndent distinguishes a continuation line from a new flag. Descriptions are indented by more than
// this, and the prefixes that a log adds differ in length by less.
const continuationIndent = 8

// flagEntries finds the flags in the usage that Go's flag package prints.
func flagEntries(lines []string) []*entry {
	var entries []*entry
	column := -1
	for i, line := range lines {
		if column >= 0 && isFlagUsage(line, column) {
			last := entries[len(entries)-1]
			last.usage = append(last.usage, strings.TrimSpace(line))
			continue
		}
		column = -1
		// A flag's description is on the next line, except that a one-letter boolean flag has it on the same line.
		at := flagLine.FindStringSubmatchIndex(line)
		if at != nil && (at[6] >= 0 && at[3]-at[2] == 1 || i+1 < len(lines) && isFlagUsage(lines[i+1], at[2])) {
			column = at[2]
			e := &entry{name: group(line, at, 1), typeWord: group(line, at, 2), usage: []string{group(line, at, 3)}}
			entries = append(entries, e)
		}
	}
	return entries
}

// isFlagUsage reports whether line is indented like the description of a flag whose name starts at column. The flag
// package indents with a tab, which may have been converted to spaces.
func isFlagUsage(line string, column int) bool {
	return strings.Contains(line, "    \t") || len(line) > column+3 && strings.TrimSpace(line[column-1:column+3]) == ""
}

// group returns a submatch, or "" if the group did not participate in the match.
func group(line string, match []int, i int) string {
	return strings.TrimSpace(line[max(0, match[2*i]):max(0, match[2*i+1])])
}

// typeWords maps the word after a flag's name to its type. If the description has a back-quoted word, the parser
// prints that word instead, and the type is unknown.
var typeWords = map[string]v1alpha1.FlagType{
	"": v1alpha1.TypeBool, "string": v1alpha1.TypeString, "duration": v1alpha1.TypeDuration,
	"int": v1alpha1.TypeInt, "int32": v1alpha1.TypeInt32, "uint": v1alpha1.TypeUint,
	"uint16": v1alpha1.TypeUint16, "uint32": v1alpha1.TypeUint32,
	"float": v1alpha1.TypeFloat64, "float32": v1alpha1.TypeFloat32,
	"strings": v1alpha1.TypeStringSlice, "stringArray": v1alpha1.TypeStringArray,
	"mapStringBool": v1alpha1.TypeMapStringBool, "Level": v1alpha1.TypeLevel, "quantity": v1alpha1.TypeQuantity,
}

// libraryTypes are the types of klog's and zap's flags, for which help says only "value".
var libraryTypes = map[string]v1alpha1.FlagType{"v": v1alpha1.TypeLevel, "zap-log-level": v1alpha1.TypeZapLevel}

// zeroDefaults are the defaults that help leaves out.
var zeroDefaults = map[v1alpha1.FlagType]string{
	v1alpha1.TypeBool: "false", v1alpha1.TypeDuration: "0s",
	v1alpha1.TypeInt: "0", v1alpha1.TypeInt32: "0", v1alpha1.TypeUint: "0", v1alpha1.TypeUint16: "0",
	v1alpha1.TypeUint32: "0", v1alpha1.TypeFloat32: "0", v1alpha1.TypeFloat64: "0",
}

func (e *entry) flag(parser v1alpha1.Parser) v1alpha1.Flag {
	f := v1alpha1.Flag{Name: e.name, Shorthand: e.shorthand, Type: cmp.Or(typeWords[e.typeWord], v1alpha1.TypeUnknown)}
	if library, ok := libraryTypes[e.name]; ok && f.Type == v1alpha1.TypeUnknown {
		f.Type = library
	}
	f.Default = zeroDefaults[f.Type]
	for _, line := range e.usage {
		f.Deprecated = f.Deprecated || parser == v1alpha1.ParserPflag && strings.Contains(line, "(DEPRECATED: ")
		match := defaultSuffix.FindStringSubmatch(line)
		if match == nil || !isDefault(f.Type, match[1]) {
			continue
		}
		f.Default = match[1]
		if unquoted, err := strconv.Unquote(match[1]); err == nil {
			f.Default = unquoted
		} else if strings.HasPrefix(f.Default, "[") {
			f.Default = strings.Trim(f.Default, "[]")
		}
	}
	return f
}

// isDefault distinguishes the parser's "(default 10)" from similar words at the end of a description.
func isDefault(t v1alpha1.FlagType, text string) bool {
	var err error
	switch t {
	case v1alpha1.TypeBool:
		return text == "true"
	case v1alpha1.TypeString:
		return strings.HasPrefix(text, `"`)
	case v1alpha1.TypeStringSlice, v1alpha1.TypeStringArray:
		return strings.HasPrefix(text, "[") && !strings.Contains(text, `"`)
	case v1alpha1.TypeDuration:
		_, err = time.ParseDuration(text)
	case v1alpha1.TypeFloat32, v1alpha1.TypeFloat64:
		_, err = strconv.ParseFloat(text, 32)
	default:
		if zeroDefaults[t] != "" || t == v1alpha1.TypeLevel {
			_, err = strconv.ParseInt(text, 10, 64)
		}
	}
	return err == nil
}
