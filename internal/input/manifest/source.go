package manifest

import (
	"cmp"
	"strings"
)

// Source is a chart or a folder that an object asks to have deployed.
type Source struct {
	// At is the field that asks for the source. Variant distinguishes the sources of one object.
	At      Document
	Variant string

	// Dir is a chart, a kustomization or a folder of manifests in the
	// repository. If Dir is empty, Remote is a base as kustomize would name it, and
	// Chart and Version name a chart that is kept elsewhere. Version may end in @DIGEST.
	Dir, Remote    string
	Chart, Version string
	// Candidates are the folders that the source may mean when Dir is empty. They are not built, but the source
	// concerns a provider if one of them does.
	Candidates []string
	// ChartIsGuess says that Chart is only the name of a reference that could not be resolved.
	ChartIsGuess bool
	// Recurse says that the subfolders of a folder of manifests are read too.
	Recurse bool
	// LeavesOut, if set, selects the files of such a folder that are not deployed.
	LeavesOut func(path string) bool
	// Replaces says that the source is installed together with the source before it. Its objects replace the
	// earlier objects of the same kind and name.
	Replaces bool

	// Name is the name of the Helm release. Namespace applies to objects that have no namespace.
	Name, Namespace string
	// Values are the chart's values, from lowest to highest precedence.
	Values []Document
	// APIVersions are added to what the chart sees in .Capabilities.APIVersions.
	APIVersions []string
	// WithoutDefaults says that the chart's own values.yaml is not used.
	WithoutDefaults bool
	// Overlay has the form of a kustomization. It edits the kustomization in Dir, or else is applied to what is built.
	// PostRenderers have the same form, and are then applied in turn.
	Overlay       Document
	PostRenderers []Document
	// Ignore is set for a source of Flux, which obeys .sourceignore files and then these patterns.
	Ignore *string
	// Variables are filled in last.
	Variables *Variables
	// Unfilled are the variables that are still written in values which another object holds.
	Unfilled []string
	// FromSecret says that its values or its overlay may hold a Secret's value.
	FromSecret bool
	// ConcernsProvider says that the deployer saw a provider in a form that it cannot build.
	ConcernsProvider bool
	// Rivals are what the source may be instead, when several builds deploy an object that the deployer refers to.
	Rivals []Rival

	// Files are the files that supplied values, and Findings say what could not
	// be resolved. Both only matter if the source concerns a provider.
	Files    []string
	Findings []Finding
}

// Rival is a source that is not checked, and the finding to report if it would change a provider.
type Rival struct {
	Source  Source
	Finding Finding
}

// Repository resolves the references of one object.
type Repository interface {
	// Find returns the object that a reference names.
	Find(kind, namespace, name string) (Object, bool)
	// Declares reports whether any file has such an object, even one that Find cannot choose or does not search.
	Declares(kind, namespace, name string) bool
	// Paths returns the files and folders that match a path or a glob. The pattern is relative to dir or,
	// when dir is empty, to the repository's root.
	Paths(dir, pattern string) []string
	// The other methods take a path that Paths returned. FromTop makes the path relative to the root.
	Read(path string) ([]byte, error)
	Document(path string) (Document, error)
	Values(path string) (Document, error)
	IsDir(path string) bool
	FromTop(path string) string
}

// AddAPIVersions adds the versions that a deployer's Helm settings list under apiVersions.
func (s *Source) AddAPIVersions(settings Document) {
	for _, version := range settings.Items("apiVersions") {
		s.APIVersions = append(s.APIVersions, version.Text())
	}
}

// AddValuesFile adds the values files that match a path, and reports whether there are any. at is the field that
// names the path.
func (s *Source) AddValuesFile(repository Repository, dir, path string, at Document) bool {
	paths := repository.Paths(dir, path)
	for _, path := range paths {
		values, err := repository.Values(path)
		if err != nil {
			s.Findings = append(s.Findings, Broken(at, "these values are left out, as they cannot be read: %v", err))
		}
		s.Files = append(s.Files, path)
		s.Values = append(s.Values, Object{Document: values}.WithoutCiphertext().Document)
	}
	return len(paths) > 0
}

// RequireValuesFile is like [Source.AddValuesFile], but adds a warning if the file does not exist.
func (s *Source) RequireValuesFile(repository Repository, dir, path string, at Document) {
	if !s.AddValuesFile(repository, dir, path, at) {
		s.Findings = append(s.Findings, MissingValuesFile(at, at.Text()))
	}
}

// AddValuesText adds the values that a string holds, if it exists.
func (s *Source) AddValuesText(from Document) {
	values, err := ParseValues("the text", []byte(from.Text()))
	if err != nil {
		const message = "these values are left out, as they are not valid YAML; correct them"
		s.Findings = append(s.Findings, Broken(from, message))
	}
	s.Values = append(s.Values, from.embed(values))
}

// ValuesUnder returns the part of each of a chart's values that is meant for a subchart.
func ValuesUnder(key string, values []Document) []Document {
	parts := make([]Document, len(values))
	for i, d := range values {
		parts[i] = d.Get(key)
	}
	return parts
}

// ChartName returns the name in a reference such as oci://host/charts/NAME or REPO/NAME.
func ChartName(reference string) string {
	name, _ := splitChart(reference)
	return name
}

// ChartVersion returns a chart's version, or else the tag in its OCI reference. A digest in the reference is appended.
func ChartVersion(reference, version string) string {
	_, rest := splitChart(reference)
	tag, digest, _ := strings.Cut(strings.TrimPrefix(rest, ":"), "@")
	return WithDigest(cmp.Or(version, tag), digest)
}

// WithDigest returns a version in the form TAG@DIGEST, or as it is if there is no digest.
func WithDigest(version, digest string) string { return strings.TrimSuffix(version+"@"+digest, "@") }

// splitChart splits the last part of a reference before its tag or its digest.
func splitChart(reference string) (name, rest string) {
	reference = strings.TrimRight(reference, "/")
	last := reference[strings.LastIndexByte(reference, '/')+1:]
	if end := strings.IndexAny(last, ":@"); end >= 0 {
		return last[:end], last[end:]
	}
	return last, ""
}

// Output is the result of a build.
type Output struct {
	Objects  []Object
	Findings []Finding
	// Used are the files and folders that the build read. They are not also checked on their own.
	Used []string
}

// Add appends another output.
func (o *Output) Add(other Output) {
	o.Objects = append(o.Objects, other.Objects...)
	o.Findings = append(o.Findings, other.Findings...)
	o.Used = append(o.Used, other.Used...)
}

// The programs whose presence changes the verdict, by the names of their charts.
const (
	OperatorName = "cluster-api-operator"
	OwnName      = "capiflags"
)

// InstallationKind is the kind of an object that no API serves. It says that a
// chart or a base which is kept elsewhere installs one of those programs.
const InstallationKind = "Installation"

// Installs returns an object of [InstallationKind]. The version may be empty. The program has a
// field of its own, because a kustomization may change the name.
func Installs(program, version string, at Document) Object {
	d := Assemble(nil, at).WithText(program, "metadata", "name")
	d = d.WithText(program, "program").WithText(version, "version")
	return Object{Document: d, APIVersion: OwnName, Kind: InstallationKind}
}
