package input

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// form is an object as one build deploys it.
type form struct {
	manifest.Object

	// path is that of the build's [route].
	path string
	// isLoose says that the files do not show which cluster gets the build: no deployer asks for the build, and the
	// build holds no deployer.
	isLoose bool
	// content is a digest of the object, which a [formIndex] fills in.
	content string
}

// form returns an object as one of the route's overlays builds it.
func (r route) form(o manifest.Object, v *overlay) form {
	return form{Object: o, path: r.path, isLoose: r.isUnasked && !v.hasDeployer()}
}

// forms returns an object as each build deploys it to a namespace, or nil if no build changes the object. If a build
// fails or loses the object, it has two forms: the object as it is written, and an object whose content is unknown.
func (l *loader) forms(o manifest.Object, namespace string) (all []form) {
	isChanged := false
	for _, r := range l.routes(o) {
		i := slices.IndexFunc(r.overlays, func(v *overlay) bool { return v.changes(o) })
		if i < 0 {
			all = append(all, form{Object: o, path: r.path})
			continue
		}
		v := r.overlays[i]
		if found := v.build().find(o.Kind, namespace, o.Name()); len(found) > 0 {
			all = append(all, r.form(*found[0], v))
		} else {
			all = append(all, r.form(o, v), r.form(o.WithoutContent(), v))
		}
		isChanged = true
	}
	if !isChanged {
		return nil
	}
	return all
}

// renamedForms returns the objects that get a name from an overlay's prefix or suffix, or that have the name and get
// their namespace from an overlay.
func (l *loader) renamedForms(kind, name string) refIndex[form] {
	index, isInName := refIndex[form]{}, func(affix string) bool { return strings.Contains(name, affix) }
	for _, o := range l.namedWithin(kind, name) {
		renames := func(v *overlay) bool {
			return v != nil && (o.Name() == name && v.moves || slices.ContainsFunc(v.affixes, isInName))
		}
		for _, r := range l.routes(*o) {
			if !slices.ContainsFunc(r.overlays, renames) {
				continue
			}
			// A deployer's build includes the folder's kustomization.
			v := r.overlays[slices.IndexFunc(r.overlays, func(v *overlay) bool { return v != nil })]
			for _, built := range v.build().find(kind, "", name) {
				index.put(Ref{kind, built.Namespace(), name}, r.form(*built, v))
			}
			if len(v.build()) == 0 { // The build fails.
				index.put(Ref{kind, "", name}, r.form(o.WithoutContent(), v))
			}
		}
	}
	return index
}

// namedWithin returns the objects whose names are part of a name.
func (l *loader) namedWithin(kind, name string) (objects []*manifest.Object) {
	if len(name) > validation.DNS1123SubdomainMaxLength {
		return nil
	}
	for start := range len(name) {
		for end := len(name); end > start; end-- {
			objects = append(objects, l.found.objects.find(kind, "", name[start:end])...)
		}
	}
	return unique(objects)
}

// formIndex holds the distinct forms of an object at or below each path. The key "" stands for everywhere.
type formIndex struct{ all, loose map[string][]form }

func indexForms(forms []form) formIndex {
	for i, f := range forms {
		forms[i].content = digest(yamledit.JSON(f.Node))
	}
	return formIndex{formsByPath(forms), formsByPath(filter(forms, func(f form) bool { return f.isLoose }))}
}

func formsByPath(forms []form) map[string][]form {
	byPath, seen := map[string][]form{}, map[[2]string]bool{}
	for _, f := range forms {
		for _, path := range append(ancestors(f.path), "") {
			if key := [2]string{path, f.content}; !seen[key] {
				byPath[path], seen[key] = append(byPath[path], f), true
			}
		}
	}
	return byPath
}

// nearest returns the forms that a reference may mean: those of the nearest builds, and of the nearest loose builds.
func (index formIndex) nearest(from []string) []form {
	forms, seen := slices.Concat(nearestIn(index.all, from), nearestIn(index.loose, from)), map[string]bool{}
	return slices.DeleteFunc(forms, func(f form) bool {
		isRepeated := seen[f.content]
		seen[f.content] = true
		return isRepeated
	})
}
