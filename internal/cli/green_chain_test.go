package cli

import (
	_ "embed"
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// link is one step of a chain, as testdata/deployers.txt describes it.
type link struct {
	name, files string
	header      map[string]string
}

//go:embed testdata/deployers.txt
var deployers string

func links() (all []link) {
	for _, part := range strings.Split(deployers, "\n== ")[1:] {
		header, files, _ := strings.Cut(part, "\n")
		name, pairs, _ := strings.Cut(header, ": ")
		l := link{name, files + "\n", map[string]string{}}
		for pair := range strings.FieldsSeq(pairs) {
			key, value, _ := strings.Cut(pair, "=")
			l.header[key] = value
		}
		all = append(all, l)
	}
	return all
}

// chain is a repository in txtar format, with a gap for one setting.
type chain struct {
	files        string
	sound, fatal string
	isModelled   bool
}

const gap = "<gap>"

func (c chain) text(value string) string { return strings.ReplaceAll(c.files, gap, value) }

// Unless a link has a setting of its own, the setting is the version: the older release lacks the gate MultiNetworks.
const soundVersion, fatalVersion = "v1.16.1", "v1.13.0"

// nest returns values that hold a value at a path.
func nest(path, value string) string {
	for _, key := range slices.Backward(strings.Split(path, ".")) {
		value = "{" + key + ": " + value + "}"
	}
	return value
}

var extraField = regexp.MustCompile(`(?m)^( *)<extra (.*)>$`)

// drawChain starts with a provider, and adds up to four deployers that each deploy the step before. Each step that sets
// the setting overrides the earlier steps, so only the last such step holds the gap.
func drawChain(t *rapid.T, hasHelm bool) chain {
	c := chain{sound: soundVersion, fatal: fatalVersion, isModelled: true}
	state := map[string]string{"gives": "nothing"}
	steps := 5 - rapid.IntRange(0, 4).Draw(t, "fewer deployers")
	for step := 0; step < steps || state["gives"] == "operator"; step++ {
		var fitting []link
		for _, l := range links() {
			needsPatch, needsHelm := strings.Contains(l.files, "<pointer>"), strings.Contains(l.files, "Chart.yaml")
			if slices.Contains(strings.Split(l.header["takes"], ","), state["gives"]) &&
				(!needsPatch || state["pointer"] != "") && (!needsHelm || hasHelm) {
				fitting = append(fitting, l)
			}
		}
		if len(fitting) == 0 {
			break
		}
		// Rapid favors small numbers and the ends of a list, so a hash spreads the draws over the links.
		hash := crc32.ChecksumIEEE(fmt.Append(nil, rapid.Uint64().Draw(t, "link"), c.files))
		l := fitting[int(hash>>8)%len(fitting)]
		if l.header["sound"] != "" {
			c.sound, c.fatal = l.header["sound"], l.header["fatal"]
		}
		if _, overrides := l.header["overrides"]; overrides {
			c.files = c.text(rapid.SampledFrom([]string{c.sound, c.fatal}).Draw(t, "overridden value"))
		}
		_, isUnmodelled := l.header["unmodelled"]
		c.isModelled = c.isModelled && !isUnmodelled
		fill := fillers(c, step, state).Replace
		c.files += fill(extraField.ReplaceAllStringFunc(l.files, func(line string) string {
			match := extraField.FindStringSubmatch(line)
			fields := strings.Split(match[2]+" | # none", " | ")
			fields = slices.Insert(slices.Repeat(fields, 4), 4, "futureField: x")
			field := rapid.SampledFrom(fields).Draw(t, "field")
			c.isModelled = c.isModelled && !strings.HasPrefix(field, "future")
			return match[1] + field
		}))
		next := maps.Clone(l.header)
		for _, key := range []string{"kind", "pointer", "key"} {
			if next[key] == "same" {
				next[key] = state[key]
			}
		}
		state = next
	}
	// A second provider keeps an input in which nothing is found from being incomplete for that reason alone.
	c.files += "-- other/aws.yaml --\napiVersion: operator.cluster.x-k8s.io/v1alpha2\nkind: InfrastructureProvider\n" +
		"metadata: {name: aws, namespace: capa-system}\nspec: {version: v2.10.0}\n"
	return c
}

// fillers returns the words that a link's files may use, given the header of the link before it.
func fillers(c chain, step int, before map[string]string) *strings.Replacer {
	spec := func(value string) string {
		return `{version: "` + value + `", manager: {featureGates: {MultiNetworks: true}}}`
	}
	values := func(value string) string {
		if before["gives"] == "operator" {
			return nest("infrastructure.vsphere", spec(value))
		}
		return nest(before["key"], `"`+value+`"`)
	}
	here, there := fmt.Sprint("step", step), fmt.Sprint("step", step-1)
	chart, source, path := "./"+there, "GitRepository", "path: "+there
	if before["gives"] == "operator" {
		chart, source, path = "cluster-api-operator", "HelmRepository", "chart: cluster-api-operator"
	}
	var files []string
	for _, match := range regexp.MustCompile(`-- `+there+`/(\S+) --`).FindAllStringSubmatch(c.files, -1) {
		files = append(files, match[1])
	}
	return strings.NewReplacer(
		"<files>", strings.Join(files, ", "),
		"<here>", here, "<there>", there, "<kind>", before["kind"], "<pointer>", before["pointer"],
		"<key>", before["key"], "<sound>", c.sound,
		"<spec>", spec(gap), "<templated spec>", spec("{{ .Values.setting }}"),
		"<values>", values(gap), "<sound values>", values(c.sound), "<variable values>", values("${SETTING}"),
		"<flux chart>", fmt.Sprintf("{spec: {chart: %s, sourceRef: {kind: %s, name: flux-system}}}", chart, source),
		"<argo chart>", path, "<chart>", strings.Replace(chart, "./", "../", 1),
	)
}
