package sources

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Declares reports whether a text, which may be a template, writes out a provider or a tuning. Unlike a hint, a
// mention in a comment, a reference or a rule does not count.
func (s Scanner) Declares(manifests []byte) bool {
	for document := range bytes.SplitSeq(manifests, []byte("\n---")) {
		for rest := range after(append([]byte("\n"), document...), "\nkind:") {
			kind := string(firstWord(bytes.TrimLeft(rest, `"' `)))
			if providerKinds[kind] || kind == "Deployment" && s.namesProvider(document) {
				return true
			}
		}
	}
	return false
}

// namesProvider reports whether a Deployment has a provider's image or label, and is not an installer's.
func (s Scanner) namesProvider(document []byte) bool {
	return s.Of(document)&Manager != 0 && !slices.ContainsFunc(installerImages, func(image string) bool {
		return bytes.Contains(document, []byte("/"+image+":")) || bytes.Contains(document, []byte("/"+image+`"`))
	})
}

// HasImage reports whether a chart's values name a provider's image under a key such as image or managerImage.
func (s Scanner) HasImage(values manifest.Document) bool {
	for key, value := range values.Entries() {
		if isImage := key == "image" || strings.HasSuffix(key, "Image"); isImage && value.Exists() {
			if s.namesProvider(append([]byte("image: "), yamledit.JSON(value.Node)...)) {
				return true
			}
		} else if s.HasImage(value) {
			return true
		}
	}
	return false
}

// installerChart matches the names that people give to their own wrappers and mirrors of a modelled chart.
var installerChart = regexp.MustCompile(`(?:capi|cluster-?api|turtles).*(?:operator|providers)`)

// nestedChart matches values, as JSON, from which a chart makes an Application or a release of a modelled chart.
var nestedChart = regexp.MustCompile(
	`"chart": ?"(?:[^"]*/)?(?:` + manifest.OperatorName + `|` + turtlesProvidersChart + `)"`)

// clusterAPIWords matches a mention of Cluster API or its providers. Without a mention, a key such as
// infrastructure.aws may belong to any application.
var clusterAPIWords = regexp.MustCompile(`(?i)capi|cluster-?api|turtles|providers`)

// renamedChart returns a warning if a chart that is kept elsewhere gets the values of a modelled chart under another
// name, or deploys a modelled chart.
func renamedChart(registry *translate.Registry, s manifest.Source) []manifest.Finding {
	values := manifest.Merge(s.Values...)
	if !values.Exists() {
		return nil
	}
	written := yamledit.JSON(values.Node)
	isRelated := clusterAPIWords.MatchString(s.Chart) || clusterAPIWords.Match(written)
	listsProviders := isRelated && HoldsProviderValues(registry, values)
	wrapsInstaller := installerChart.MatchString(s.Chart) && guessChart(registry, values, false).Chart != ""
	if listsProviders || wrapsInstaller || nestedChart.Match(written) {
		return []manifest.Finding{uncheckedValues(s.At, s.Chart)}
	}
	return nil
}

func uncheckedValues(at manifest.Document, chart string) manifest.Finding {
	return manifest.Missing(at, "the providers in the values are not checked, as the chart %s "+
		"is not in the repository; pipe what the chart renders into `capiflags check -`", text.Name(chart))
}
