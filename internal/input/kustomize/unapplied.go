package kustomize

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// unapplied is the content of a layer that stands for a change which is not applied. It counts as null, so that
// a reader of an object's layers finds nothing in it.
var unapplied = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}

// WithUnapplied returns an object with a record that it may lack a change which is written at a position.
// A build cannot tell whether a provider depends on a ConfigMap, so whatever refers to the object reports the change.
func WithUnapplied(o manifest.Object, at yamledit.Position) manifest.Object {
	if _, ok := Unapplied(o); !ok {
		o.Patched = append(slices.Clip(o.Layers()), manifest.At(unapplied, at))
	}
	return o
}

// Unapplied returns the position of the first change that an object may lack.
func Unapplied(o manifest.Object) (yamledit.Position, bool) {
	for _, layer := range o.Patched {
		if layer.Node == unapplied {
			return layer.Position(), true
		}
	}
	return yamledit.Position{}, false
}

// leaveOut records that an entry, which may change any of a layer's objects, is not applied.
func (b *build) leaveOut(l *layer, entry manifest.Document) {
	b.leavesOut = true
	for i := l.first; i < len(b.objects); i++ {
		b.objects[i] = WithUnapplied(b.objects[i], entry.Position())
	}
}
