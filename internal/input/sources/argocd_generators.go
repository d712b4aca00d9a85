package sources

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

var (
	// anything is what a generator yields when its parameters cannot be read from the repository.
	anything = parameters{remote: []string{"*"}}
	// anyCluster is what the cluster generator yields.
	anyCluster = parameters{remote: []string{"name", "nameNormalized", "server", "project", "metadata", "clusters"}}
)

// generate returns the parameters that a generator yields. In a matrix, given are those of the generator before it.
func (g *generation) generate(generator manifest.Document, given parameters) (all []parameters) {
	g.allow(generator, "list", "git", "matrix", "merge", "selector",
		"clusters", "clusterDecisionResource", "scmProvider", "pullRequest", "plugin")
	for kind, settings := range generator.Entries() {
		if !g.spend(0) {
			return nil
		}
		var sets []parameters
		switch kind {
		case "selector":
		case "matrix":
			sets = g.matrix(settings, given)
		case "merge":
			sets = g.merge(settings, given)
		default:
			sets = g.leaf(kind, settings, given)
			g.spend(len(sets))
		}
		selector := g.render(generator.Get("selector"), given)
		for _, p := range sets {
			if values := settings.Get("values"); values.Exists() {
				p = p.with(g.parse(manifest.Document{}.With(g.render(values, p.with(given)), "values")))
			}
			if mayMatch(selector, p) {
				all = append(all, p)
			}
		}
	}
	return all
}

func (g *generation) leaf(kind string, settings manifest.Document, given parameters) (sets []parameters) {
	render := func(d manifest.Document) manifest.Document {
		if given.values == nil {
			return d
		}
		return g.render(d, given)
	}
	switch kind {
	case "list":
		g.allow(settings, "elements", "elementsYaml", "template")
		text := render(settings.Get("elementsYaml"))
		more, err := text.Embedded()
		for _, element := range append(render(settings.Get("elements")).Items(), more.Items()...) {
			sets = append(sets, g.parse(element))
		}
		if err != nil || unknown.MatchString(text.Text()) && len(more.Items()) == 0 {
			sets = append(sets, anything)
		}
		return sets
	case "git":
		g.allow(settings, "repoURL", "revision", "directories", "files", "pathParamPrefix", "values",
			"requeueAfterSeconds", "template")
		for _, entry := range append(settings.Items("directories"), settings.Items("files")...) {
			g.allow(entry, "path", "exclude")
		}
		return g.git(render(settings.Pick("directories", "files", "pathParamPrefix")))
	case "clusters":
		g.allow(settings, "selector", "values", "flatList", "template")
		labels := render(settings.Get("selector", "matchLabels"))
		return []parameters{anyCluster.with(g.parse(manifest.Document{}.With(labels, "metadata", "labels")))}
	default:
		return []parameters{anything}
	}
}

// parse returns the parameters that a mapping holds.
func (g *generation) parse(mapping manifest.Document) (p parameters) {
	if mapping.Exists() && json.Unmarshal(yamledit.JSON(mapping.Node), &p.values) != nil {
		return anything
	}
	if !g.isGo {
		p.values = flatten(map[string]any{}, "", p.values)
	}
	return p
}

// mayMatch applies a label selector to parameters. A requirement on an unknown parameter may hold.
func mayMatch(selector manifest.Document, p parameters) bool {
	for key, wanted := range selector.Entries("matchLabels") {
		if value, ok := p.get(key); !ok || value != wanted.Text() && !unknown.MatchString(value+wanted.Text()) {
			return false
		}
	}
	return !slices.ContainsFunc(selector.Items("matchExpressions"), func(requirement manifest.Document) bool {
		value, exists := p.get(requirement.Text("key"))
		isIn := exists && slices.ContainsFunc(requirement.Items("values"), func(d manifest.Document) bool {
			return d.Text() == value
		})
		fails := map[string]bool{"In": !isIn, "NotIn": isIn, "Exists": !exists, "DoesNotExist": exists}
		return fails[requirement.Text("operator")] && !unknown.MatchString(value)
	})
}

// matrix combines each result of one generator with each result of the next. The earlier generator wins.
func (g *generation) matrix(settings manifest.Document, given parameters) []parameters {
	g.allow(settings, "generators", "template")
	sets := []parameters{{}}
	for i, child := range settings.Items("generators") {
		var next []parameters
		for _, earlier := range sets {
			context := given
			if i > 0 {
				context = earlier.with(given)
			}
			for _, p := range g.generate(child, context) {
				next = append(next, p.with(earlier))
			}
		}
		sets = next
	}
	return sets
}

// merge lays the later generators over the first. If only a cluster knows
// the value of a merge key, the key may or may not match, so both outcomes count.
func (g *generation) merge(settings manifest.Document, given parameters) (sets []parameters) {
	g.allow(settings, "generators", "mergeKeys", "template")
	keyOf := func(p parameters) (key string) {
		for _, name := range settings.Items("mergeKeys") {
			value, _ := p.get(name.Text())
			key += strconv.Quote(value)
		}
		return known(key)
	}
	for i, child := range settings.Items("generators") {
		overrides := g.generate(child, given)
		if i == 0 {
			sets = overrides
			continue
		}
		byKey := map[string][]parameters{}
		for _, over := range overrides {
			byKey[keyOf(over)] = append(byKey[keyOf(over)], over)
		}
		for j, base := range sets {
			possible := overrides
			if key := keyOf(base); key != "" {
				if possible = byKey[""]; len(byKey[key]) > 0 {
					sets[j] = base.with(byKey[key][0])
				}
			}
			if !g.spend(len(possible)) {
				return nil
			}
			for _, over := range possible {
				sets = append(sets, base.with(over))
			}
		}
	}
	return sets
}

// git returns the parameters of the folders or the files that a Git generator selects.
func (g *generation) git(settings manifest.Document) (sets []parameters) {
	list, isDir := settings.Items("directories"), true
	if len(list) == 0 {
		list, isDir = settings.Items("files"), false
	}
	done := map[string]bool{}
	for _, entry := range list {
		if entry.Bool("exclude") {
			for _, found := range g.find(known(entry.Text("path")), isDir) {
				done[found] = true
			}
		}
	}
	for _, entry := range list {
		pattern := path.Clean(entry.Text("path"))
		matches := g.find(unknown.ReplaceAllString(pattern, "*"), isDir)
		mayBeElsewhere := !strings.Contains(pattern, "/") || g.env.isElsewhere(pattern)
		if len(matches) == 0 && !entry.Bool("exclude") && mayBeElsewhere {
			sets = append(sets, anything)
		}
		for _, found := range matches {
			chosen, fits := choose(pattern, found)
			if done[found] || !fits || entry.Bool("exclude") {
				continue
			}
			done[found] = true
			place := g.place(settings.Text("pathParamPrefix"), g.env.FromTop(found), isDir)
			place.chosen = chosen
			for _, p := range g.contents(found, isDir) {
				sets = append(sets, p.with(place))
			}
		}
	}
	return sets
}

// find returns the folders or the files that match a pattern. Argo CD lists files with `git ls-files`, for which a
// wildcard also matches a slash.
func (g *generation) find(pattern string, isDir bool) []string {
	key := strconv.FormatBool(isDir) + pattern
	if found, ok := g.files[key]; ok || pattern == "" {
		return found
	}
	found := g.env.Paths("", pattern)
	if base, rest := doublestar.SplitPattern(pattern); !isDir && strings.Contains(rest, "*") {
		dir, matches := cmp.Or(g.env.Paths("", base)...), matcher(rest)
		for _, file := range g.env.Paths(dir, "**/*"+path.Ext(rest)) {
			if dir != "" && matches(strings.TrimPrefix(g.env.FromTop(file), g.env.FromTop(dir)+"/")) {
				found = append(found, file)
			}
		}
	}
	g.files[key] = slices.DeleteFunc(found, func(found string) bool { return g.env.IsDir(found) != isDir })
	return g.files[key]
}

// contents returns the parameters in a file, which holds a mapping or a list of mappings.
func (g *generation) contents(found string, isDir bool) (sets []parameters) {
	if isDir {
		return []parameters{{}}
	}
	content, err := g.env.Document(found)
	if err != nil {
		return []parameters{anything}
	}
	if !content.Exists() || content.Node.ShortTag() != "!!seq" {
		return []parameters{g.parse(content)}
	}
	for _, item := range content.Items() {
		sets = append(sets, g.parse(item))
	}
	return sets
}

// place returns the parameters that describe where a folder or a file lies.
func (g *generation) place(prefix, name string, isDir bool) parameters {
	fields := map[string]any{}
	if !isDir {
		fields["filename"], fields["filenameNormalized"] = path.Base(name), normalize(path.Base(name))
		name = path.Dir(name)
	}
	fields["basename"], fields["basenameNormalized"] = path.Base(name), normalize(path.Base(name))
	values := map[string]any{"path": fields}
	if prefix != "" {
		values = map[string]any{prefix: values}
	}
	if g.isGo {
		fields["path"], fields["segments"] = name, strings.Split(name, "/")
		return parameters{values: values}
	}
	values, prefix = flatten(map[string]any{}, "", values), strings.TrimPrefix(prefix+".path", ".")
	values[prefix] = name
	for i, segment := range strings.Split(name, "/") {
		values[prefix+"["+strconv.Itoa(i)+"]"] = segment
	}
	return parameters{values: values}
}
