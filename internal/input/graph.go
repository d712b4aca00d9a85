package input

import (
	"regexp"
	"slices"
	"sync"

	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// graph records which files, folders and sources lead to which, so that only those that may lead to a provider are
// built. Each path is visited once, and hints spread from a node to its users. A node gains each hint at most once,
// so the cost is linear in the size of the graph, even with cycles.
type graph struct {
	*loader

	mu    sync.Mutex
	nodes map[nodeKey]*node
	// valuesFiles holds the files that give values to a source. They deploy nothing by themselves.
	valuesFiles map[string]bool
}

type nodeKey struct {
	path    string
	recurse bool
}

type node struct {
	hints sources.Hints
	users []*node
	// references holds the paths that a kustomization refers to.
	references []string
	// isSource marks a separate build. Its partial hints must not add up with those of the build that asks for it.
	isSource bool
}

func (n *node) add(hints sources.Hints) {
	if hints&^n.hints != 0 {
		n.hints |= hints
		for _, user := range n.users {
			user.add(n.inherited())
		}
	}
}

// inherited returns the hints that the node's users get.
func (n *node) inherited() sources.Hints {
	switch {
	case !n.isSource:
		return n.hints
	case n.hints.MayContainProvider():
		return sources.Provider
	default:
		return 0
	}
}

func (n *node) use(other *node) {
	other.users = append(other.users, n)
	n.add(other.inherited())
}

// mayDeployProvider reports whether a source is worth building. It is safe for concurrent use.
func (g *graph) mayDeployProvider(s manifest.Source) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.source(s).hints.MayContainProvider()
}

func (g *graph) source(s manifest.Source) *node {
	n := &node{isSource: true}
	for _, path := range s.Files {
		g.valuesFiles[path] = true
	}
	for _, settings := range append(slices.Clip(s.PostRenderers), s.Overlay) {
		k := kustomize.Kustomization{Document: settings, Dir: s.Dir}
		if g.changesProvider(k, s.Dir == "" && kustomize.MayHoldManager(s.Remote)) && !g.tree.Excluded(s.Dir) {
			n.add(sources.Provider)
		}
		g.addPatchedFolders(n, k)
	}
	for _, rival := range s.Rivals {
		n.use(g.source(rival.Source))
	}
	for _, dir := range s.Candidates {
		n.use(g.path(dir, s.Recurse))
	}
	switch {
	case s.ConcernsProvider:
		n.add(sources.Provider)
	case s.Dir == "":
		if out := g.remote(s); len(out.Objects)+len(out.Findings) > 0 {
			n.add(sources.Provider)
		}
	case !g.tree.Excluded(s.Dir):
		n.use(g.path(s.Dir, s.Recurse))
		for _, component := range s.Overlay.Items("components") {
			g.addReference(n, s.Dir, component.Text())
		}
		n.add((g.hintsIn(s.Values...) | g.hintsIn(s.Overlay)).InValues())
	}
	return n
}

// path returns the node of a file or a folder, and adds everything that it builds on or deploys to the graph.
func (g *graph) path(path string, recurse bool) *node {
	key := nodeKey{path, recurse}
	if n, ok := g.nodes[key]; ok {
		return n
	}
	n := &node{}
	g.nodes[key] = n
	if !tree.IsDir(path) {
		n.add(g.file(path).hints)
		g.addObjects(n, g.file(path).objects)
		return n
	}
	switch k := g.kustomization(path); {
	case k == nil && g.isChart(path):
		g.addChart(n, path)
	case k == nil || !k.Exists():
		for _, entry := range g.manifestsIn(path, recurse) {
			n.use(g.path(entry, false))
		}
	default:
		n.add(g.hintsIn(k.Document).InValues())
		mayHoldManager := slices.ContainsFunc(k.References(), kustomize.MayHoldManager)
		if g.changesProvider(*k, mayHoldManager) || k.HasUnreadProvider(g.mentionsProvider) {
			n.add(sources.Provider)
		}
		g.addPatchedFolders(n, *k)
		for _, reference := range k.References() {
			g.addReference(n, path, reference)
		}
		for _, s := range k.Charts(lookup{loader: g.loader}) {
			n.use(g.source(s))
		}
	}
	return n
}

func (g *graph) addObjects(n *node, objects []manifest.Object) {
	for _, o := range objects {
		request := lookup{loader: g.loader}.request(o)
		if len(request.Objects) > 0 {
			n.add(sources.Provider)
		}
		for _, s := range request.Sources {
			n.use(g.source(s))
		}
	}
}

// providerFile matches the usual names of a provider's manifests.
var providerFile = regexp.MustCompile(`-components|cluster-api|capi|turtles`)

// addReference follows a path or a URL in a kustomization.
func (g *graph) addReference(n *node, dir, reference string) {
	if kustomize.IsRemote(reference) {
		n.use(g.source(manifest.Source{Remote: reference}))
	} else if path, err := g.tree.Resolve(dir, reference); err == nil {
		n.references = append(n.references, path)
		n.use(g.path(path, false))
		if providerFile.MatchString(reference) && g.isUnfetched(path) {
			n.add(sources.Provider)
		}
	} else if providerFile.MatchString(reference) {
		// A missing file has no content to decide by. Building the kustomization reports the file.
		n.add(sources.Provider)
	}
}

// isUnfetched reports whether a path is an empty submodule or a Git LFS pointer.
func (g *graph) isUnfetched(path string) bool {
	if tree.IsDir(path) {
		entries, _ := g.tree.List(path) // An unreadable folder is out of reach too.
		return len(entries) == 0
	}
	data, _ := g.tree.Read(path)
	return kustomize.IsPointer(data)
}

// roots returns the kustomizations among dirs that no other kustomization refers to, plus one from each cycle.
// The map holds every path that a kustomization refers to.
func (g *graph) roots(dirs []string) (roots []string, claimed map[string]bool) {
	claimed, reached := map[string]bool{}, map[string]bool{}
	for _, dir := range dirs {
		g.markReferences(dir, claimed)
	}
	for _, inCycle := range []bool{false, true} {
		for _, dir := range dirs {
			if !reached[dir] && (inCycle || !claimed[dir]) {
				roots, reached[dir] = append(roots, dir), true
				g.markReferences(dir, reached)
			}
		}
	}
	return roots, claimed
}

// usersFirst puts each unit after the units that may deploy it, so that a chain is built once, from its start.
// Otherwise the units keep their order.
func (g *graph) usersFirst(units []*unit) (sorted []*unit) {
	unitsAt, seen := map[*node][]*unit{}, map[*node]bool{}
	for _, u := range units {
		n := g.path(u.path, false)
		unitsAt[n] = append(unitsAt[n], u)
	}
	var visit func(n *node)
	visit = func(n *node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, user := range n.users {
			visit(user)
		}
		sorted = append(sorted, unitsAt[n]...)
	}
	for _, u := range units {
		visit(g.path(u.path, false))
	}
	return sorted
}

// markReferences marks the paths that a kustomization refers to, directly or through its bases.
func (g *graph) markReferences(dir string, marked map[string]bool) {
	for _, path := range g.path(dir, false).references {
		if !marked[path] {
			marked[path] = true
			g.markReferences(path, marked)
		}
	}
}

func (l *loader) hintsIn(documents ...manifest.Document) (hints sources.Hints) {
	for _, document := range filter(documents, manifest.Document.Exists) {
		own, ok := l.documentHints.Load(document.Node)
		if !ok {
			own = l.scanner.Of(yamledit.JSON(document.Node))
			l.documentHints.Store(document.Node, own)
		}
		hints |= own.(sources.Hints)
	}
	return hints
}

// manifestsIn returns the files of a folder without a kustomization and, with recurse, those of its subfolders.
// A subfolder with a kustomization is returned in place of its files.
func (l *loader) manifestsIn(dir string, recurse bool) (paths []string) {
	l.tree.Walk([]string{dir}, tree.Visitor{
		Fail: func(string, error) {},
		Visit: func(_ string, entry tree.Entry) bool {
			whole := entry.IsDir && recurse && l.kustomization(entry.Path) != nil
			if whole || !entry.IsDir && tree.IsManifest(entry.Name) {
				paths = append(paths, entry.Path)
			}
			return entry.IsDir && recurse && !whole && !l.isChart(entry.Path)
		},
	})
	return paths
}
