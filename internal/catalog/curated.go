package catalog

import (
	"fmt"
	"strings"

	"golang.org/x/mod/semver"
	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Index maps clusterctl's label for a provider to its [Identity].
type Index map[string]Identity

// Identity holds the names by which a provider's manager is recognized, across all its releases.
type Identity struct {
	// Labels are other values of the provider label, as in raw manifests.
	Labels []string `yaml:"labels"`
	// Unlabelled says that the raw Deployment has no provider label, so only its name identifies it.
	Unlabelled bool `yaml:"unlabelled"`
	// Images are the last path elements of the manager's image. An entry has more of the path if the last element is
	// too common to identify the provider.
	Images []string `yaml:"images"`
	// Deployments are the names of the manager's Deployment.
	Deployments []string `yaml:"deployments"`
	// Containers are the names of the manager's container, newest first.
	// Empty means "manager".
	Containers []string `yaml:"containers"`
	// Others are Deployments that ship under the same label and run another program.
	Others []string `yaml:"others"`
	// SidecarFirst says that a proxy may be listed before the manager, so that
	// container 0 in a patch need not be the manager.
	SidecarFirst bool `yaml:"sidecarFirst"`
}

// Facts is the curated knowledge about one provider or, in common.yaml, about all providers.
type Facts struct {
	Source Source     `yaml:"source"`
	Flags  []FlagFact `yaml:"flags"`
	Gates  []GateFact `yaml:"gates"`
	Rules  []Rule     `yaml:"rules"`
	// Environment names the environment variable that the provider reads instead of a role's flag.
	Environment map[v1alpha1.Role]string `yaml:"environment"`
	Upgrade     UpgradeFacts             `yaml:"upgrade"`

	// Operator and GoneImages are read only from common.yaml.
	Operator   Source      `yaml:"operator"`
	GoneImages []GoneImage `yaml:"goneImages"`
}

// FlagFact adds to what the source code says about a flag. Later facts override earlier ones, and a provider's facts
// override the common facts.
type FlagFact struct {
	// Name is the flag's name, or a pattern in which * stands for any text.
	Name     string `yaml:"name"`
	Versions Range  `yaml:"versions"`
	// WithDefault limits the fact to flags with this default. It distinguishes a library's flag from a provider's own
	// flag of the same name.
	WithDefault string        `yaml:"withDefault"`
	Role        v1alpha1.Role `yaml:"role"`
	// Kinds are the Kinds whose workers the flag sets, beyond the stem of its name.
	Kinds []string `yaml:"kinds"`
	// Ineffective says why the flag does nothing, as a clause: "it is never read".
	Ineffective string `yaml:"ineffective"`
	// Protected says what the flag controls: credentials, certificates, endpoints, commands, authentication or scope.
	// It applies to every release, regardless of Versions.
	Protected string `yaml:"protected"`
	// Beside limits Protected to providers that also have this other flag.
	Beside string `yaml:"beside"`
	// ReplacedBy lists the flags that replace this flag in releases that lack it.
	ReplacedBy []string `yaml:"replacedBy"`
	// Values are the only values that the program starts with.
	Values []string `yaml:"values"`
	// AnyCase says that the program takes Values in any letter case.
	AnyCase bool `yaml:"anyCase"`
	// BestEffort says that the program keeps running if it cannot listen on the flag's address.
	BestEffort bool `yaml:"bestEffort"`
	// SameDefaults are defaults that have the same effect in their releases, so a move among them is not reported.
	SameDefaults []string `yaml:"sameDefaults"`

	// Caution describes a risk, as a clause. It is reported when a user sets the flag to a value other than its
	// default. CautionAbove, CautionBelow or CautionAt narrows the values.
	Caution      string `yaml:"caution"`
	CautionAbove string `yaml:"cautionAbove"`
	CautionBelow string `yaml:"cautionBelow"`
	CautionAt    string `yaml:"cautionAt"`
	// CautionUnless lists values to which Caution does not apply. CautionUnlessOn names a boolean flag that suppresses
	// Caution while it is true.
	CautionUnless   []string `yaml:"cautionUnless"`
	CautionUnlessOn string   `yaml:"cautionUnlessOn"`
	// FixedIn is the release that removes the risk, if one does.
	FixedIn string `yaml:"fixedIn"`
}

// GateFact adds to what the source code says about a feature gate.
type GateFact struct {
	Name string `yaml:"name"`
	// Variables are the manifest variables that set the gate. Users often mistake them for the gate's name.
	Variables []string `yaml:"variables"`
	// Agree lists providers that must give the gate the same value as the first provider in the list. It is read only
	// from common.yaml.
	Agree []string `yaml:"agree"`
}

// Rule is a condition that the program needs in order to start. It is about either Flag or Gate, and does not apply to
// a release that lacks one of the names it uses.
type Rule struct {
	Versions Range `yaml:"versions"`
	// WhenGate and WhenFlag limit the rule to while that gate or boolean flag is on.
	WhenGate string `yaml:"whenGate"`
	WhenFlag string `yaml:"whenFlag"`
	// AndGate is a second gate that must be on, as WhenGate must.
	AndGate string `yaml:"andGate"`
	// WhenSet limits the rule to while one of these flags is on, or has a value.
	WhenSet []string `yaml:"whenSet"`
	// Unless disables the rule while one of these flags has the given value.
	Unless map[string]string `yaml:"unless"`
	// Effect says what the manager does when the rule is broken, if it does not exit.
	Effect string `yaml:"effect"`

	// Gate must be on.
	Gate string `yaml:"gate"`

	// Flag, a number or a duration, must lie within Min and Max, be greater
	// than the flag Above, and be no less than the flag AtLeast.
	Flag    string `yaml:"flag"`
	Min     string `yaml:"min"`
	Max     string `yaml:"max"`
	Above   string `yaml:"above"`
	AtLeast string `yaml:"atLeast"`
	// Factor multiplies the value of the flag Above.
	Factor float64 `yaml:"factor"`
	// Order lists the values of a flag that is not numeric, lowest first.
	Order []string `yaml:"order"`
	// Flag must have the value Is, must not have the value IsNot, and must be in Format.
	Is     string `yaml:"is"`
	IsNot  string `yaml:"isNot"`
	Format Format `yaml:"format"`
}

// Format is a kind of value that a [Rule] can ask of a flag.
type Format string

// The formats.
const (
	FormatCipherSuites Format = "cipherSuites"
	FormatLabelValue   Format = "labelValue"
	FormatLogSeverity  Format = "logSeverity"
	FormatNamespace    Format = "namespace"
	FormatObjectName   Format = "objectName"
	FormatRegexp       Format = "regexp"
	FormatSourceLine   Format = "sourceLine"
	FormatVModule      Format = "vmodule"
)

// Source tells the generator where a provider's releases come from.
type Source struct {
	// Repository is the GitHub owner and name.
	Repository string `yaml:"repository"`
	// Main lists the possible folders of the manager's main package. At each tag, the first that exists is read.
	Main []string `yaml:"main"`
	// Manifest lists the possible folders of the kustomization or Helm chart for the components. At each tag, the first
	// that exists is built. The default is config/default beside the main package, or else at the root.
	Manifest []string `yaml:"manifest"`
	// Namespace is the namespace into which a Helm chart is rendered.
	Namespace string `yaml:"namespace"`
	// Tags are the Go build tags of the manager's image.
	Tags []string `yaml:"tags"`
	// Versions are the stable tags to read.
	Versions Range `yaml:"versions"`
	// Also lists further tags, such as pre-releases.
	Also []string `yaml:"also"`
	// Help lists the releases that were checked against their binary's help.
	Help []string `yaml:"help"`
	// AddsSeries says that the release process adds the release's series to the published metadata.yaml.
	AddsSeries bool `yaml:"addsSeries"`
	// EscapesVariables are the releases whose published components have each ${ escaped, and so need no variable.
	EscapesVariables *Range `yaml:"escapesVariables"`
	// Stated gives the flags of a program that is not written in Go.
	Stated *Stated `yaml:"stated"`
}

// Stated is a curated list of flags, used instead of reading each release's source code.
type Stated struct {
	Parser v1alpha1.Parser `yaml:"parser"`
	Flags  map[string]Flag `yaml:"flags"`
	// Versions are the releases that have it. The others ignore their arguments.
	Versions Range `yaml:"versions"`
	// Confirmed lists the releases whose source code was compared with the list. The other releases are partial.
	Confirmed []string `yaml:"confirmed"`
}

// Range is a span of versions, written "v1.2.0..v1.5.0". It includes the first version and excludes the second. Either
// end is optional, and the zero Range contains every version.
type Range struct {
	From, Before string
}

// Contains reports whether version lies in the range.
func (r Range) Contains(version string) bool {
	return (r.From == "" || semver.Compare(version, r.From) >= 0) &&
		(r.Before == "" || semver.Compare(version, r.Before) < 0)
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (r *Range) UnmarshalYAML(node *yaml.Node) error {
	from, before, ok := strings.Cut(node.Value, "..")
	if !ok || from != "" && !semver.IsValid(from) || before != "" && !semver.IsValid(before) {
		return fmt.Errorf("line %d: %q is not a version range; write v1.2.0..v1.5.0, v1.2.0.. or ..v1.5.0",
			node.Line, node.Value)
	}
	*r = Range{From: from, Before: before}
	return nil
}
