package providerflags

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
)

// flagSetRelease is a flag set, and the release that it describes.
type flagSetRelease struct {
	*v1alpha1.ProviderFlagSet

	provider, version string
	release           func() *Release
	// rank is its place among the registry's flag sets. The lower one wins.
	rank int
}

// flagSetIndex finds a registry's flag sets without a search. Each list is in
// order of rank. The zero value holds none.
type flagSetIndex struct {
	all        []*flagSetRelease
	byProvider map[string][]*flagSetRelease
	byRelease  map[releaseKey][]*flagSetRelease
	// byImage holds, for each image that is claimed, each provider's first flag set for it.
	byImage map[string]map[string]*flagSetRelease
	// byVersion and byProtectedFlag hold the first flag set with a provider's version, or flag.
	byVersion, byProtectedFlag map[[2]string]*flagSetRelease
	// rebuilds holds the flag sets that declare rebuilds. They describe no release, so they are in no map.
	rebuilds []rebuild
}

type rebuild struct {
	// provider is empty for all providers.
	provider string
	pattern  *imageref.Pattern
}

type releaseKey struct{ provider, version, image string }

func newFlagSetIndex(sets []flagSetRelease) flagSetIndex {
	slices.SortStableFunc(sets, func(a, b flagSetRelease) int {
		switch {
		case a.IsLearnt() == b.IsLearnt():
			return CompareAge(&a.ObjectMeta, &b.ObjectMeta)
		case a.IsLearnt():
			return 1
		default:
			return -1
		}
	})
	x := flagSetIndex{
		byProvider: map[string][]*flagSetRelease{}, byRelease: map[releaseKey][]*flagSetRelease{},
		byImage:   map[string]map[string]*flagSetRelease{},
		byVersion: map[[2]string]*flagSetRelease{}, byProtectedFlag: map[[2]string]*flagSetRelease{},
	}
	for i := range sets {
		set := &sets[i]
		set.rank = i
		key := releaseKey{set.provider, set.version, set.Spec.Image}
		x.all = append(x.all, set)
		if set.Spec.Rebuilds != "" {
			if pattern, err := imageref.ParsePattern(set.Spec.Rebuilds); err == nil {
				x.rebuilds = append(x.rebuilds, rebuild{set.provider, pattern})
			}
			continue
		}
		x.byProvider[set.provider] = append(x.byProvider[set.provider], set)
		x.byRelease[key] = append(x.byRelease[key], set)
	}
	// Going backwards lets the first flag set overwrite the later ones.
	for _, set := range slices.Backward(x.all) {
		if set.Spec.Rebuilds != "" {
			continue
		}
		x.byVersion[[2]string{set.provider, set.version}] = set
		if set.Spec.Image != "" {
			image := imageref.Keys(set.Spec.Image)[0]
			if x.byImage[image] == nil {
				x.byImage[image] = map[string]*flagSetRelease{}
			}
			x.byImage[image][set.provider] = set
		}
		for _, f := range set.Spec.Flags {
			if f.Protected {
				x.byProtectedFlag[[2]string{set.provider, plainName(f.Name)}] = set
			}
		}
	}
	return x
}

// forImage returns the provider's flag set that claims an image, or nil.
func (x *flagSetIndex) forImage(provider, image string) *flagSetRelease {
	if len(x.byImage) == 0 {
		return nil
	}
	var first *flagSetRelease
	for _, key := range imageref.Keys(image) {
		if set := x.byImage[key][provider]; set != nil && (first == nil || set.rank < first.rank) {
			first = set
		}
	}
	return first
}

// upstreamVersion returns the release that an image is declared a rebuild of, or "".
func (x *flagSetIndex) upstreamVersion(provider, image string) string {
	for _, r := range x.rebuilds {
		if version := r.pattern.Version(image); version != "" && (r.provider == "" || r.provider == provider) {
			return version
		}
	}
	return ""
}

// protecting returns a flag set of the provider that protects a flag, or nil.
func (x *flagSetIndex) protecting(provider, name string) *flagSetRelease {
	if len(x.byProtectedFlag) == 0 {
		return nil
	}
	return x.byProtectedFlag[[2]string{provider, plainName(name)}]
}
