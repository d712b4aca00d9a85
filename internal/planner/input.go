package planner

import (
	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// Input is one cluster, or the part of it that a decision needs. An object
// without a namespace may be applied to any, so it counts in all of them.
type Input struct {
	// Registry is the catalog. Each namespace's FlagSets are laid over it.
	Registry    *providerflags.Registry
	Deployments []Deployment
	Tunings     []v1alpha1.ProviderTuning
	FlagSets    []v1alpha1.ProviderFlagSet
	Resources   []Resource
	// Defaults fill in what nobody has set.
	Defaults []v1alpha1.DefaultTuning
	// Operator is the release that applies the Resources. Zero is the newest.
	Operator operator.Version
	// To maps a provider to a version at which to judge it instead.
	To     map[string]string
	Policy Policy
}

// Deployment is a Deployment that may run a provider.
type Deployment struct {
	Namespace string
	// Workload has the installer's arguments, without any change of ours.
	Workload providerflags.Workload
	// Manifest is the whole object, to which operator resources are applied.
	// When it is nil, the operator is taken to have applied them already.
	Manifest *yaml.Node
	// FallbackVersion is the version of an image whose tag has none.
	FallbackVersion string
	// Applied holds the settings in the Deployment's record, if there are any.
	Applied *Settings
	// AppliedDefaults are the defaults in its record, if there are any. It keeps
	// them while HoldDefaults says that its turn to roll out has not come.
	AppliedDefaults *v1alpha1.DefaultSettings
	HoldDefaults    bool
	// Explicit is what [Explicit] said of its operator resource, for when that is not in sight.
	Explicit []string

	// Stored is the Deployment as a cluster holds it. The plan keeps its
	// spelling and order where they mean the same, and in a cluster also judges
	// the arguments that its pods get now.
	Stored *providerflags.Workload
	// Recorded says that it has a record, which proves that the webhook sees it.
	Recorded bool
	// Intact says that its arguments are still those that the record gives as output.
	Intact bool
}

// Settings is one generation of a ProviderTuning. The record stores it as JSON.
type Settings struct {
	Name       string                      `json:"name"`
	UID        types.UID                   `json:"uid"`
	Generation int64                       `json:"generation"`
	Spec       v1alpha1.ProviderTuningSpec `json:"spec"`
}

// Resource is a provider resource of the operator or of Turtles.
type Resource struct {
	*operator.Resource

	Kind, Namespace, Name string
	// WarnOnly says that it is annotated with capiflags.io/validation: warn.
	WarnOnly bool
	// InValues says that it comes from a chart's values, which are judged alone.
	InValues bool
	// Previous is the resource before an edit. The arguments that it put on a
	// Deployment in the cluster do not count, since the edit replaces them.
	Previous *operator.Resource
}

// Policy says how strictly to judge.
type Policy struct {
	providerflags.Options

	Purpose Purpose
	// Operator, when set, beats the version that was found for [Input].
	Operator operator.Version
	// WarnOnly treats every resource as if it had capiflags.io/validation: warn.
	WarnOnly bool
	// RequireApplied makes it an error that a tuning in a cluster is not in force.
	RequireApplied bool
	// ManagerDown says that no replica of capiflags-manager runs, so a change
	// that a status reports as pending is not being applied.
	ManagerDown bool
	// OwnNamespace is that of capiflags-manager, where no tuning applies.
	OwnNamespace string
	// StockOperator, when set, says that nothing translates the arguments. It
	// is the severity of a setting that works only through translation.
	StockOperator providerflags.Severity
}

// Purpose says what the plan is for, which decides what it means when a tuning
// finds no Deployment.
type Purpose int

const (
	// Check takes the input for a part of a cluster, so the tuning is judged alone.
	Check Purpose = iota
	// Render consumes the tuning, so one that it cannot apply is an error.
	Render
	// Cluster only warns, because the Deployment may still come and a rival may go.
	Cluster
)
