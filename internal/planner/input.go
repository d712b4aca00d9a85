package planner

import (
	"encoding/json"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// Input is one cluster, or the part of it that a decision needs. An object without a namespace may be applied to
// any namespace, so it counts in all of them.
type Input struct {
	// Registry is the catalog. Each namespace's FlagSets are added to it.
	Registry    *translate.Registry
	Deployments []Deployment
	Tunings     []v1alpha1.ProviderTuning
	FlagSets    []v1alpha1.ProviderFlagSet
	Resources   []Resource
	Defaults    []v1alpha1.DefaultTuning
	// Operator is the release that applies the Resources. Zero is the newest.
	Operator operator.Version
	// InstallsManager says that the cluster's files install capiflags-manager.
	InstallsManager bool
	// To maps a provider to the version at which to check it, in place of its current version.
	To     map[string]string
	Policy Policy
}

// Deployment is a Deployment that may run a provider.
type Deployment struct {
	Namespace string
	// Workload has the installer's arguments, without the changes that capiflags made.
	Workload translate.Workload
	// Manifest is the whole object as a file has it. The patches of a provider resource are applied to it.
	Manifest *yaml.Node
	// FallbackVersion is the version of an image whose tag has none.
	FallbackVersion string

	// Recorded says that the Deployment has a record, which proves that the webhook sees it.
	Recorded bool
	// ArgsMatchRecord says that its arguments are still those that the record gives as output.
	ArgsMatchRecord bool
	// Applied and AppliedDefaults are the settings in the record, if there are any.
	Applied         *Settings
	AppliedDefaults *v1alpha1.DefaultSettings
	// HoldDefaults keeps AppliedDefaults in force, because the rollout of new defaults has not reached the Deployment.
	HoldDefaults bool
	// UserSetFlags is the result of [UserSetFlags]. It is used when the provider resource is not in the input.
	UserSetFlags []string

	// Stored is the Deployment as a cluster stores it, if it came from a cluster. The plan keeps the spelling and
	// order of its arguments if they mean the same as the planned arguments, and reports what is wrong with them.
	Stored *translate.Workload
	// IgnoreStored plans from Workload only, for a caller that compares the plan with the running pods itself.
	IgnoreStored bool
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
	// WarnOnly says that the resource is annotated with capiflags.io/validation: warn.
	WarnOnly bool
	// InValues says that the resource comes from a chart's values. It is never applied to a Deployment.
	InValues bool
	// NoOperator says that the resource only stands for a provider that something else installs, and ByClusterctl
	// that clusterctl does. Such a resource is never applied to a Deployment either.
	NoOperator, ByClusterctl bool
	// Upgrades says that the clusterctl command upgrades the provider, and does not install it anew.
	Upgrades bool
	// Previous is the resource before an edit. The arguments that it put on a Deployment in the cluster do not
	// count, because the edit replaces them.
	Previous *operator.Resource
}

// Policy says what the input stands for and what the caller requires of it. The zero value takes the input for
// files that describe part of a cluster, and requires only that what they hold is valid.
type Policy struct {
	translate.Options

	// Live says that the input was read from a running cluster. An absent tuning or default then does not exist,
	// creation times settle conflicts, and the operator has already applied the provider resources.
	Live bool
	// SeparateResources checks each provider resource on its own release's manifest. The resource is not applied
	// to the Deployments in the input, which may belong to another release.
	SeparateResources bool
	// Manager says whether capiflags-manager runs in the cluster.
	Manager Presence
	// ManagerDown says that capiflags-manager has no running replica, so a pending change is not being applied.
	ManagerDown bool
	// OwnNamespace is the namespace of capiflags-manager, where no tuning applies.
	OwnNamespace string
	// Operator, if set, overrides [Input.Operator].
	Operator operator.Version

	// JudgeVersions adds the findings on versions that do not fit, and on releases that would not install. A caller
	// that only computes arguments leaves it off.
	JudgeVersions bool
	// RequireDeployments makes it an error that a tuning cannot be applied to a Deployment of the input.
	RequireDeployments bool
	// RequireApplied makes it an error that a tuning in a live cluster is not in force.
	RequireApplied bool
	// WarnOnly treats every resource as if it had capiflags.io/validation: warn.
	WarnOnly bool
}

// DecodeResource reads a provider resource from the JSON that an API server returns.
func DecodeResource(object []byte) (Resource, error) {
	var o metav1.PartialObjectMetadata
	if err := json.Unmarshal(object, &o); err != nil {
		return Resource{}, fmt.Errorf("decoding the provider resource: %w", err)
	}
	resource, err := operator.Decode(object)
	warnOnly := o.Annotations[v1alpha1.ValidationAnnotation] == v1alpha1.ValidationWarn
	return Resource{Resource: resource, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, WarnOnly: warnOnly}, err
}

// LacksVersion reports whether the Deployment's version has to be read from the resource that owns it.
func (d *Deployment) LacksVersion() bool {
	return d.FallbackVersion == "" && slices.ContainsFunc(d.Workload.Containers, func(c translate.Container) bool {
		_, tagged := imageref.TagVersion(c.Image)
		return !tagged
	})
}
