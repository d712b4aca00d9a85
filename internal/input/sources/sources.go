// Package sources reads what deployers such as Flux and Argo CD ask to have installed, and models the charts and
// releases that a repository refers to but does not contain. The package builds nothing.
//
// To add a deployer, write a [Deployer] in a file of its own and list it in deployers.
package sources

import (
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// Deployer reads one kind of object, and returns what that object asks to have installed.
type Deployer func(o manifest.Object, env Env) Request

var deployers = map[schema.GroupKind]Deployer{
	{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}:        fluxHelmRelease,
	{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}: fluxKustomization,
	{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}:        fluxResourceSet,
	{Group: "argoproj.io", Kind: "Application"}:                   application,
	{Group: "argoproj.io", Kind: "ApplicationSet"}:                applicationSet,
	{Group: "helm.cattle.io", Kind: "HelmChart"}:                  k3sHelmChart,
	{Group: "helm.cattle.io", Kind: k3sConfigKind}:                k3sHelmChartConfig,
	{Group: "k0rdent.mirantis.com", Kind: ManagementKind}:         k0rdent,
	{Group: "k0rdent.mirantis.com", Kind: "Region"}:               k0rdent,
	{Group: "fleet.cattle.io", Kind: "HelmOp"}:                    fleetHelmOp,
	{Kind: fleetKind}:    fleet,
	{Kind: helmfileKind}: helmfile,
	{Kind: valuesKind}:   valuesFile,
}

// Env is what a deployer may consult besides its object.
type Env struct {
	manifest.Repository

	Registry *translate.Registry
	// Dir is the folder of the object's file.
	Dir string
	// Charts returns the folders of the repository's charts by NAME@VERSION, with the version in lower case.
	Charts func() map[string]string
}

// chartDir returns the folder of the chart at a path relative to dir, or "".
func (e Env) chartDir(dir, chart string) string {
	if found := e.Paths(dir, chart+"/Chart.yaml"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return ""
}

// Request is what one object asks to have installed.
type Request struct {
	// Sources are built separately, since each may go to a different cluster.
	Sources []manifest.Source
	// Objects need no build. They and the local Charts are installed together, in one cluster.
	Objects []manifest.Object
	Charts  []manifest.Source
	// Findings say what is not checked of the Objects and the Charts.
	Findings []manifest.Finding
	// Refusal stops the whole command, because the object is past a limit.
	Refusal error
}

// Kinds returns the kinds that deployers read or refer to. Objects of other kinds are not parsed.
func Kinds() []string {
	kinds := []string{"ConfigMap", "Secret", "GitRepository", "OCIRepository", "Release", "ProviderTemplate"}
	kinds = append(kinds, operator.TurtlesConfigKind)
	for key := range deployers {
		kinds = append(kinds, key.Kind)
	}
	return kinds
}

// DeployerOf returns the deployer that reads an object, or nil.
func DeployerOf(o manifest.Object) Deployer {
	return deployers[schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind()]
}

// Read calls the deployer, and then applies the rules that hold for the sources of every deployer.
func (d Deployer) Read(o manifest.Object, env Env) Request {
	request := d(o, env)
	for i := range request.Sources {
		s := &request.Sources[i]
		if s.Dir != "" && !env.IsDir(s.Dir) {
			s.Dir = ""
		}
		if s.Dir == "" {
			identifyChart(env, s)
		}
	}
	return request
}

// The files of these tools have no kind, so [KindOfFile] assigns these.
const (
	// ClusterctlKind is clusterctl's configuration, whose keys are variables.
	ClusterctlKind = "clusterctl.yaml"
	fleetKind      = "fleet.yaml"
	helmfileKind   = "helmfile.yaml"
	valuesKind     = "values.yaml"
)

// KindOfFile returns a kind for a mapping that has none, or "" if no known tool reads the mapping. The file's base
// name counts only where the tool defines it. Named says that the user named the file on the command line.
func KindOfFile(registry *translate.Registry, name string, d manifest.Document, named bool) string {
	hasItemWith := func(list string, keys ...string) bool {
		return slices.ContainsFunc(d.Items(list), func(item manifest.Document) bool {
			return !slices.ContainsFunc(keys, func(key string) bool { return item.Text(key) == "" })
		})
	}
	switch name = strings.Replace(name, ".yml", ".yaml", 1); {
	case name == ClusterctlKind || name == fleetKind:
		return name
	case hasItemWith("providers", "name", "type", "url"):
		return ClusterctlKind
	case hasItemWith("releases", "chart"), hasItemWith("releases", "name") && d.Get("templates").Exists():
		return helmfileKind
	case guessChart(registry, d, named || hasOperatorKeys(d)).Chart != "":
		return valuesKind
	default:
		return ""
	}
}
