package providerflags

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/semver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
)

// Registry holds the known releases: a catalog, and flag sets on top of it. A
// provider's releases are decoded when they are first asked for.
type Registry struct {
	catalog  *loadedCatalog
	flagSets flagSetIndex
}

var builtin = sync.OnceValue(func() *Registry {
	files, err := fs.Sub(embedded, "catalog")
	if err != nil {
		panic(err)
	}
	c, err := openCatalog(files)
	if err != nil {
		panic(fmt.Errorf("the embedded catalog is broken: %w", err))
	}
	return &Registry{catalog: c}
})

// Builtin returns the registry of the embedded catalog.
func Builtin() *Registry { return builtin() }

// Load returns the registry of a folder in the catalog's format, having
// checked that all of it can be read.
func Load(files fs.FS) (*Registry, error) {
	c, err := openCatalog(files)
	if err != nil {
		return nil, err
	}
	for _, provider := range c.Providers {
		if err := c.check(provider); err != nil {
			return nil, err
		}
	}
	return &Registry{catalog: c}, nil
}

// With returns a registry that also knows these flag sets, which must not be
// changed afterwards. Of two for the same release the older wins, and a
// person's wins over a learnt one. What [Registry.CheckFlagSet] rejects is ignored.
func (r *Registry) With(sets ...v1alpha1.ProviderFlagSet) *Registry {
	if len(sets) == 0 {
		return r
	}
	all := make([]flagSetRelease, 0, len(r.flagSets.all)+len(sets))
	for _, set := range r.flagSets.all {
		all = append(all, *set)
	}
	for i := range sets {
		set, provider := &sets[i], r.canonical(sets[i].Spec.Provider)
		all = append(all, flagSetRelease{
			ProviderFlagSet: set, provider: provider, version: imageref.WithV(set.Spec.Version),
			release: sync.OnceValue(func() *Release { return releaseOfFlagSet(provider, r.catalog.entry(provider), set.Spec) }),
		})
	}
	return &Registry{catalog: r.catalog, flagSets: newFlagSetIndex(all)}
}

// CompareAge orders objects that claim the same thing: the older comes first,
// and wins. One that is not yet created is the youngest.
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
	names := slices.Clone(r.catalog.Providers)
	for name := range r.flagSets.byProvider {
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Find returns the provider that name stands for: clusterctl's label, a raw
// label, or a short form such as "vsphere" that fits only one.
func (r *Registry) Find(name string) (string, error) {
	providers := r.Providers()
	if full := r.canonical(name); slices.Contains(providers, full) {
		return full, nil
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
	for _, set := range r.flagSets.byProvider[provider] {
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
		return nil, fmt.Errorf("no release of %s is known; `capiflags catalog` lists the providers", text.Quote(provider))
	}
	return nil, fmt.Errorf("%s has no known release %s; `capiflags catalog` lists those from %s to %s",
		provider, text.Quote(version), versions[0], versions[len(versions)-1])
}

// exact returns the release of this version, or nil. Flag sets that are
// limited to an image count only with anyImage.
func (r *Registry) exact(provider, version string, anyImage bool) *Release {
	if sets := r.flagSets.byRelease[releaseKey{provider, version, ""}]; len(sets) > 0 {
		return sets[0].release()
	}
	if release := r.catalog.entry(provider).release(version); release != nil {
		return release
	}
	if set := r.flagSets.byVersion[[2]string{provider, version}]; set != nil && anyImage {
		return set.release()
	}
	return nil
}

// Names are what a provider's manifests call its parts, over all its releases.
type Names struct {
	// Deployments run the manager, in one of Containers (the newest name first).
	Deployments []string
	Containers  []string
	// Others are Deployments that ship with it and run another program.
	Others []string
	// SidecarFirst says that a proxy may be listed before the manager.
	SidecarFirst bool
}

// Names returns the names of a provider's parts. For a provider that the
// catalog lacks, it is just the container "manager".
func (r *Registry) Names(provider string) Names {
	identity := r.catalog.Index[r.canonical(provider)]
	return Names{
		Deployments:  slices.Clone(identity.Deployments),
		Containers:   slices.Clone(containerNames(identity)),
		Others:       slices.Clone(identity.Others),
		SidecarFirst: identity.SidecarFirst,
	}
}

// Program returns the folders in which a provider's repository has kept its
// manager's main package, newest first, and the tags that it is built with.
func (r *Registry) Program(provider string) (folders, buildTags []string) {
	source := r.catalog.entry(r.canonical(provider)).own.Source
	return slices.Clone(source.Main), slices.Clone(source.Tags)
}
