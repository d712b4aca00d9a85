package translate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/semver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
)

// Registry holds the known releases: a catalog, and flag sets that take precedence over it. A provider's releases are
// decoded on first use.
type Registry struct {
	catalog *loadedCatalog
	// flagSets are ordered by precedence. byProvider has those that describe a release, in the same order.
	flagSets   []*flagSet
	byProvider map[string][]*flagSet
}

var builtin = sync.OnceValue(func() *Registry {
	c, err := openCatalog(catalog.Embedded())
	if err != nil {
		panic(fmt.Errorf("the embedded catalog is broken: %w", err))
	}
	return &Registry{catalog: c}
})

// Builtin returns the registry of the embedded catalog.
func Builtin() *Registry { return builtin() }

// Load returns the registry of a folder in the catalog's format. It fails if any file cannot be read.
func Load(files fs.FS) (*Registry, error) {
	c, err := openCatalog(files)
	if err != nil {
		return nil, err
	}
	if _, err := c.operators(); err != nil {
		return nil, err
	}
	for _, provider := range c.Providers {
		// The entry is not kept, because most providers are never used.
		if _, err := c.readEntry(provider); err != nil {
			return nil, err
		}
	}
	return &Registry{catalog: c}, nil
}

// CompareAge orders competing objects from oldest to newest. An object that is not created yet is the newest.
func CompareAge(a, b *metav1.ObjectMeta) int {
	at, bt := a.CreationTimestamp.Time, b.CreationTimestamp.Time
	if at.IsZero() != bt.IsZero() {
		return bt.Compare(at)
	}
	return cmp.Or(at.Compare(bt), cmp.Compare(a.Name, b.Name))
}

// canonical turns a raw label that only one provider uses into its name.
func (r *Registry) canonical(label string) string {
	users := r.catalog.ByLabel[label]
	if len(users) == 1 {
		return users[0]
	}
	return label
}

// Revision is a number that grows with every change to the catalog.
func (r *Registry) Revision() int { return r.catalog.Revision.Revision }

// Providers returns the known providers, sorted.
func (r *Registry) Providers() []string {
	names := slices.AppendSeq(slices.Clone(r.catalog.Providers), maps.Keys(r.byProvider))
	slices.Sort(names)
	return slices.Compact(names)
}

// Find returns the provider that name refers to. The name may be clusterctl's label, a raw label, or an unambiguous
// short form such as "vsphere" or "core".
func (r *Registry) Find(name string) (string, error) {
	providers := r.Providers()
	if full := r.canonical(name); slices.Contains(providers, full) {
		return full, nil
	}
	if name == "core" {
		return catalog.CoreProvider, nil
	}
	fits := slices.DeleteFunc(slices.Clone(providers), func(p string) bool {
		return !strings.HasSuffix(p, "-"+name) && !strings.HasPrefix(p, name+"-")
	})
	switch len(fits) {
	case 1:
		return fits[0], nil
	case 0:
		if nearest := text.Nearest(name, providers); nearest != "" {
			return "", fmt.Errorf("no provider is named %s; did you mean %q?", text.Quote(name), nearest)
		}
		return "", fmt.Errorf("no provider is named %s; `capiflags catalog` lists them", text.Quote(name))
	default:
		return "", fmt.Errorf("%s fits several providers; use one of %s", text.Quote(name), strings.Join(fits, ", "))
	}
}

// meantProvider returns the catalog's provider that a wrong name most likely stands for, or "".
func (r *Registry) meantProvider(name string) string {
	if found, err := (&Registry{catalog: r.catalog}).Find(name); err == nil {
		return found
	}
	// The long prefixes make all providers of one type look alike.
	lastWord := func(s string) string { return s[strings.LastIndex(s, "-")+1:] }
	if nearest := nearestName(name, r.catalog.Providers); text.IsTypo(lastWord(name), lastWord(nearest)) {
		return nearest
	}
	return ""
}

// Versions returns a provider's known versions, oldest first.
func (r *Registry) Versions(provider string) []string {
	var versions []string
	for _, release := range r.catalog.entry(provider).history {
		versions = append(versions, release.Version)
	}
	for _, set := range r.byProvider[provider] {
		versions = append(versions, set.version)
	}
	semver.Sort(versions)
	return slices.Compact(versions)
}

// Release returns exactly this release. The version's v is optional.
func (r *Registry) Release(provider, version string) (*Release, error) {
	if release := r.exact(provider, imageref.WithV(version), true); release != nil {
		return release, nil
	}
	versions := r.Versions(provider)
	if len(versions) == 0 {
		return nil, fmt.Errorf("no release of %s is known; `capiflags catalog` lists the providers",
			text.Quote(provider))
	}
	return nil, fmt.Errorf("%s has no known release %s; `capiflags catalog` lists those from %s to %s",
		provider, text.Quote(version), versions[0], versions[len(versions)-1])
}

// exact returns the release of this version, or nil. It uses a flag set that is limited to an image only if anyImage is
// true.
func (r *Registry) exact(provider, version string, anyImage bool) *Release {
	if set := r.forVersion(provider, version); set != nil {
		return set.release()
	}
	if release := r.catalog.entry(provider).release(version); release != nil {
		return release
	}
	if set := r.firstFlagSet(provider, func(s *flagSet) bool { return s.version == version }); set != nil && anyImage {
		return set.release()
	}
	return nil
}

// Names are the names in a provider's manifests, across all its releases. Do not modify the lists.
type Names = catalog.Identity

// Names returns the names in a provider's manifests. A provider that the catalog lacks has only the container
// "manager".
func (r *Registry) Names(provider string) Names {
	names := r.catalog.Index[r.canonical(provider)]
	names.Containers, names.Others = containerNames(names), slices.Clone(names.Others)
	return names
}

// Program returns the folders that have held a provider's main package, newest first, and its build tags.
func (r *Registry) Program(provider string) (folders, buildTags []string) {
	source := r.catalog.entry(r.canonical(provider)).own.Source
	return slices.Clone(source.Main), slices.Clone(source.Tags)
}

// Repository returns the owner and name of the GitHub repository that publishes
// a provider's releases, or "" for a provider that the catalog lacks.
func (r *Registry) Repository(provider string) string {
	if read, ok := r.catalog.repositories[r.canonical(provider)]; ok {
		return read()
	}
	return ""
}

// Images returns the names that identify a provider's images. Each name is the end of a repository's path.
func (r *Registry) Images(provider string) []string { return r.Names(provider).Images }

// loadedCatalog reads each provider's files once, on first use.
type loadedCatalog struct {
	*catalog.Catalog

	entries map[string]func() (*entry, error)
	// repositories are apart from the entries, because callers ask about every provider and need no releases.
	repositories map[string]func() string
	operators    func() (catalog.Timeline[catalog.Operator], error)
}

// entry is the catalog's data about one provider.
type entry struct {
	// flagFacts and gateFacts are the common facts followed by the provider's own.
	flagFacts []catalog.FlagFact
	gateFacts []catalog.GateFact
	rules     []catalog.Rule
	own       catalog.Facts
	// history is oldest first, and releases has the same indexes.
	history   []catalog.Release
	releases  []func() *Release
	manifests catalog.Manifests
	workers   catalog.Workers
	needs     catalog.Timeline[catalog.Needs]
}

func openCatalog(files fs.FS) (*loadedCatalog, error) {
	opened, err := catalog.Open(files)
	if err != nil {
		return nil, err
	}
	c := &loadedCatalog{
		Catalog: opened, operators: sync.OnceValues(opened.Operators),
		entries: map[string]func() (*entry, error){}, repositories: map[string]func() string{},
	}
	for _, provider := range c.Providers {
		c.entries[provider] = sync.OnceValues(func() (*entry, error) { return c.readEntry(provider) })
		c.repositories[provider] = sync.OnceValue(func() string {
			facts, _ := c.Facts(provider) // Load and the tests have read every file.
			return facts.Source.Repository
		})
	}
	return c, nil
}

func (c *loadedCatalog) readEntry(provider string) (*entry, error) {
	own, factsErr := c.Facts(provider)
	history, historyErr := c.Releases(provider)
	manifests, manifestsErr := c.Manifests(provider)
	workers, workersErr := c.Workers(provider)
	needs, needsErr := c.Needs(provider)
	e := &entry{
		flagFacts: slices.Concat(c.Common.Flags, own.Flags),
		gateFacts: slices.Concat(c.Common.Gates, own.Gates),
		rules:     slices.Concat(c.Common.Rules, own.Rules),
		own:       own, history: history, manifests: manifests, workers: workers, needs: needs,
	}
	for i := range history {
		e.releases = append(e.releases, sync.OnceValue(func() *Release { return e.newRelease(provider, history[i]) }))
	}
	return e, errors.Join(factsErr, historyErr, manifestsErr, workersErr, needsErr)
}

// entry returns a provider's entry. A provider that the catalog lacks has the common facts and no releases.
func (c *loadedCatalog) entry(provider string) *entry {
	if read, ok := c.entries[provider]; ok {
		// Load and the tests have read every entry, so this does not fail.
		if e, err := read(); err == nil {
			return e
		}
	}
	return &entry{flagFacts: c.Common.Flags, gateFacts: c.Common.Gates, rules: c.Common.Rules}
}

// release returns the release of exactly this version, or nil.
func (e *entry) release(version string) *Release {
	i := slices.IndexFunc(e.history, func(r catalog.Release) bool { return r.Version == version })
	if i < 0 {
		return nil
	}
	return e.releases[i]()
}

// CatalogDate returns the date of the newest release in the catalog, or zero if the catalog has no date.
func (r *Registry) CatalogDate() time.Time { return r.catalog.Revision.Date }
