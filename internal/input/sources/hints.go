package sources

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// Hints is a set of things that a text mentions. The hints of all the files of one build add up.
type Hints uint8

const (
	// Provider is a hint that is enough by itself.
	Provider Hints = 1 << iota
	// Manager is the provider label or a known image. It counts beside a Deployment.
	Manager
	deployment
	// chartName is the name of an installer's chart. It counts beside something that installs charts.
	chartName
	installer
)

// MayContainProvider reports whether the hints are worth a build, or a warning if there can be none.
func (s Hints) MayContainProvider() bool {
	return s&Provider != 0 || s&Manager != 0 && s&deployment != 0 || s&chartName != 0 && s&installer != 0
}

// HasInstaller reports whether the hints include a kind that installs charts or folders.
func (s Hints) HasInstaller() bool { return s&installer != 0 }

// InValues returns the hints that count in values or a kustomization, where a kind is
// more often a patch's target or a health check than an object.
func (s Hints) InValues() Hints { return s &^ (deployment | installer) }

var phrases = map[string]Hints{
	operator.Group + "/v":              Provider,
	v1alpha1.GroupVersion.Group + "/v": Provider,
	"kustomize.toolkit.fluxcd.io/v":    installer,
	translate.ProviderLabel:            Manager,
	// Unlike a provider's, this image is shipped without a registry in front of its name.
	manifest.OwnName + "-manager": Manager,
}

var kinds = map[string]Hints{
	"Deployment": deployment, operator.TurtlesKind: Provider, v1alpha1.ProviderTuningKind: Provider,
	operator.TurtlesConfigKind: Provider,

	"HelmRelease": installer, "HelmChart": installer, "Application": installer, "ApplicationSet": installer,
}

const crdKind = "CustomResourceDefinition"

// providerKinds are the kinds that install or tune a provider.
var providerKinds = func() map[string]bool {
	all := map[string]bool{}
	for _, kind := range append(operator.Kinds(), operator.TurtlesKind, v1alpha1.ProviderTuningKind) {
		all[kind] = true
	}
	return all
}()

// installerImages run the operator. Unlike a provider's image, their names are also used for much else.
var installerImages = []string{manifest.OperatorName, "turtles"}

// Scanner finds hints. It holds the names of the known images.
type Scanner map[string]bool

// NewScanner returns a scanner that knows a registry's images.
func NewScanner(registry *translate.Registry) Scanner {
	images := Scanner{}
	for _, image := range installerImages {
		images[image] = true
	}
	for _, provider := range registry.Providers() {
		for _, image := range registry.Images(provider) {
			// In a name such as PROJECT/controller, only the first word is distinctive.
			word, _, _ := strings.Cut(image, "/")
			images[word] = true
		}
	}
	return images
}

// Of returns the hints in some texts.
func (s Scanner) Of(texts ...[]byte) (hints Hints) {
	for _, text := range texts {
		count := func(phrase string) int { return bytes.Count(text, []byte(phrase)) }
		for phrase, hint := range phrases {
			if count(phrase) > 0 {
				hints |= hint
			}
		}
		// As a key, the name only holds a subchart's values.
		for _, name := range []string{manifest.OperatorName, turtlesProvidersChart} {
			if count(name) > count(name+":")+count(name+`":`) {
				hints |= chartName
			}
		}
		for rest := range after(text, "kind") {
			kind := firstWord(bytes.TrimLeft(rest, `"': `))
			hints |= kinds[string(kind)]
			// A template may compute the apiVersion, so the kind is enough outside the kind's own definition.
			if providerKinds[string(kind)] && count(crdKind) == 0 {
				hints |= Provider
			}
		}
		// A chart's values may give an image's name apart from its registry. "mage" matches image and Image.
		if count("mage") > 0 {
			for rest := range after(text, ": ") {
				if name := firstWord(bytes.TrimLeft(rest, `"'`)); s[string(name)] &&
					!slices.Contains(installerImages, string(name)) {
					hints |= Manager
				}
			}
		}
		for rest := range after(text, "/") {
			if s[string(firstWord(rest))] {
				hints |= Manager
			}
		}
	}
	return hints
}

// after yields the text that follows each marker.
func after(text []byte, marker string) iter.Seq[[]byte] {
	_, rest, _ := bytes.Cut(text, []byte(marker))
	return bytes.SplitSeq(rest, []byte(marker))
}

func firstWord(text []byte) []byte {
	rest := bytes.TrimLeftFunc(text, func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || c == '-' })
	return text[:len(text)-len(rest)]
}
