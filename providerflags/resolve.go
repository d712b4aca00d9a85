package providerflags

import (
	"cmp"
	"fmt"
	"time"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
)

const addFlagSet = "add a ProviderFlagSet (`capiflags learn`)"

// resolution is the release that a request is judged by.
type resolution struct {
	release    *Release
	version    string
	confidence Confidence
	doubt      doubt
}

// doubt says why the confidence is not Verified, and what to do about it.
type doubt struct{ cause, fix, detail string }

// ImageVersion returns an image's tag, with a leading v, when it is a version.
func ImageVersion(image string) (version string, ok bool) {
	_, tag := imageref.Split(image)
	return imageref.Version(tag)
}

// Resolve returns the release by which [Registry.Translate] judges a request.
// It is nil when the confidence is [Unknown], or no version is given.
func (r *Registry) Resolve(req Request) (*Release, Confidence) {
	found := r.resolve(&req)
	return found.release, found.confidence
}

func (r *Registry) resolve(req *Request) resolution {
	provider, image := r.canonical(req.Manager.Provider), req.container().Image
	if release := r.declared(provider, image); release != nil {
		return exactly(release)
	}
	if learnt := r.flagSets.forImage(provider, image); learnt != nil {
		return exactly(learnt.release())
	}
	if version := r.flagSets.upstreamVersion(provider, image); version != "" {
		return r.resolveVersion(provider, version, false)
	}
	if version, ok := ImageVersion(image); ok {
		return r.resolveVersion(provider, version, false)
	}

	version := req.Version
	if req.Tuning != nil {
		version = cmp.Or(req.Tuning.Version, version)
	}
	version = imageref.WithV(version)
	if imageref.CoreVersion(version) == "" && r.exact(provider, version, true) == nil {
		return resolution{confidence: Unknown, doubt: r.whyUnknown(provider, "")}
	}
	found := r.resolveVersion(provider, version, image == "")
	if found.confidence == Verified && image != "" {
		found.confidence = Assumed
		found.doubt = doubt{
			cause: "the image's tag does not confirm " + found.release.Version,
			fix:   "name the image in a ProviderFlagSet",
		}
	}
	return found
}

// declared returns the release that a person's flag set gives an image: by the
// image's name, by its tag, or as a rebuild. It is nil when none does.
func (r *Registry) declared(provider, image string) *Release {
	if set := r.flagSets.forImage(provider, image); set != nil && !set.IsLearnt() {
		return set.release()
	}
	if _, tag := imageref.Split(image); tag != "" {
		if sets := r.flagSets.byRelease[releaseKey{provider, imageref.WithV(tag), ""}]; len(sets) > 0 {
			return sets[0].release()
		}
	}
	if version := r.flagSets.upstreamVersion(provider, image); version != "" {
		return r.exact(provider, version, false)
	}
	return nil
}

func exactly(release *Release) resolution {
	found := resolution{release: release, version: release.Version, confidence: Verified}
	if release.Partial {
		found.confidence = Assumed
		found.doubt = doubt{cause: "the flags of " + release.String() + " may have gaps", fix: "add a complete ProviderFlagSet"}
	}
	return found
}

// resolveVersion returns a version's release. Failing that it assumes an earlier
// build of the same fork, or else the nearest release below.
func (r *Registry) resolveVersion(provider, version string, anyImage bool) resolution {
	if release := r.exact(provider, version, anyImage); release != nil {
		return exactly(release)
	}
	var nearest *Release
	versions := r.Versions(provider)
	for i := len(versions) - 1; i >= 0; i-- {
		known := versions[i]
		earlierBuild := imageref.SameSeries(known, version) && semver.Compare(known, version) < 0
		below := nearest == nil && semver.IsValid(known) && semver.Compare(known, imageref.BaseVersion(version)) <= 0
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
	assumed := doubt{cause: text.Name(version) + " is unknown and judged as " + nearest.Version, fix: addFlagSet}
	if date := r.CatalogDate(); !date.IsZero() {
		assumed.cause += " (catalog of " + date.Format(time.DateOnly) + ")"
	}
	return resolution{release: nearest, version: version, confidence: Assumed, doubt: assumed}
}

func (r *Registry) whyUnknown(provider, version string) doubt {
	switch {
	case len(r.Versions(provider)) == 0:
		unknown := doubt{cause: text.Quote(provider) + " is no known provider", fix: addFlagSet}
		if meant := r.meantProvider(provider); meant != "" {
			unknown.fix = fmt.Sprintf("did you mean %q? If not, add a ProviderFlagSet", meant)
		}
		return unknown
	case version == "":
		return doubt{cause: "the image's tag is no version", fix: "set spec.version, or name the image in a ProviderFlagSet"}
	default:
		return doubt{cause: provider + " " + text.Name(version) + " predates the catalog", fix: addFlagSet}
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
