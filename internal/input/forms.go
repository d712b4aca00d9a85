package input

import (
	"fmt"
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
	// isAbsent says that the build gives the object another name or namespace than the reference has.
	isAbsent bool
	// movedFrom is the object's namespace in its file. It is empty if the build also changed the object's name.
	movedFrom string
	// content is a digest of the object, which a [formIndex] fills in.
	content string
}

// form returns an object that the route's overlay has built.
func (r route) form(o manifest.Object) form {
	return form{Object: o, path: r.path, isLoose: r.isUnasked && !r.overlay.hasDeployer()}
}

// withUnknown returns a form and, if the form may lack a change, a second form whose content is unknown.
func (f form) withUnknown() []form {
	if f.Unapplied == nil {
		return []form{f}
	}
	unknown := f
	unknown.Object = f.WithoutContent()
	return []form{f, unknown}
}

// builtForms returns what a route builds under a namespace and a name. If the build fails, it returns the fallback.
func (l *loader) builtForms(r route, fallback manifest.Object, namespace, name string) (all []form) {
	if len(r.overlay.build()) == 0 {
		return r.form(fallback.WithUnapplied(startOf(l.tree.Name(r.path)))).withUnknown()
	}
	for _, o := range r.overlay.build().find(fallback.Kind, namespace, name) {
		all = append(all, r.form(*o).withUnknown()...)
	}
	return all
}

// forms returns an object as each build deploys it to a namespace, or nil if no build may change the object.
func (l *loader) forms(o manifest.Object, namespace string) (all []form) {
	isChanged := false
	for _, r := range l.routes(o) {
		v := r.overlay
		renames := v != nil && (v.movesFrom(namespace) || len(v.affixes) > 0)
		if !renames && (v == nil || !v.changes(o)) {
			all = append(all, form{Object: o, path: r.path})
			continue
		}
		isChanged = true
		switch built := l.builtForms(r, o, namespace, o.Name()); {
		case len(built) > 0:
			all = append(all, built...)
		case renames: // The second form shows whether a provider was meant to depend on the object.
			all = append(all, form{Object: o.WithoutContent(), path: r.path, isAbsent: true},
				form{Object: o, path: r.path, isAbsent: true})
		default: // A patch deletes or renames the object.
			all = append(all, r.form(o), r.form(o.WithoutContent()))
		}
	}
	if !isChanged {
		return nil
	}
	return all
}

// renamedForms returns the objects that get a name from an overlay's prefix or suffix, or that have the name and get
// another namespace from an overlay.
func (l *loader) renamedForms(kind, name string) refIndex[form] {
	index, isInName := refIndex[form]{}, func(affix string) bool { return strings.Contains(name, affix) }
	for _, o := range l.namedWithin(kind, name) {
		var movedFrom string
		if o.Name() == name {
			if movedFrom = o.Namespace(); movedFrom == "" {
				continue // An object that is written without a namespace already matches every namespace.
			}
		}
		unknown := o.WithoutContent()
		unknown.Document = unknown.WithText("", "metadata", "namespace").WithText(name, "metadata", "name")
		for _, r := range l.routes(*o) {
			if v := r.overlay; v == nil || !v.movesFrom(movedFrom) && !slices.ContainsFunc(v.affixes, isInName) {
				continue
			}
			for _, f := range l.builtForms(r, unknown, "", name) {
				f.movedFrom = movedFrom
				index.put(Ref{kind, f.Namespace(), name}, f)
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
		forms[i].content = digest(fmt.Append(yamledit.JSON(f.Node), f.isAbsent))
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
	forms := slices.Concat(index.all[nearestIn(index.all, from)], index.loose[nearestIn(index.loose, from)])
	if present := filter(forms, func(f form) bool { return !f.isAbsent }); len(present) > 0 {
		forms = present
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(forms, func(f form) bool {
		isRepeated := seen[f.content]
		seen[f.content] = true
		return isRepeated
	})
}
