package manifest

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Source is a chart or a folder that an object asks to have deployed.
type Source struct {
	// At is where it is asked for. Variant tells one object's sources apart.
	At      Document
	Variant string

	// Dir is a chart, a kustomization or a folder of manifests in the
	// repository. Without one, Remote is a base as kustomize would name it, and
	// Chart and Version name a chart that is kept elsewhere.
	Dir, Remote    string
	Chart, Version string
	// ChartIsGuess says that Chart is only the name of a reference that leads nowhere.
	ChartIsGuess bool
	// Recurse says that the subfolders of a folder of manifests count.
	Recurse bool

	// Name is the Helm release's. Namespace is for the objects that name none.
	Name, Namespace string
	// Values are a chart's, lowest first. Secrets are those from a Secret.
	Values  []Document
	Secrets []Document
	// Overlay has the form of a kustomization, and is applied to what is built.
	Overlay Document
	// Variables are filled in last.
	Variables map[string]string

	// Files are the files that gave it values, and Findings say what could not
	// be resolved. They only matter if the source concerns a provider.
	Files    []string
	Findings []Finding
}

// Repository answers the references of one object.
type Repository interface {
	// Find returns the object that a reference means.
	Find(kind, namespace, name string) (Object, bool)
	// Paths returns the files and folders that a path or a glob means. It is
	// relative to dir or, when that is empty, to the repository's top.
	Paths(dir, pattern string) []string
	// The rest take a path that Paths returned. FromTop returns it as Git names it.
	Document(path string) (Document, error)
	IsDir(path string) bool
	FromTop(path string) string
}

// AddValuesFile adds the file at a path, which stands at a place. It returns
// false if there is none.
func (s *Source) AddValuesFile(repository Repository, dir, path string, at Document) bool {
	paths := repository.Paths(dir, path)
	for _, path := range paths {
		values, err := repository.Document(path)
		if err != nil {
			s.Findings = append(s.Findings, Broken(at, "these values are left out, as they cannot be read: %v", err))
		}
		s.Files, s.Values = append(s.Files, path), append(s.Values, Object{Document: values}.WithoutCiphertext().Document)
	}
	return len(paths) > 0
}

// RequireValuesFile is [Source.AddValuesFile] with a note if there is none.
func (s *Source) RequireValuesFile(repository Repository, dir, path string, at Document) {
	if !s.AddValuesFile(repository, dir, path, at) {
		s.Findings = append(s.Findings, Missing(at, "the values file %s is not in the repository, so its settings are not checked", text.Quote(at.Text())))
	}
}

// AddValuesText adds the values that a string holds, if it exists.
func (s *Source) AddValuesText(from Document) {
	values, err := from.Embedded()
	if err != nil {
		s.Findings = append(s.Findings, Broken(from, "these values are left out, as they are not valid YAML; correct them"))
	}
	s.Values = append(s.Values, values)
}

var pathStep = regexp.MustCompile(`(?:\\.|[^.])+`)

// SetValue adds one value as `helm --set PATH=VALUE` does. A path into a list is passed over.
func (s *Source) SetValue(path string, value Document) {
	steps := pathStep.FindAllString(path, -1)
	if len(steps) == 0 || strings.Contains(path, "[") || !value.Exists() {
		return
	}
	for i, step := range steps {
		steps[i] = strings.ReplaceAll(step, `\`, "")
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value.Text()}
	if node.Tag = node.ShortTag(); !slices.Contains([]string{"!!bool", "!!int", "!!null"}, node.Tag) {
		node = yamledit.String(node.Value)
	}
	s.Values = append(s.Values, Assemble(yamledit.Set(nil, node, steps...), value))
}

// ChartName returns the name in a reference such as oci://host/charts/NAME or REPO/NAME.
func ChartName(reference string) string {
	reference = strings.TrimRight(reference, "/")
	name, _, _ := strings.Cut(reference[strings.LastIndexByte(reference, '/')+1:], ":")
	return name
}

// Output is what a build gives.
type Output struct {
	Objects  []Object
	Findings []Finding
	// Used are the files and folders that went into it. They are not judged alone.
	Used []string
}

// Add appends another output.
func (o *Output) Add(other Output) {
	o.Objects = append(o.Objects, other.Objects...)
	o.Findings = append(o.Findings, other.Findings...)
	o.Used = append(o.Used, other.Used...)
}

// The programs whose presence changes the verdict, as their charts are named.
const (
	OperatorName = "cluster-api-operator"
	OwnName      = "capiflags"
)

// InstallationKind is the kind of an object that no API serves. It says that a
// chart or a base which is kept elsewhere installs one of those programs.
const InstallationKind = "Installation"

// Installs returns such an object. The version may be empty.
func Installs(program, version string, at Document) Object {
	d := Assemble(nil, at).WithText(program, "metadata", "name").WithText(version, "version")
	return Object{Document: d, APIVersion: OwnName, Kind: InstallationKind}
}
