package sources

import (
	"strings"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/operator"
)

// Each of these is the first release of the chart that behaves as its name says.
const (
	firstChart            operator.Version = "v0.1.0"
	chartHasConfigSecret  operator.Version = "v0.6.0"
	chartKeysGatesByName  operator.Version = "v0.9.2"
	chartReadsOwnSources  operator.Version = "v0.24.0"
	chartReadsOwnManager  operator.Version = "v0.25.0"
	chartPassesDeployment operator.Version = "v0.26.0"
	chartPassesMetrics    operator.Version = "v0.28.0"
)

// ChartTakesMaps is the first release that lists providers in maps.
const ChartTakesMaps operator.Version = "v0.19.0"

// lastChartWithStrings is the last release that lists providers as NAME:VERSION.
const lastChartWithStrings operator.Version = "v0.18.1"

const coreSection = "core"

// chartSection is a key of the chart's values that lists providers. Each of its
// versions is the first release that passes a setting on; zero is never.
type chartSection struct {
	key, kind string
	// namespace is the default, and example a provider's name for messages.
	namespace, example string

	since                                                                   operator.Version
	topLevelGates, topLevelFetchConfig, topLevelDeployments, topLevelSecret operator.Version
	ownGates, ownPatches                                                    operator.Version
}

var chartSections = []chartSection{
	{
		key: coreSection, kind: "CoreProvider", namespace: "capi-system", example: catalog.CoreProvider,
		since: firstChart, topLevelGates: chartKeysGatesByName, topLevelSecret: chartHasConfigSecret,
		ownGates: chartReadsOwnManager,
	},
	{
		key: "bootstrap", kind: "BootstrapProvider", namespace: "NAME-bootstrap-system", example: "kubeadm",
		since: firstChart, topLevelSecret: chartHasConfigSecret, ownGates: chartReadsOwnManager,
	},
	{
		key: "controlPlane", kind: "ControlPlaneProvider", namespace: "NAME-control-plane-system", example: "kubeadm",
		since: firstChart, topLevelGates: "v0.15.0", topLevelSecret: chartHasConfigSecret,
		ownGates: chartReadsOwnManager,
	},
	{
		key: "infrastructure", kind: "InfrastructureProvider", namespace: "NAME-infrastructure-system",
		example: "docker", since: firstChart,
		topLevelGates: "v0.9.0", topLevelFetchConfig: "v0.16.0", topLevelDeployments: "v0.12.0",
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

// namespaceOf returns the namespace of a provider that names none.
func (s chartSection) namespaceOf(name string) string {
	return strings.Replace(s.namespace, "NAME", name, 1)
}

// chartKey is a setting under a provider, which has the same path in the resource's spec.
type chartKey struct {
	path  []string
	since operator.Version
	// opensSpec says that the setting is enough for the chart to render a spec.
	opensSpec bool
}

// providerKeys are the keys that the newest chart reads under a provider.
var providerKeys = []string{
	"additionalManifests", "configSecret", "createNamespace", "deployment", "fetchConfig", "manager",
	"manifestPatches", "namespace", "patches", "version",
}

func (s chartSection) keys() []chartKey {
	return []chartKey{
		{[]string{"version"}, ChartTakesMaps, true},
		{[]string{"deployment"}, chartPassesDeployment, true},
		{[]string{"manager", "featureGates"}, s.ownGates, true},
		{[]string{"manager", "metrics", "insecureDiagnostics"}, chartPassesMetrics, true},
		{[]string{"manager", "metrics", "diagnosticsAddress"}, chartPassesMetrics, true},
		{[]string{"configSecret", "name"}, chartReadsOwnSources, true},
		{[]string{"configSecret", "namespace"}, chartReadsOwnSources, true},
		{[]string{"manifestPatches"}, ChartTakesMaps, false},
		{[]string{"patches"}, s.ownPatches, false},
		{[]string{"fetchConfig"}, chartReadsOwnSources, false},
	}
}
