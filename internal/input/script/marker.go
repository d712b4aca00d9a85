package script

import (
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// markedOperator is the name with which a marker means the operator.
const markedOperator = "operator"

var (
	// marker matches a comment of any common language. The first group opens the comment, and the second has the names.
	// After a backtick the comment is only quoted, as in a saved report that suggests a marker.
	marker = regexp.MustCompile(
		`(?:^|[^:\x60])(<!--|#|//|/\*|--|;)[- \t]*capiflags:[ \t]*([a-zA-Z][\w.-]*(?:[, \t]+\w[\w.-]*)*)`)
	// writtenVersion matches a version that is not a part of an address. A file's extension is not a part of it.
	writtenVersion = regexp.MustCompile(
		`(?:^|[^\d.])(v?\d+\.\d+\.\d+(?:-\w+(?:-\w+|\.\d\w*)*)?)(?:$|[^\d.]|\.\D|\.$)`)
	// assignedName matches the variable that a line sets, and blockName the name of a block such as variable "x" {.
	assignedName = regexp.MustCompile(`([\w-]+)["']?\s*[:?]?[:=]`)
	blockName    = regexp.MustCompile(`"([\w-]+)"\s*\{`)
)

// readMarkers records the versions that comments mark. In prose, any but an HTML comment is only an example.
func (r *reader) readMarkers(isProse bool) {
	lines := r.split("\n")
	for i, line := range lines {
		if !strings.Contains(line.text, "capiflags:") {
			continue
		}
		match := marker.FindStringSubmatchIndex(line.text)
		if match == nil || isProse && line.group(match, 1).text != "<!--" {
			continue
		}
		names := strings.Fields(strings.ReplaceAll(line.group(match, 2).text, ",", " "))
		isName := func(word string) bool { return word == markedOperator || strings.Contains(word, "-") }
		if len(names) > 1 && !isName(names[0]) && !strings.Contains(line.group(match, 2).text, ",") {
			continue // A sentence about capiflags.
		}
		r.mark(names, line.from(match[2]), lines[:min(i+2, len(lines))], i)
	}
}

// mark pins providers to the first version on the line at an index, or else on the line after it.
func (r *reader) mark(names []string, comment traced, lines []traced, index int) {
	fail := func(format string, values ...any) {
		r.findings = append(r.findings,
			manifest.Incomplete(translate.CodeUnreadForm, r.position(comment), format, values...))
	}
	var version traced
	for ; index < len(lines) && version.text == ""; index++ {
		if match := writtenVersion.FindStringSubmatchIndex(lines[index].text); match != nil {
			version = lines[index].group(match, 1)
		}
	}
	if version.text == "" {
		fail("the marker has no version such as v1.2.3 on its line or the next; move it to the version")
		return
	}
	for _, name := range names {
		p, err := r.markedProvider(name)
		if err != nil {
			fail("the marker is not read: %v", err)
			continue
		}
		p.pin(r.source, version)
		p.at, p.variable = p.versionAt, variableOf(lines[:index])
		r.marked = append(r.marked, p)
	}
}

// markedProvider returns the provider that a name in a marker means. A provider that the catalog lacks needs its
// full label.
func (r *reader) markedProvider(name string) (*Provider, error) {
	if name == markedOperator {
		return &Provider{name: manifest.OperatorName}, nil
	}
	label, err := r.Registry.Find(name)
	if problem, meant := r.Registry.CheckProviderName(name); err != nil && problem == "" && meant == "" {
		label = name
	}
	for _, t := range slices.Backward(providerTypes) {
		if rest, ok := strings.CutPrefix(label, t.prefix()); ok && (t.prefix() != "" || err == nil) {
			return &Provider{providerType: t, name: rest}, nil
		}
	}
	return nil, err
}

// variableOf returns how another file would refer to the variable that the last of some lines sets, or "".
func variableOf(lines []traced) string {
	names := assignedName.FindAllStringSubmatch(lines[len(lines)-1].text, -1)
	if len(names) == 0 {
		return ""
	}
	if name := names[0][1]; name != "default" {
		// A name of one word, such as version, is in too many files to be a reference.
		if isCompound := strings.ContainsAny(name, "_-") || name != strings.ToLower(name); isCompound {
			return name
		}
		return ""
	}
	for _, line := range slices.Backward(lines) {
		if block := blockName.FindStringSubmatch(line.text); block != nil {
			return "var." + block[1]
		}
	}
	return ""
}

// onlyVersions returns the note for a file with markers.
func onlyVersions(marked []*Provider) manifest.Finding {
	var labels []string
	for _, p := range marked {
		if !slices.Contains(labels, p.label()) {
			labels = append(labels, p.label())
		}
	}
	return manifest.Finding{Position: marked[0].at, Finding: translate.Finding{
		Severity: translate.Note, Code: translate.CodeUnreadForm,
		Message: "only the marked versions in this file are read, and no settings: " + text.List(labels),
	}}
}
