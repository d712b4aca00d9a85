package providerflags

import "strings"

// doubtSource lowers the confidence in a catalog release when the components
// come from somewhere else than its repository, as a fork's do. A flag set
// describes whatever is installed, so it leaves no doubt.
func (r *Registry) doubtSource(req *Request, found resolution) resolution {
	if req.Source == "" || found.confidence != Verified || found.release.Evidence == EvidenceFlagSet {
		return found
	}
	repository := found.release.entry.own.Source.Repository
	if !isUpstream(req.Source, repository) {
		found.confidence = Assumed
		found.doubt = doubt{cause: "fetchConfig names another source than upstream", fix: addFlagSet, detail: "Upstream is github.com/" + repository + "."}
	}
	return found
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
