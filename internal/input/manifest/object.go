package manifest

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Object is a Kubernetes object, or any other mapping at the top of a document.
type Object struct {
	Document

	APIVersion, Kind string
	// Values is set when the object is modelled on a chart's values.
	Values *Values
	// Command is set when the object is modelled on a clusterctl command or a marked version.
	Command *Command
	// FromSecret says that a build may have put a Secret's value into one of its fields.
	FromSecret bool
	// IsPatch says that the object is a kustomize patch that is read without the object that it changes.
	IsPatch bool
	// IsDefault says that a modelled chart installs the object unasked, and that nothing sets its version.
	IsDefault bool
	// Patched is set when kustomize built the object, or the operator's chart did; see [Object.Layers].
	Patched []Document
	// Unapplied is the position of the first change that the object may lack, or nil. A build cannot tell whether a
	// provider depends on a ConfigMap, so whatever refers to the object reports the change.
	Unapplied *yamledit.Position
}

// WithUnapplied returns the object, marked as possibly lacking a change that is written at a position.
func (o Object) WithUnapplied(at yamledit.Position) Object {
	if o.Unapplied == nil {
		o.Unapplied = &at
	}
	return o
}

// Layers returns the documents that the object is made of: the original, or its entries in a chart's values,
// and then each kustomize patch that may apply to it, in order.
func (o Object) Layers() []Document {
	if o.Patched == nil {
		return []Document{o.Document}
	}
	return o.Patched
}

// HoldsSecret reports whether the object is a Secret, or may hold the value of one.
func (o Object) HoldsSecret() bool { return o.Kind == "Secret" || o.FromSecret }

// Values ties an object to the values from which a chart renders the object.
type Values struct {
	Document

	// Key is the object's path in the values, and Field converts the path of one of the object's fields
	// to a path in the values.
	Key   string
	Field func(string) string
}

// Command is how a provider that no operator installs is installed.
type Command struct {
	// Name is clusterctl init or clusterctl upgrade apply. It is empty for a marked version.
	Name string
	// Variables fill in the provider's components. Hidden names those whose values are not known.
	Variables map[string]string
	Hidden    []string
	// HidesVersion says that the command may give the provider a version, which is not known.
	HidesVersion bool
}

// NewObject returns a document as an object, with the document's own apiVersion and kind.
func NewObject(d Document) Object {
	return Object{Document: d, APIVersion: d.Text("apiVersion"), Kind: d.Text("kind")}
}

// FromFile returns an object exactly as it is written in a file.
func FromFile(o *yamledit.Object) Object {
	return Object{Document: Document{o.Node, o.Position}, APIVersion: o.APIVersion, Kind: o.Kind}
}

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata", "name") }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.Text("metadata", "namespace") }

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

// InNamespace returns the object in a namespace, unless the object already has a namespace.
func (o Object) InNamespace(namespace string) Object {
	if namespace != "" && o.Namespace() == "" {
		o.Document = o.WithText(namespace, "metadata", "namespace")
	}
	return o
}

// Hidden stands for a value that is encrypted or not in the repository. The planner treats it as a
// variable that has not been substituted.
const Hidden = "${hidden}"

// WithoutCiphertext returns the object without its SOPS metadata, and with each encrypted value set to [Hidden].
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

// UnknownKeys is a hidden key that stands for the keys of a file that is not in the repository.
const UnknownKeys = "unknown-keys"

// WithoutContent returns the object with only its identity, for a caller that cannot tell what the object holds.
func (o Object) WithoutContent() Object {
	o.Document = o.Pick("apiVersion", "kind", "metadata").WithText(Hidden, "stringData", UnknownKeys)
	return o
}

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

// Fill returns the object with these variables substituted. Other variables stay, so that the planner assumes
// their defaults.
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
