package operator

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/semver"
	"gopkg.in/yaml.v3"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// TurtlesConfigKind is the kind whose one object overrides the pins of Turtles.
const TurtlesConfigKind = "ClusterctlConfig"

// Each of these is the first release of Turtles that behaves as its name says.
const (
	// turtlesEnforcesPins has enableAutomaticUpdate, and lowers a version that is above its pin.
	turtlesEnforcesPins      Version = "v0.23.0"
	turtlesHasCommunityBuild Version = "v0.24.0"
)

//go:embed turtles.yaml
var turtlesYAML []byte

type turtlesTable struct {
	Releases []struct {
		Release Version
		Pins    map[string]string
	}
	Names map[string]string
}

var turtlesData = sync.OnceValue(func() (table turtlesTable) {
	utilruntime.Must(yaml.Unmarshal(turtlesYAML, &table))
	return table
})

// TurtlesReleases returns the releases of Turtles whose pins are known, oldest first.
func TurtlesReleases() (releases []Version) {
	for _, r := range turtlesData().Releases {
		releases = append(releases, r.Release)
	}
	return releases
}

// TurtlesRelease reads the version of Turtles or of its chart. It returns zero for any other text.
func TurtlesRelease(text string) Version {
	// Rancher's own chart repository numbers them like 108.0.1+up0.25.1.
	if _, upstream, ok := strings.Cut(text, "+up"); ok {
		text = upstream
	}
	release, _ := ParseVersion(text)
	return release
}

// Turtles is what some files show of the Turtles in a cluster. Each field may be unknown.
type Turtles struct {
	Release Version
	// Image is the controller's image, which tells the Prime build from the community build.
	Image string
	// Config is the cluster's object of [TurtlesConfigKind].
	Config *yaml.Node
}

// TurtlesIn reports whether an image runs Turtles.
func TurtlesIn(image string) (Turtles, bool) {
	repository, tag := imageref.Split(image)
	if path.Base(repository) != "turtles" || path.Base(path.Dir(repository)) != "rancher" {
		return Turtles{}, false
	}
	tag, _ = imageref.Version(tag)
	return Turtles{Release: TurtlesRelease(tag), Image: image}, true
}

// hasKnownPins reports whether the table covers the release's minor version.
func (t Turtles) hasKnownPins() bool {
	known := TurtlesReleases()
	newest := semver.MajorMinor(string(known[len(known)-1]))
	return t.Release != "" && semver.Compare(semver.MajorMinor(string(t.Release)), newest) <= 0
}

// builtInPin returns the version to which the release pins a provider, or "". primeOnly says that the community build
// lacks this pin.
func (t Turtles) builtInPin(provider string) (pin string, primeOnly bool) {
	if !t.hasKnownPins() {
		return "", false
	}
	for _, r := range turtlesData().Releases {
		if version, ok := r.Pins[provider]; ok && t.Release.AtLeast(r.Release) {
			pin = version
		}
	}
	return pin, provider != catalog.CoreProvider && t.Release.AtLeast(turtlesHasCommunityBuild)
}

// configuredPin returns the version in the URL that the ClusterctlConfig gives a provider. It is empty for "latest".
func (t Turtles) configuredPin(provider string) (pin string, listed bool) {
	for _, entry := range yamledit.Items(t.Config, "spec", "providers") {
		for _, k := range kinds {
			name := k.prefix + yamledit.Text(entry, "name")
			if strings.EqualFold(k.kind, yamledit.Text(entry, "type")) && catalogName(name) == provider {
				pin, listed = path.Base(path.Dir(yamledit.Text(entry, "url"))), true
			}
		}
	}
	if _, isVersion := imageref.Version(pin); !isVersion {
		return "", listed
	}
	return pin, listed
}

func catalogName(provider string) string { return cmp.Or(turtlesData().Names[provider], provider) }

// UnderTurtles sets a CAPIProvider's version to the version that Turtles installs, and adds to Problems what a user
// would not expect. It is for files only: in a cluster, Turtles writes that version into the resource.
func (r *Resource) UnderTurtles(t Turtles) {
	if !r.isTurtles || r.PinnedVersion() != r.Spec.Version {
		return
	}
	pin, listed := t.configuredPin(r.Provider)
	owner, primeOnly := "the "+TurtlesConfigKind, false
	if !listed {
		owner = "Turtles " + string(t.Release)
		pin, primeOnly = t.builtInPin(r.Provider)
	}
	written, isWritten := imageref.Version(r.Spec.Version)
	updates, _ := yamledit.Bool(string(r.Spec.EnableAutomaticUpdate))
	enforces := t.Release == "" || t.Release.AtLeast(turtlesEnforcesPins)
	order := semver.Compare(written, imageref.WithV(pin))
	moves := isWritten && enforces && (order > 0 || order < 0 && updates)
	isPrime := strings.HasPrefix(t.Image, "registry.rancher.com/") || strings.HasPrefix(t.Image, "registry.suse.com/")
	report := func(severity translate.Severity, code translate.Code, format string, values ...any) {
		r.Problems = append(r.Problems, finding(severity, code, "spec.version", fmt.Sprintf(format, values...)))
	}
	switch {
	case pin == "":
		if !listed && isWritten && updates && !t.hasKnownPins() &&
			r.Provider == catalog.CoreProvider && r.Spec.Manager != nil {
			r.unchecked("spec.enableAutomaticUpdate", "lets Turtles pick the version, and this Turtles is not known, "+
				"so the settings are not checked against that release; pin it in a "+TurtlesConfigKind)
		}
	case primeOnly && !isPrime:
		if moves && t.Image == "" {
			report(translate.Note, translate.CodeAssumedRelease, "is judged as written, but the Prime build of %s "+
				"installs %s; if you run that build, write that version", owner, pin)
		}
	case moves && order > 0:
		report(translate.Warning, translate.CodeOverridden, "is lowered to %s, the pin of %s, which is judged "+
			"instead; write that version, or raise the pin in a %s", pin, owner, TurtlesConfigKind)
		r.Spec.Version = pin
	case moves:
		report(translate.Note, translate.CodeOverridden,
			"enableAutomaticUpdate raises this to %s, the pin of %s, which is judged instead", pin, owner)
		r.Spec.Version = pin
	case r.Spec.Version == "" && (updates || r.Spec.FetchConfig == FetchConfig{}), r.Spec.Version == "latest":
		r.Spec.Version = pin
	}
	r.checkImageOverrides(t.Config)
}

// checkImageOverrides reports a ClusterctlConfig that gives the provider the image of another release.
func (r *Resource) checkImageOverrides(config *yaml.Node) {
	if slices.ContainsFunc(yamledit.Items(config, "spec", "images"), func(image *yaml.Node) bool {
		name, _, _ := strings.Cut(yamledit.Text(image, "name"), "/")
		tag := imageref.CoreVersion(yamledit.Text(image, "tag"))
		return (name == "all" || catalogName(name) == r.Provider) &&
			tag != "" && tag != imageref.CoreVersion(r.Spec.Version)
	}) {
		r.unchecked("spec.version", "differs from the image tag in the "+TurtlesConfigKind+
			", so the release that runs is not checked; make the two versions agree")
	}
}

// unchecked records that a field leaves the resource's release unknown.
func (r *Resource) unchecked(field, message string) {
	f := finding(translate.Warning, translate.CodeNotModelled, field, message)
	f.Incomplete = true
	r.Problems = append(r.Problems, f)
}
