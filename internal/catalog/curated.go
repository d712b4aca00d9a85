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
	// Caution is said, as a clause, when a setting changes the flag.
	Caution string `yaml:"caution"`
	// CautionAbove limits Caution to numbers above this one.
	CautionAbove string `yaml:"cautionAbove"`
	// CautionUnless lists values to which Caution does not apply.
	CautionUnless []string `yaml:"cautionUnless"`
}

// GateFact adds to what the source says of a feature gate.
type GateFact struct {
	Name string `yaml:"name"`
	// Variables are the manifest variables that set the gate, which people
	// mistake for its name.
	Variables []string `yaml:"variables"`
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

	// Gate must be on.
	Gate string `yaml:"gate"`

	// Flag, a number or a duration, must lie within Min and Max, be greater
	// than the flag Above, and be no less than the flag AtLeast.
	Flag    string `yaml:"flag"`
	Min     string `yaml:"min"`
	Max     string `yaml:"max"`
	Above   string `yaml:"above"`
	AtLeast string `yaml:"atLeast"`
}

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
