package providerflags

import "strings"

// doubtSource lowers the confidence in a catalog release when the components
// come from somewhere else than its repository, as a fork's do. A flag set
// describes whatever is installed, so it leaves no doubt.
func (r *Registry) doubtSource(req *Request, found resolution) resolution {
	if found.confidence == Verified && found.release.Evidence != EvidenceFlagSet && found.release.mayBeForked(req.Source) {
		found.confidence = Assumed
		found.doubt = doubt{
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
