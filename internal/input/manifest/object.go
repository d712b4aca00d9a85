package manifest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Object is a Kubernetes object, or any other mapping at the top of a document.
type Object struct {
	Document

	APIVersion, Kind string
	// Values is set when the object is modelled on a chart's values.
	Values *Values
}

// Values ties an object to the values that a chart makes it of.
type Values struct {
	Document

	// Key is the object's path in the values, and Field turns the path of one
	// of its fields into a path there.
	Key   string
	Field func(string) string
}

// NewObject returns the object that a document is.
func NewObject(d Document) Object {
	return Object{Document: d, APIVersion: d.Text("apiVersion"), Kind: d.Text("kind")}
}

// FromFile returns an object as a file has it.
func FromFile(o *yamledit.Object) Object {
	return Object{Document: Document{o.Node, o.Position}, APIVersion: o.APIVersion, Kind: o.Kind}
}

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata", "name") }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.Text("metadata", "namespace") }

// IsNamed reports whether a reference may mean the object. An absent namespace fits any.
func (o Object) IsNamed(namespace, name string) bool {
	return name != "" && o.Name() == name && (namespace == "" || o.Namespace() == "" || o.Namespace() == namespace)
}

// Is reports whether the object has this API group and kind.
func (o Object) Is(group, kind string) bool {
	return o.Kind == kind && strings.HasPrefix(o.APIVersion, group+"/")
}

// PlaceholderAnnotation marks a Deployment that stands for a release's manifest. It holds the version.
const PlaceholderAnnotation = "capiflags.io/stands-for"

// PlaceholderVersion returns the release that a placeholder stands for, or "" for any other object.
func (o Object) PlaceholderVersion() string {
	return o.Text("metadata", "annotations", PlaceholderAnnotation)
}

// InNamespace returns the object in a namespace, unless it names its own.
func (o Object) InNamespace(namespace string) Object {
	if namespace != "" && o.Namespace() == "" {
		o.Document = o.WithText(namespace, "metadata", "namespace")
	}
	return o
}

// Hidden stands for a value that is encrypted or not in the repository. To the
// planner it is a variable that is yet to be filled in.
const Hidden = "${hidden}"

// WithoutCiphertext returns the object without what SOPS has added to it.
func (o Object) WithoutCiphertext() Object {
	if o.Get("sops").Exists() {
		o.Document = Assemble(yamledit.Delete(o.Node, "sops"), o.Document).Rewrite(func(value string) string {
			if strings.HasPrefix(value, "ENC[") {
				return Hidden
			}
			return value
		})
	}
	return o
}

// UnknownKeys is a hidden key that stands for those of a file that is not in the repository.
const UnknownKeys = "unknown-keys"

// Data returns the entries of a ConfigMap or a Secret, decoded, and the keys whose values are hidden.
func (o Object) Data() (data map[string]Document, hidden []string) {
	data = map[string]Document{}
	for _, section := range []string{"data", "binaryData", "stringData"} {
		for key, value := range o.Entries(section) {
			var err error
			if section == "binaryData" || section == "data" && o.Kind == "Secret" {
				var decoded []byte
				decoded, err = base64.StdEncoding.DecodeString(value.Text())
				value = Assemble(yamledit.SingleQuoted(string(decoded)), value)
			}
			if err != nil || value.Text() == Hidden || strings.HasPrefix(value.Text(), "ENC[") {
				hidden = append(hidden, key)
			} else {
				data[key] = value
			}
		}
	}
	return data, hidden
}

// Fill returns the object with these variables filled in. The others stay, so
// that the planner presumes their defaults.
func (o Object) Fill(variables map[string]string) Object {
	if len(variables) == 0 {
		return o
	}
	o.Document = o.Rewrite(func(text string) string {
		return cmdline.ReplacePlaceholders(text, func(p cmdline.Placeholder) string {
			if value, ok := variables[p.Name]; ok {
				return cmp.Or(value, p.Default)
			}
			return p.Text
		})
	})
	return o
}

// Finding is something to say about a place, before any planning.
type Finding struct {
	providerflags.Finding

	Position yamledit.Position
}

// Missing returns the note for a source that is not in the repository.
func Missing(at Document, format string, values ...any) Finding {
	return Finding{providerflags.Finding{
		Severity: providerflags.Note, Code: providerflags.CodeNotInRepository, Message: fmt.Sprintf(format, values...),
	}, at.Position()}
}

// Broken returns the warning for a chart or a kustomization that does not build.
func Broken(at Document, format string, values ...any) Finding {
	return Finding{providerflags.Finding{
		Severity: providerflags.Warning, Code: providerflags.CodeBuildFailed, Message: fmt.Sprintf(format, values...),
	}, at.Position()}
}
