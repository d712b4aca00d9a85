// Package sign tells from text alone whether it may hold a provider, so that
// only a few of a repository's charts and kustomizations need to be built.
package sign

import (
	"bytes"
	"iter"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/turtles"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// Signs is a set of things that a text mentions. Those of the files of one build add up.
type Signs uint8

const (
	// Provider is a sign that is enough by itself.
	Provider Signs = 1 << iota
	// Manager is the provider label or a known image. It counts beside a Deployment.
	Manager
	deployment
	// chart is the name of an installer's chart. It counts beside something that installs charts.
	chart
	installer
)

// ShowProvider reports whether the signs are worth a build, or a warning if there can be none.
func (s Signs) ShowProvider() bool {
	return s&Provider != 0 || s&Manager != 0 && s&deployment != 0 || s&chart != 0 && s&installer != 0
}

// InValues returns the signs that count in values or a kustomization, where a kind is
// more often a patch's target or a health check than an object.
func (s Signs) InValues() Signs { return s &^ (deployment | installer) }

var phrases = []struct {
	text  string
	signs Signs
}{
	{operator.Group + "/v", Provider},
	{v1alpha1.GroupVersion.Group + "/v", Provider},
	{providerflags.ProviderLabel, Manager},
}

var kinds = map[string]Signs{
	"Deployment": deployment, operator.TurtlesKind: Provider, v1alpha1.ProviderTuningKind: Provider,
	"HelmRelease": installer, "HelmChart": installer, "Application": installer, "ApplicationSet": installer,
}

// Reader finds signs.
type Reader struct{ images map[string]bool }

// NewReader returns a reader that knows a registry's images.
func NewReader(registry *providerflags.Registry) *Reader {
	r := &Reader{map[string]bool{manifest.OperatorName: true, "turtles": true}}
	for _, provider := range registry.Providers() {
		for _, image := range registry.Images(provider) {
			// Of a name such as PROJECT/controller, the first word is the telling one.
			word, _, _ := strings.Cut(image, "/")
			r.images[word] = true
		}
	}
	return r
}

// Of returns the signs in some texts.
func (r *Reader) Of(texts ...[]byte) Signs {
	var signs Signs
	for _, text := range texts {
		for _, phrase := range phrases {
			if bytes.Contains(text, []byte(phrase.text)) {
				signs |= phrase.signs
			}
		}
		// As a key, the name only holds a subchart's values.
		for _, name := range []string{manifest.OperatorName, turtles.ProvidersChart} {
			if bytes.Count(text, []byte(name)) > bytes.Count(text, []byte(name+":"))+bytes.Count(text, []byte(name+`":`)) {
				signs |= chart
			}
		}
		for word := range wordsAfter(text, "kind", `"': `) {
			signs |= kinds[string(word)]
		}
		for word := range wordsAfter(text, "/", "") {
			if r.images[string(word)] {
				signs |= Manager
			}
		}
	}
	return signs
}

// wordsAfter yields the word that follows each marker, past some punctuation.
func wordsAfter(text []byte, marker, punctuation string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			_, rest, found := bytes.Cut(text, []byte(marker))
			if !found {
				return
			}
			text = bytes.TrimLeft(rest, punctuation)
			end := 0
			for end < len(text) && isWordByte(text[end]) {
				end++
			}
			if !yield(text[:end]) {
				return
			}
		}
	}
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-'
}
