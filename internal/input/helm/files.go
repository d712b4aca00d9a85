package helm

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// IsMetadata reports whether a file at the top of a chart may list dependencies.
func IsMetadata(name string) bool { return name == MetadataFile || name == requirementsFile }

// IsValues reports whether a file at the top of a chart holds values.
func IsValues(name string) bool {
	return strings.HasPrefix(name, "values") && strings.HasPrefix(path.Ext(name), ".y")
}

// MayHoldManifests reports whether a file of a chart is neither prose nor the schema of the values.
func MayHoldManifests(name string) bool {
	name = path.Base(name)
	return path.Ext(name) != ".md" && name != "NOTES.txt" && name != "values.schema.json"
}

// FileNames holds the prefixes of the top-level file and folder names that a chart's templates read through .Files.
type FileNames []string

var fileCall = regexp.MustCompile(`^\.Files\.(Get|GetBytes|Lines|Glob)\b[\s(]*(?:printf\s+)?("[^"/*%?{\[]*)?`)

// Add adds the names that a template reads. A computed name may be any name, unless a Glob could have given it.
func (n *FileNames) Add(template []byte) {
	const marker = ".Files."
	for rest := template; ; rest = rest[len(marker):] {
		i := bytes.Index(rest, []byte(marker))
		if i < 0 {
			return
		}
		rest = rest[i:]
		match := fileCall.FindSubmatch(rest[:min(len(rest), 200)])
		if match != nil && (len(match[2]) > 0 || string(match[1]) == "Glob" ||
			!bytes.Contains(template, []byte(".Files.Glob"))) {
			*n = append(*n, strings.TrimPrefix(string(match[2]), `"`))
		}
	}
}

// Has reports whether the templates may read a file or a folder at the top of their chart, other than Helm's own.
func (n FileNames) Has(name string) bool {
	isOwn := name == "templates" || name == "charts" || name == "crds" || IsMetadata(name) || IsValues(name)
	return !isOwn && slices.ContainsFunc(n, func(start string) bool { return strings.HasPrefix(name, start) })
}

// inputs returns the files of the chart and its subcharts whose content can end up in the rendered objects.
func (c *Chart) inputs() (all [][]byte) {
	var read FileNames
	for _, key := range c.templates() {
		read.Add(c.files[key].data)
	}
	for key, f := range c.files {
		top, _, _ := strings.Cut(key, "/")
		if MayHoldManifests(key) && (top == "templates" || key == ValuesFile || read.Has(top)) {
			all = append(all, f.data)
		}
	}
	for _, d := range c.Dependencies {
		if d.Chart != nil {
			all = append(all, d.Chart.inputs()...)
		}
	}
	return all
}

// templates returns the sorted keys of the chart's own templates.
func (c *Chart) templates() (keys []string) {
	for key := range c.files {
		if strings.HasPrefix(key, "templates/") && MayHoldManifests(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// ignoreRules are the lines of a .helmignore.
type ignoreRules []string

// ignores reports whether Helm leaves out the file or folder at a path within the chart. Unlike in Git, the first rule
// that fits decides, and a rule with "!" fits whatever its pattern does not match.
func (rules ignoreRules) ignores(key string, isDir bool) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		if rule = strings.TrimSpace(rule); rule == "" || rule[0] == '#' {
			return false
		}
		pattern, negated := strings.CutPrefix(rule, "!")
		pattern, onlyDirs := strings.CutSuffix(pattern, "/")
		name := key
		if !strings.Contains(pattern, "/") {
			name = path.Base(key)
		}
		matches, _ := path.Match(strings.TrimPrefix(pattern, "/"), name) // A malformed pattern matches nothing.
		return (matches && (isDir || !onlyDirs)) != negated
	})
}
