package catalog

import "github.com/capiflags/capiflags/api/v1alpha1"

// Index maps clusterctl's label for a provider to its [Identity].
type Index map[string]Identity

// Identity is how a provider's manager is recognised, over all its releases.
type Identity struct {
	// Labels are other values of the provider label, as in raw manifests.
	Labels []string `yaml:"labels"`
	// Unlabelled says that the raw Deployment has no provider label, so that
	// its name alone identifies it.
	Unlabelled bool `yaml:"unlabelled"`
	// Images are the last path elements of the manager's image, or more of
	// the path where the last is too plain to identify it.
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

// Facts is what is curated about one provider or, in common.yaml, about all.
type Facts struct {
	Source  Source     `yaml:"source"`
	Flags   []FlagFact `yaml:"flags"`
	Gates   []GateFact `yaml:"gates"`
	Rules   []Rule     `yaml:"rules"`
	Shipped []Shipped  `yaml:"shipped"`
	// Environment names the variable that stands in for a role's flag.
	Environment map[v1alpha1.Role]string `yaml:"environment"`
}

// FlagFact adds to what the source says of a flag. Later facts overlay earlier
// ones, and a provider's overlay the common ones.
type FlagFact struct {
	// Name is the flag's name, or a pattern in which * stands for any text.
	Name     string `yaml:"name"`
	Versions Range  `yaml:"versions"`
	// WithDefault limits the fact to flags with this default, which tells a
	// library's flag from a provider's own of the same name.
	WithDefault string        `yaml:"withDefault"`
	Role        v1alpha1.Role `yaml:"role"`
	// Kinds are the Kinds whose workers the flag sets, beyond the stem of its name.
	Kinds []string `yaml:"kinds"`
	// Ineffective says why the flag does nothing, as a clause: "it is never read".
	Ineffective string `yaml:"ineffective"`
	// Protected says what the flag governs: credentials, certificates,
	// endpoints, commands, authentication or scope. It holds in every
	// release, whatever Versions says.
	Protected string `yaml:"protected"`
	// Beside limits Protected to providers that also have this other flag.
	Beside string `yaml:"beside"`
	// ReplacedBy lists the flags that took over where this one is missing.
	ReplacedBy []string `yaml:"replacedBy"`
	// Values are the only values that the program starts with.
	Values []string `yaml:"values"`
	// AnyCase says that the program takes Values in any letter case.
	AnyCase bool `yaml:"anyCase"`
	// BestEffort says that the program goes on when it cannot listen on the flag's address.
	BestEffort bool `yaml:"bestEffort"`

	// Caution is a risk, as a clause. It is said when a person sets the flag to
	// anything but its default, or to what CautionAbove, CautionBelow or CautionAt name.
	Caution      string `yaml:"caution"`
	CautionAbove string `yaml:"cautionAbove"`
	CautionBelow string `yaml:"cautionBelow"`
	CautionAt    string `yaml:"cautionAt"`
	// CautionUnless lists values to which Caution does not apply, and
	// CautionUnlessOn is a switch under which it does not.
	CautionUnless   []string `yaml:"cautionUnless"`
	CautionUnlessOn string   `yaml:"cautionUnlessOn"`
	// FixedIn is the release that removes the risk, if one does.
	FixedIn string `yaml:"fixedIn"`
}

// GateFact adds to what the source says of a feature gate.
type GateFact struct {
	Name string `yaml:"name"`
	// Variables are the manifest variables that set the gate, which people
	// mistake for its name.
	Variables []string `yaml:"variables"`
	// Agree lists providers that must give the gate the value that the first of
	// them gives it. It counts only in common.yaml.
	Agree []string `yaml:"agree"`
}

// Rule is a condition that the program needs in order to start. It has one
// subject, Flag or Gate, and is void in a release that lacks a name it uses.
type Rule struct {
	Versions Range `yaml:"versions"`
	// WhenGate and WhenFlag limit the rule to while that gate or boolean flag is on.
	WhenGate string `yaml:"whenGate"`
	WhenFlag string `yaml:"whenFlag"`
	// AndGate is a second gate that must be on, as WhenGate must.
	AndGate string `yaml:"andGate"`
	// WhenSet limits the rule to while one of these flags is on, or has a value.
	WhenSet []string `yaml:"whenSet"`
	// Unless lifts the rule while one of these flags has the value given.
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
	// Order lists the values of flags that are no numbers, lowest first.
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
	FormatVModule      Format = "vmodule"
)

// Shipped stands in for a [Manifest] in a catalog that has none, such as one of
// an earlier format. It lists the flags that are passed as --name=value, with
// variables at their defaults. The value of feature-gates is left empty.
type Shipped struct {
	Versions Range             `yaml:"versions"`
	Flags    map[string]string `yaml:"flags"`
	// Deployment and Container are the manager's names, where they are not the
	// first of its [Identity].
	Deployment string `yaml:"deployment"`
	Container  string `yaml:"container"`
}
