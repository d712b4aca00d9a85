package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
)

const addFlagSet = "add a ProviderFlagSet (`capiflags learn`)"

// resolution is the release that a request is checked against.
type resolution struct {
	release     *Release
	version     string
	confidence  Confidence
	uncertainty uncertainty
}

// uncertainty says why the confidence is not Verified, and how to fix that.
type uncertainty struct{ cause, fix, detail string }

// Resolve returns the release against which [Registry.Translate] checks a request. The release is nil if the confidence
// is [Unknown] or the request has no version.
func (r *Registry) Resolve(req Request) (*Release, Confidence) {
	found := r.resolve(&req)
	return found.release, found.confidence
}

func (r *Registry) resolve(req *Request) resolution {
	provider, image := r.canonical(req.Manager.Provider), req.container().Image
	if release := r.declared(provider, image); release != nil {
		return exactly(release)
	}
	if learned := r.forImage(provider, image); learned != nil {
		return exactly(learned.release())
	}
	tagged, _ := imageref.TagVersion(image)
	if version := cmp.Or(r.upstreamVersion(provider, image), tagged); version != "" {
		return r.resolveVersion(provider, version, false)
	}

	version := req.Version
	if req.Tuning != nil {
		version = cmp.Or(req.Tuning.Version, version)
	}
	version = imageref.WithV(version)
	if imageref.CoreVersion(version) == "" && r.exact(provider, version, true) == nil {
		return resolution{confidence: Unknown, uncertainty: r.whyUnknown(provider, "")}
	}
	found := r.resolveVersion(provider, version, image == "")
	if found.confidence == Verified && image != "" {
		found.confidence = Assumed
		found.uncertainty = uncertainty{
			cause: "the image's tag does not confirm " + found.release.Version,
			fix:   "name the image in a ProviderFlagSet",
		}
	}
	return found
}

// declared returns the release that a user's flag set assigns to an image, or nil. The flag set may match the image's
// name, its tag, or a rebuild pattern.
func (r *Registry) declared(provider, image string) *Release {
	if set := r.forImage(provider, image); set != nil && !set.IsLearnt() {
		return set.release()
	}
	if _, tag := imageref.Split(image); tag != "" {
		if set := r.forVersion(provider, imageref.WithV(tag)); set != nil {
			return set.release()
		}
	}
	if version := r.upstreamVersion(provider, image); version != "" {
		return r.exact(provider, version, false)
	}
	return nil
}

func exactly(release *Release) resolution {
	found := resolution{release: release, version: release.Version, confidence: Verified}
	if release.Partial {
		found.confidence = Assumed
		found.uncertainty = uncertainty{
			cause: "the flags of " + release.String() + " may have gaps", fix: "add a complete ProviderFlagSet",
		}
	}
	return found
}

// resolveVersion returns a version's release. If there is none, it assumes an earlier build of the same fork, or else
// the nearest lower release.
func (r *Registry) resolveVersion(provider, version string, anyImage bool) resolution {
	if release := r.exact(provider, version, anyImage); release != nil {
		return exactly(release)
	}
	var nearest *Release
	for _, known := range slices.Backward(r.Versions(provider)) {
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
		return resolution{version: version, confidence: Unknown, uncertainty: r.whyUnknown(provider, version)}
	}
	assumed := uncertainty{cause: text.Name(version) + " is unknown and checked as " + nearest.Version, fix: addFlagSet}
	if date := r.CatalogDate(); !date.IsZero() {
		assumed.cause += " (catalog of " + date.Format(time.DateOnly) + ")"
	}
	return resolution{release: nearest, version: version, confidence: Assumed, uncertainty: assumed}
}

func (r *Registry) whyUnknown(provider, version string) uncertainty {
	switch {
	case len(r.Versions(provider)) == 0:
		unknown := uncertainty{cause: text.Quote(provider) + " is not a known provider", fix: addFlagSet}
		if meant := r.meantProvider(provider); meant != "" {
			unknown.fix = fmt.Sprintf("did you mean %q? If not, add a ProviderFlagSet", meant)
		}
		return unknown
	case version == "":
		return uncertainty{
			cause: "the image's tag is not a version", fix: "set spec.version, or name the image in a ProviderFlagSet",
		}
	default:
		return uncertainty{cause: provider + " " + text.Name(version) + " predates the catalog", fix: addFlagSet}
	}
}

// downgradeIfForked lowers the confidence in a catalog release if the components do not come from its repository. A
// flag set describes whatever is installed, so its confidence stays.
func downgradeIfForked(found resolution, source string) resolution {
	inCatalog := found.confidence == Verified && found.release.Evidence != catalog.EvidenceFlagSet
	if inCatalog && found.release.mayBeForked(source) {
		found.confidence = Assumed
		found.uncertainty = uncertainty{
			cause: "fetchConfig names another source than upstream", fix: addFlagSet,
			detail: "Upstream is github.com/" + found.release.entry.own.Source.Repository + ".",
		}
	}
	return found
}

func (r *Release) mayBeForked(source string) bool {
	return source != "" && !isUpstream(source, r.entry.own.Source.Repository)
}

// isUpstream reports whether a URL or an OCI reference lies in a GitHub repository, given as OWNER/NAME.
func isUpstream(source, repository string) bool {
	source = strings.ToLower(strings.TrimSpace(source))
	if _, withoutScheme, ok := strings.Cut(source, "://"); ok {
		source = withoutScheme
	}
	host, path, _ := strings.Cut(source, "/")
	rest, ok := strings.CutPrefix(path, strings.ToLower(repository))
	return ok && (host == "github.com" || host == "ghcr.io") && (rest == "" || strings.ContainsAny(rest[:1], "/:@"))
}
