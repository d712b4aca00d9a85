package providerflags

import (
	"cmp"
	"fmt"

	"golang.org/x/mod/semver"
)

const teachIt = "teach capiflags with a ProviderFlagSet, which `capiflags learn` prints"

// inaction is what follows from an unknown release.
const inaction = "nothing is checked or changed"

// resolution is the release that a request is judged by.
type resolution struct {
	release    *Release
	version    string
	confidence Confidence
	// doubt says why the confidence is not Verified, and what to do.
	doubt string
}

// Resolve returns the release by which [Registry.Translate] judges a request.
// It is nil when the confidence is [Unknown], or no version is given.
func (r *Registry) Resolve(req Request) (*Release, Confidence) {
	found := r.resolve(&req)
	return found.release, found.confidence
}

func (r *Registry) resolve(req *Request) resolution {
	provider, image := r.canonical(req.Manager.Provider), req.container().Image
	for _, l := range r.taught[provider] {
		if l.set.Spec.Image != "" && sameImage(l.set.Spec.Image, image) {
			return exactly(l.release())
		}
	}
	if version, ok := ImageVersion(image); ok {
		return r.resolveVersion(provider, version, false)
	}
	if _, tag, _ := splitImage(image); tag != "" {
		if release := r.exact(provider, tag, false); release != nil {
			return exactly(release)
		}
	}

	version := req.Version
	if req.Tuning != nil {
		version = cmp.Or(req.Tuning.Version, version)
	}
	version = spellVersion(version)
	if versionCore(version) == "" && r.exact(provider, version, true) == nil {
		return resolution{confidence: Unknown, doubt: r.whyUnknown(provider, "")}
	}
	found := r.resolveVersion(provider, version, image == "")
	if found.confidence == Verified && image != "" {
		found.confidence = Assumed
		found.doubt = fmt.Sprintf("the image's tag is no version, so %s is taken on trust and unknown names only warn; "+
			"tag the image with its version, or name it in a ProviderFlagSet", found.release)
	}
	return found
}

func exactly(release *Release) resolution {
	found := resolution{release: release, version: release.Version, confidence: Verified}
	if release.Partial {
		found.confidence = Assumed
		found.doubt = fmt.Sprintf("the flags known for %s may have gaps, so unknown names only warn; "+
			"a complete ProviderFlagSet makes the check strict", release)
	}
	return found
}

func (r *Registry) resolveVersion(provider, version string, anyImage bool) resolution {
	if release := r.exact(provider, version, anyImage); release != nil {
		return exactly(release)
	}
	var nearest *Release
	versions := r.Versions(provider)
	for i := len(versions) - 1; i >= 0; i-- {
		known := versions[i]
		earlierBuild := sameSeries(known, version) && semver.Compare(known, version) < 0
		below := nearest == nil && semver.IsValid(known) && semver.Compare(known, ceiling(version)) <= 0
		if !earlierBuild && !below {
			continue
		}
		nearest = cmp.Or(r.exact(provider, known, anyImage), nearest)
		if earlierBuild {
			break
		}
	}
	if nearest == nil {
		return resolution{version: version, confidence: Unknown, doubt: r.whyUnknown(provider, version)}
	}
	return resolution{
		release: nearest, version: version, confidence: Assumed,
		doubt: fmt.Sprintf("%s %s is not a known release, so the flags of %s are assumed and unknown names only warn; to be sure, %s",
			provider, plain(version), nearest.Version, teachIt),
	}
}

func (r *Registry) whyUnknown(provider, version string) string {
	versions := r.Versions(provider)
	switch {
	case len(versions) == 0:
		guess := ""
		if found, err := r.Find(provider); err == nil {
			guess = fmt.Sprintf(" (did you mean %q?)", found)
		} else if nearest := nearestName(provider, r.catalog.Providers); nearest != "" {
			guess = fmt.Sprintf(" (did you mean %q?)", nearest)
		}
		return fmt.Sprintf("the provider %s is unknown%s, so "+inaction+"; %s", quote(provider), guess, teachIt)
	case version == "":
		return fmt.Sprintf("the image's tag does not say which release of %s it is, so "+inaction+"; "+
			"set spec.version, or name the image in a ProviderFlagSet", provider)
	default:
		return fmt.Sprintf("no release of %s at or below %s is known, so "+inaction+"; %s", provider, plain(version), teachIt)
	}
}

// container returns the manager's container, which is empty for a resource
// that is judged alone.
func (req *Request) container() Container {
	if m := &req.Manager; m.Container >= 0 && m.Container < len(m.Workload.Containers) {
		return m.Workload.Containers[m.Container]
	}
	return Container{}
}
