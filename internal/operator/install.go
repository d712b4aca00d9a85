package operator

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// CheckSource returns the reasons why the operator could not fetch the provider's components.
func (r *Resource) CheckSource(operators catalog.Timeline[catalog.Operator]) translate.Findings {
	fetch := r.Spec.FetchConfig
	if fault := r.urlFault(); fault != "" {
		return translate.Findings{finding(translate.Error, translate.CodeInvalidSource, "spec.fetchConfig.url", fault)}
	}
	// Turtles has its own list of names, and a patch has only some of the resource's fields.
	names := operators.At(r.operator.String()).Names
	if fetch != (FetchConfig{}) || r.isTurtles || r.form.IsPatch || r.metadata.Name == "" ||
		cmdline.HasPlaceholder(r.Provider) || len(names) == 0 || slices.Contains(names, r.Provider) {
		return nil
	}
	fix := "add spec.fetchConfig"
	if meant := r.meantName(names); meant != "" {
		fix = fmt.Sprintf("did you mean %q? If not, %s", meant, fix)
	}
	// This only warns, because a clusterctl.yaml that is mounted into the operator can add names.
	return translate.Findings{finding(translate.Warning, translate.CodeUnlistedName, "metadata.name",
		fmt.Sprintf("the operator %s has no URL for %s; %s", r.operator, text.Quote(r.metadata.Name), fix))}
}

// meantName returns the listed name of the resource's kind that its own name most likely stands for, or "".
func (r *Resource) meantName(labels []string) string {
	prefix := strings.TrimSuffix(r.Provider, r.metadata.Name)
	if prefix == "" {
		return catalog.CoreProvider
	}
	var names []string
	for _, label := range labels {
		if name, ok := strings.CutPrefix(label, prefix); ok {
			// Many names start with their owner's, such as linode-linode.
			if strings.HasSuffix(name, "-"+r.metadata.Name) {
				return name
			}
			names = append(names, name)
		}
	}
	return text.Nearest(r.metadata.Name, names)
}

var (
	gitHubPath = regexp.MustCompile(`^/[^/]*/[^/]*/releases/([^/]*)/`)
	gitLabHost = regexp.MustCompile(`^gitlab(-.*)?\.`)
	gitLabPath = regexp.MustCompile(`^/api/v4/projects/[^/]*/packages/generic(/[^/]*){3}$`)
)

// urlFault says why the operator cannot use fetchConfig.url, if it cannot. It does not quote the URL, which may hold
// credentials.
func (r *Resource) urlFault() string {
	fetch := r.Spec.FetchConfig
	if fetch.URL == "" || cmdline.HasPlaceholder(fetch.URL) {
		return ""
	}
	u, err := url.Parse(fetch.URL)
	switch {
	case fetch.Selector != nil:
		return "the operator refuses a url together with a selector; remove one of them"
	case err != nil || u.Scheme != "https":
		return "the operator fetches only from an https URL; write one, or use fetchConfig.oci or fetchConfig.selector"
	case u.Host == "github.com":
		match := gitHubPath.FindStringSubmatch(u.Path)
		if match == nil {
			return "the operator cannot use this URL; write https://github.com/OWNER/REPOSITORY/releases/VERSION/FILE"
		}
		if match[1] == "download" && r.Spec.Version == "" && !r.isTurtles && !r.form.IsPatch {
			return `the operator takes "download" in this URL for the version; remove it, or set spec.version`
		}
	case !gitLabHost.MatchString(u.Host):
		return "the operator fetches only from github.com and GitLab hosts; use fetchConfig.oci or fetchConfig.selector"
	case !gitLabPath.MatchString(u.EscapedPath()):
		return "the operator cannot use this URL; " +
			"write https://HOST/api/v4/projects/ID/packages/generic/NAME/VERSION/FILE"
	}
	return ""
}

// CheckRequired reports the variables that a release requires and the resource does not set. certain says that the
// components are upstream's, from which the list was read.
func (r *Resource) CheckRequired(release string, required []string, certain bool) translate.Findings {
	missing := slices.DeleteFunc(slices.Clone(required), func(name string) bool {
		_, _, isSet := r.variable(name)
		return isSet || r.isHidden(name)
	})
	// Turtles derives variables from spec.credentials, and the operator's first API has no spec.configSecret.
	unknown := r.isTurtles && r.Spec.Credentials != nil || !r.isTurtles && r.apiVersion == "v1alpha1"
	if len(missing) == 0 || r.form.IsPatch || unknown {
		return nil
	}
	needs := fmt.Sprintf("%s does not install without %s", release, text.List(missing))
	if r.Secret == nil {
		fix := "; name the Secret that holds the variables in spec.configSecret"
		if r.isTurtles {
			fix += ", or set spec.variables"
		}
		return translate.Findings{finding(translate.Note, translate.CodeMissingVariable, "spec", needs+fix)}
	}
	severity := translate.Warning
	if certain {
		severity = translate.Error
	}
	return translate.Findings{finding(severity, translate.CodeMissingVariable, "spec.configSecret",
		needs+", which the Secret lacks; add each key, even if its value is empty")}
}

// MayReplaceImage reports whether the resource gives a container another image, or has a patch that might.
func (r *Resource) MayReplaceImage(container string) bool {
	setsImage := func(c Container) bool { return c.Name == container && c.ImageURL != "" }
	mentionsImage := func(patch string) bool { return strings.Contains(patch, "image") }
	return slices.ContainsFunc(r.Spec.Deployment.Containers, setsImage) ||
		slices.ContainsFunc(r.Spec.ManifestPatches, mentionsImage) ||
		slices.ContainsFunc(r.Spec.Patches, func(p Patch) bool { return mentionsImage(p.Patch) })
}
