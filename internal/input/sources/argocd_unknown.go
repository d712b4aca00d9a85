package sources

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/translate"
)

// An ApplicationSet's template may use what only a cluster or a service knows. Such a part is rendered as a marker:
// ⟦NAME⟧ for a parameter, and ⟦?TEXT⟧ for any other expression. Unlike {{ }}, a marker is valid
// in plain YAML, and cannot be mistaken for a template that is meant for Helm.
var (
	unknown      = regexp.MustCompile(`⟦[^⟧]*⟧`)
	unknownLogic = regexp.MustCompile(`⟦\?[^⟧]*⟧`)
	notInMarker  = regexp.MustCompile(`[^\w.?-]+`)
	// clusterIdentity matches the parameters that only label what is deployed.
	clusterIdentity = regexp.MustCompile(`⟦(?:name|nameNormalized|server)⟧`)
)

func marker(name string) string { return "⟦" + notInMarker.ReplaceAllString(name, "_") + "⟧" }

func hide(text string) string { return unknown.ReplaceAllLiteralString(text, manifest.Hidden) }

// withoutLogic drops the expressions that may stand for whole lines, so that the other lines can be parsed.
func withoutLogic(text string) string { return unknownLogic.ReplaceAllLiteralString(text, "") }

// known returns a text, or "" if a part of the text is unknown.
func known(text string) string {
	if unknown.MatchString(text) {
		return ""
	}
	return text
}

func notRendered(at manifest.Document) manifest.Finding {
	return manifest.Incomplete(translate.CodeNotModelled, at.Position(),
		"this cannot be rendered from the repository alone, so its effect on providers is not checked; "+
			manifest.CheckRendered)
}

// unknownIn reports the settings of an Application's source that are not fully known.
func unknownIn(entry manifest.Document) (findings []manifest.Finding) {
	settings := []manifest.Document{
		entry.Get("helm", "values"), entry.Get("helm", "valuesObject"), entry.Get("helm", "parameters"),
		entry.Get("kustomize"), entry.Get("directory"), entry.Get("chart"), entry.Get("path"),
	}
	if entry.Get("chart").Exists() {
		settings = append(settings, entry.Get("targetRevision"))
	}
	for _, setting := range settings {
		isKnown := true
		setting.RewriteWithKeys(func(text string) string {
			isKnown = isKnown && !unknown.MatchString(clusterIdentity.ReplaceAllString(text, ""))
			return text
		})
		if !isKnown {
			findings = append(findings, notRendered(setting))
		}
	}
	return findings
}

// choice holds pairs of a marker and the text that is assumed for it.
type choice []string

func (c choice) apply(text string) string {
	for pair := range slices.Chunk(c, 2) {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// choose returns the values that a pattern's markers must have for the pattern to name a file.
func choose(pattern, file string) (c choice, ok bool) {
	markers := unknown.FindAllString(pattern, -1)
	if len(markers) == 0 {
		return nil, true
	}
	expression := strings.NewReplacer(`\*\*/`, ".*", `\*`, ".*").Replace(regexp.QuoteMeta(pattern))
	match := regexp.MustCompile(`(?:^|/)` + unknown.ReplaceAllString(expression, `([^/]*)`) + "$").
		FindStringSubmatch(filepath.ToSlash(file))
	for i := 1; i < len(match); i++ {
		if earlier := c.apply(markers[i-1]); earlier != markers[i-1] && earlier != match[i] {
			return nil, false
		}
		c = append(c, markers[i-1], match[i])
	}
	return c, match != nil
}

// guess fills in the unknown parts of an Application's paths. It returns a choice for each file that a path matches.
func (g *generation) guess(app manifest.Document) []choice {
	all := []choice{nil}
	for _, entry := range entries(app) {
		patterns, seen := []string{entry.Text("path")}, map[string]bool{}
		for _, file := range entry.Items("helm", "valueFiles") {
			name, atTop := fromTop(file.Text())
			if !atTop {
				name = entry.Text("path") + "/" + name
			}
			// Optional files of one shape, such as ENV.yaml and CLUSTER.yaml, cannot be told apart. Each counts once.
			if shape := hide(name); !seen[shape] || !entry.Bool("helm", "ignoreMissingValueFiles") {
				patterns, seen[shape] = append(patterns, name), true
			}
		}
		for _, pattern := range patterns {
			var next []choice
			for _, earlier := range all {
				choices := g.choices(earlier.apply(pattern))
				if !g.spend(len(choices) - 1) {
					return nil
				}
				for _, c := range choices {
					next = append(next, slices.Concat(earlier, c))
				}
			}
			all = next
		}
	}
	return all
}

// choices returns at least one choice, which is empty if no file matches the pattern.
func (g *generation) choices(pattern string) (all []choice) {
	pattern = path.Clean(strings.TrimPrefix(pattern, "/"))
	first := unknown.FindString(pattern)
	if first == "" || first == pattern {
		return []choice{nil}
	}
	for _, found := range g.env.Paths("", unknown.ReplaceAllString(pattern, "*")) {
		if c, ok := choose(pattern, found); ok {
			all = append(all, c)
		}
	}
	if len(all) > 0 {
		return all
	}
	// A parameter at the start of a path may be a parent folder, such as gitops/, which Paths finds by itself.
	rest, isLeading := strings.CutPrefix(pattern, first)
	if !isLeading || !strings.Contains(rest, "/") {
		return []choice{nil}
	}
	for _, c := range g.choices(rest) {
		all = append(all, append(choice{first, ""}, c...))
	}
	return all
}
