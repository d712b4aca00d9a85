package argo

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// maxApplications bounds what one ApplicationSet generates.
const maxApplications = 1000

// parameters are what the generators give for one Application, by dotted name.
type parameters map[string]string

var (
	placeholder = regexp.MustCompile(`\{\{.*?\}\}`)
	// reference matches the inside of a placeholder that only looks a parameter up.
	reference = regexp.MustCompile(`^(?:index +)?\.?([\w./\[\]-]+)((?: +"[^"]*"| +\d+)*)(?: *\| *default +"([^"]*)")?(?: *\| *(?:quote|lower|normalize))?$`)
)

// nameOf returns the parameter that a placeholder looks up, in either syntax, and its default.
func nameOf(use string) (name, fallback string) {
	match := reference.FindStringSubmatch(strings.Trim(use, "{}- "))
	if match == nil {
		return use, ""
	}
	name = match[1]
	for _, key := range strings.Fields(match[2]) {
		name += "." + strings.Trim(key, `"`)
	}
	return name, match[3]
}

func (p parameters) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(use string) string {
		name, fallback := nameOf(use)
		if value, ok := p[name]; ok {
			return value
		}
		if fallback != "" {
			return fallback
		}
		return use
	})
}

// with returns the parameters with the scalars of a tree, under a prefix.
func (p parameters) with(prefix string, d manifest.Document) parameters {
	more := parameters{}
	maps.Copy(more, p)
	var add func(name string, d manifest.Document)
	add = func(name string, d manifest.Document) {
		for key, value := range d.Entries() {
			if value.Node.Kind == yaml.ScalarNode {
				more[name+key] = p.fill(value.Text())
			}
			add(name+key+".", value)
		}
	}
	add(prefix, d)
	return more
}

func applicationSet(o manifest.Object, repository manifest.Repository) []manifest.Source {
	template := o.Get("spec", "template")
	var sources []manifest.Source
	seen := map[string]bool{}
	for _, generator := range o.Items("spec", "generators") {
		for _, known := range generate(generator, parameters{}, repository) {
			for _, p := range guess(template, known, repository) {
				app := template.Rewrite(p.fill)
				identity := string(yamledit.JSON(app.Pick("spec").Node))
				if seen[identity] || len(seen) > maxApplications {
					continue
				}
				seen[identity] = true
				for _, s := range application(app, repository) {
					if s.Variant = app.Text("metadata", "name"); strings.Contains(s.Variant, "{{") {
						s.Variant = "#" + strconv.Itoa(len(seen))
					}
					sources = append(sources, s)
				}
			}
		}
	}
	return sources
}

// generate returns the parameters that a generator adds to some. One that asks
// a cluster or a service gives only its own values.
func generate(generator manifest.Document, given parameters, repository manifest.Repository) []parameters {
	var all []parameters
	for kind, settings := range generator.Entries() {
		sets := []parameters{given}
		switch kind {
		case "selector", "template":
			continue
		case "list":
			sets = nil
			for _, element := range settings.Items("elements") {
				sets = append(sets, given.with("", element))
			}
		case "git":
			sets = fromGit(settings, given, repository)
		case "matrix":
			for _, child := range settings.Items("generators") {
				var product []parameters
				for _, p := range sets[:min(len(sets), maxApplications)] {
					product = append(product, generate(child, p, repository)...)
				}
				sets = product
			}
		case "merge":
			sets = merged(settings, given, repository)
		}
		for _, p := range sets {
			all = append(all, p.with("values.", settings.Get("values")))
		}
	}
	return all
}

// merged lays the later generators over the first. Where a key is a cluster's,
// it may or may not fit, so both outcomes count.
func merged(settings manifest.Document, given parameters, repository manifest.Repository) []parameters {
	children := settings.Items("generators")
	if len(children) == 0 {
		return nil
	}
	var all []parameters
	for _, base := range generate(children[0], given, repository) {
		for _, child := range children[1:] {
			for _, over := range generate(child, given, repository) {
				differs, sure := false, true
				for _, key := range settings.Items("mergeKeys") {
					a, b := base[key.Text()], over[key.Text()]
					differs, sure = differs || a != "" && b != "" && a != b, sure && a != "" && a == b
				}
				both := maps.Clone(base)
				if maps.Copy(both, over); sure {
					base = both
				} else if !differs {
					all = append(all, both)
				}
			}
		}
		all = append(all, base)
	}
	return all
}

func fromGit(settings manifest.Document, given parameters, repository manifest.Repository) []parameters {
	var sets []parameters
	for _, key := range []string{"directories", "files"} {
		var included, excluded []string
		for _, entry := range settings.Items(key) {
			if pattern := given.fill(entry.Text("path")); entry.Bool("exclude") {
				excluded = append(excluded, repository.Paths("", pattern)...)
			} else {
				included = append(included, repository.Paths("", pattern)...)
			}
		}
		for _, found := range included {
			isDir := repository.IsDir(found)
			if slices.Contains(excluded, found) || isDir != (key == "directories") {
				continue
			}
			p, dir := given.with("", manifest.Document{}), repository.FromTop(found)
			if !isDir {
				content, _ := repository.Document(found) // One that cannot be read gives only its path.
				p, dir = given.with("", content), path.Dir(dir)
			}
			prefix := strings.TrimPrefix(settings.Text("pathParamPrefix")+".path", ".")
			p[prefix], p[prefix+".path"], p[prefix+".filename"] = dir, dir, filepath.Base(found)
			p[prefix+".basename"], p[prefix+".basenameNormalized"] = path.Base(dir), path.Base(dir)
			for i, segment := range strings.Split(dir, "/") {
				p[prefix+"["+strconv.Itoa(i)+"]"], p[prefix+".segments."+strconv.Itoa(i)] = segment, segment
			}
			sets = append(sets, p)
		}
	}
	return sets
}

// guess returns the parameters with each choice for those in the template's
// paths that only a cluster knows, going by the files that exist.
func guess(template manifest.Document, known parameters, repository manifest.Repository) []parameters {
	sets := []parameters{known}
	for _, entry := range entries(template) {
		patterns := []string{entry.Text("path")}
		for _, file := range entry.Items("helm", "valueFiles") {
			name, atTop := fromTop(file.Text())
			if !atTop {
				name = entry.Text("path") + "/" + name
			}
			patterns = append(patterns, name)
		}
		for _, pattern := range patterns {
			var next []parameters
			for _, p := range sets[:min(len(sets), maxApplications)] {
				next = append(next, choices(p.fill(pattern), p, repository)...)
			}
			sets = next
		}
	}
	return sets
}

func choices(pattern string, p parameters, repository manifest.Repository) []parameters {
	// A parameter that leads a path is the folder that holds the rest, such as
	// gitops/. The repository finds that by itself.
	if at := placeholder.FindStringIndex(pattern); at != nil && at[0] == 0 && at[1] < len(pattern) {
		name, _ := nameOf(pattern[:at[1]])
		p, pattern = maps.Clone(p), pattern[at[1]:]
		p[name] = ""
	}
	pattern = path.Clean(strings.TrimPrefix(pattern, "/"))
	uses := placeholder.FindAllString(pattern, -1)
	if len(uses) == 0 || len(uses[0]) == len(pattern) {
		return []parameters{p}
	}
	literals := placeholder.Split(pattern, -1)
	glob := strings.Join(literals, "*")
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	fits := regexp.MustCompile(strings.Join(literals, `([^/]*)`) + "$")
	var all []parameters
	for _, found := range repository.Paths("", glob) {
		if match := fits.FindStringSubmatch(filepath.ToSlash(found)); match != nil {
			choice := maps.Clone(p)
			for i, use := range uses {
				name, _ := nameOf(use)
				choice[name] = match[i+1]
			}
			all = append(all, choice)
		}
	}
	if len(all) == 0 {
		return []parameters{p}
	}
	return all
}
