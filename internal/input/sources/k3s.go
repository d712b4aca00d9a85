package sources

import (
	"cmp"
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
)

// k3sConfigKind adds values to the HelmChart of the same name.
const k3sConfigKind = "HelmChartConfig"

// k3sCommon are the fields that both kinds may have.
var k3sCommon = []string{"values", "valuesContent", "valuesSecrets", "failurePolicy", "serverSide", "forceConflicts"}

// k3sHelmChart reads the HelmChart of K3s and RKE2.
func k3sHelmChart(o manifest.Object, env Env) Request {
	spec := o.Get("spec")
	s := manifest.Source{
		At: spec.Get("chart"), Chart: manifest.ChartName(spec.Text("chart")), Name: o.Name(),
		Version:   manifest.ChartVersion(spec.Text("chart"), spec.Text("version")),
		Namespace: cmp.Or(spec.Text("targetNamespace"), o.Namespace()),
	}
	if content := spec.Get("chartContent"); content.Exists() {
		s.At, s.Chart, s.ChartIsGuess = content, cmp.Or(s.Chart, o.Name()), true
	}
	config, found := env.Find(k3sConfigKind, o.Namespace(), o.Name())
	s.Findings = slices.Concat(manifest.Unmodelled(config.Get("spec"), k3sCommon...),
		manifest.Unmodelled(spec, slices.Concat(k3sCommon, []string{
			"chart", "version", "set", "targetNamespace", "createNamespace", "repo", "repoCA", "repoCAConfigMap",
			"helmVersion", "bootstrap", "takeOwnership", "jobImage", "backOffLimit", "timeout", "authSecret",
			"authPassCredentials", "insecureSkipTLSVerify", "plainHTTP", "dockerRegistrySecret", "podSecurityContext",
			"securityContext", "driver",
		})...))
	if !found && env.Declares(k3sConfigKind, o.Namespace(), o.Name()) {
		s.Findings = append(s.Findings, manifest.Missing(s.At, "its HelmChartConfig is ambiguous or outside the named "+
			"paths, so those values are not checked; list both objects in one kustomization"))
	}
	for _, layer := range []manifest.Document{spec, config.Get("spec")} {
		addK3sValues(&s, layer, o.Namespace(), env)
	}
	for path, value := range spec.Entries("set") {
		s.SetValue(path, value)
	}
	return Request{Sources: []manifest.Source{s}}
}

// k3sHelmChartConfig reads a HelmChartConfig whose HelmChart is installed from elsewhere. Only the name and the
// shape of the values say which chart that is.
func k3sHelmChartConfig(o manifest.Object, env Env) Request {
	if env.Declares("HelmChart", o.Namespace(), o.Name()) {
		return Request{}
	}
	s := manifest.Source{At: o.Get("spec"), Chart: o.Name(), ChartIsGuess: true, Name: o.Name()}
	s.Findings = append(s.Findings, manifest.Missing(s.At, "the HelmChart %s is not in the repository, so only "+
		"these values are checked; add the HelmChart, or "+manifest.CheckRendered, text.Name(o.Name())))
	addK3sValues(&s, o.Get("spec"), o.Namespace(), env)
	return Request{Sources: []manifest.Source{s}}
}

func addK3sValues(s *manifest.Source, spec manifest.Document, namespace string, env Env) {
	s.AddValuesText(spec.Get("valuesContent"))
	s.Values = append(s.Values, spec.Get("values"))
	for _, reference := range spec.Items("valuesSecrets") {
		addK3sSecret(s, reference, namespace, env)
	}
}

func addK3sSecret(s *manifest.Source, reference manifest.Document, namespace string, env Env) {
	s.Findings = append(s.Findings, manifest.Unmodelled(reference, "name", "keys", "ignoreUpdates")...)
	secret, _ := env.Find("Secret", namespace, reference.Text("name"))
	data, _ := secret.Data()
	for _, key := range reference.Items("keys") {
		if value, ok := data[key.Text()]; ok {
			s.FromSecret = true
			s.AddValuesText(value)
		} else {
			s.Findings = append(s.Findings, manifest.Missing(key,
				"the values of the Secret %s are encrypted or not in the repository, so they are not checked; "+
					manifest.CheckRendered,
				text.Name(reference.Text("name"))))
		}
	}
}
