package operator

// Each of these is the first release of the chart that behaves as its name says.
const (
	firstChart            Version = "v0.1.0"
	chartHasConfigSecret  Version = "v0.6.0"
	chartKeysGatesByName  Version = "v0.9.2"
	chartTakesMaps        Version = "v0.19.0"
	chartReadsOwnSources  Version = "v0.24.0"
	chartReadsOwnManager  Version = "v0.25.0"
	chartPassesDeployment Version = "v0.26.0"
	chartPassesMetrics    Version = "v0.28.0"
)

// lastChartWithStrings is the last release that lists providers as NAME:VERSION.
const lastChartWithStrings Version = "v0.18.1"

const (
	coreSection        = "core"
	infrastructureKind = "InfrastructureProvider"
)

// chartSection is a key of the chart's values that lists providers. Each of its
// versions is the first release that passes a setting on; zero is never.
type chartSection struct {
	key, kind string
	// namespace is the default, and example a provider's name for messages.
	namespace, example string
	// implied is the provider that the chart adds when the section is empty.
	implied ObjectName

	since                                                                   Version
	topLevelGates, topLevelFetchConfig, topLevelDeployments, topLevelSecret Version
	ownGates, ownPatches                                                    Version
}

var chartSections = []chartSection{
	{
		key: coreSection, kind: "CoreProvider", namespace: "capi-system", example: CoreName,
		implied: ObjectName{Namespace: "capi-system", Name: CoreName},
		since:   firstChart, topLevelGates: chartKeysGatesByName, topLevelSecret: chartHasConfigSecret, ownGates: chartReadsOwnManager,
	},
	{
		key: "bootstrap", kind: "BootstrapProvider", namespace: "NAME-bootstrap-system", example: "kubeadm",
		implied: ObjectName{Namespace: "capi-kubeadm-bootstrap-system", Name: "kubeadm"},
		since:   firstChart, topLevelSecret: chartHasConfigSecret, ownGates: chartReadsOwnManager,
	},
	{
		key: "controlPlane", kind: "ControlPlaneProvider", namespace: "NAME-control-plane-system", example: "kubeadm",
		implied: ObjectName{Namespace: "capi-kubeadm-control-plane-system", Name: "kubeadm"},
		since:   firstChart, topLevelGates: "v0.15.0", topLevelSecret: chartHasConfigSecret, ownGates: chartReadsOwnManager,
	},
	{
		key: "infrastructure", kind: infrastructureKind, namespace: "NAME-infrastructure-system", example: "docker",
		since: firstChart, topLevelGates: "v0.9.0", topLevelFetchConfig: "v0.16.0", topLevelDeployments: "v0.12.0",
		topLevelSecret: chartHasConfigSecret, ownGates: chartReadsOwnManager, ownPatches: "v0.28.0",
	},
	{
		key: "ipam", kind: "IPAMProvider", namespace: "NAME-ipam-system", example: "in-cluster",
		since: "v0.17.0", topLevelGates: "v0.17.0", topLevelFetchConfig: "v0.20.0", topLevelDeployments: "v0.17.0",
		topLevelSecret: "v0.17.0", ownGates: chartReadsOwnManager,
	},
	{
		key: "addon", kind: "AddonProvider", namespace: "NAME-addon-system", example: "helm",
		since: "v0.6.0", topLevelSecret: chartReadsOwnSources,
	},
}

// chartKey is a setting under a provider, which has the same path in the resource's spec.
type chartKey struct {
	path  []string
	since Version
	// opensSpec says that it is enough for the chart to render a spec.
	opensSpec bool
}

// providerKeys are the keys that the newest chart reads under a provider.
var providerKeys = []string{
	"additionalManifests", "configSecret", "createNamespace", "deployment", "fetchConfig", "manager", "manifestPatches", "namespace", "patches", "version",
}

func (s chartSection) keys() []chartKey {
	return []chartKey{
		{[]string{"version"}, chartTakesMaps, true},
		{[]string{"deployment"}, chartPassesDeployment, true},
		{[]string{"manager", "featureGates"}, s.ownGates, true},
		{[]string{"manager", "metrics", "insecureDiagnostics"}, chartPassesMetrics, true},
		{[]string{"manager", "metrics", "diagnosticsAddress"}, chartPassesMetrics, true},
		{[]string{"configSecret", "name"}, chartReadsOwnSources, true},
		{[]string{"configSecret", "namespace"}, chartReadsOwnSources, true},
		{[]string{"manifestPatches"}, chartTakesMaps, false},
		{[]string{"patches"}, s.ownPatches, false},
		{[]string{"fetchConfig"}, chartReadsOwnSources, false},
	}
}
