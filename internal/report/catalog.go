package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// FlagSet returns the resource that holds a spec, named after its release.
func FlagSet(spec v1alpha1.ProviderFlagSetSpec, namespace string) v1alpha1.ProviderFlagSet {
	name := strings.NewReplacer("+", "-", "_", "-").Replace(strings.ToLower(spec.Provider + "-" + spec.Version))
	return v1alpha1.ProviderFlagSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.ProviderFlagSetKind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
		Spec:       spec,
	}
}

// WriteYAML writes a value as YAML, with its fields in the order of its JSON.
func WriteYAML[T any](w io.Writer, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	node, err := yamledit.ParseValue("the report", data)
	if err != nil {
		return fmt.Errorf("encoding the report: %w", err)
	}
	unquote(node)
	if version := yamledit.Get(node, "apiVersion"); version != nil {
		kind := yamledit.Get(node, "kind")
		node.Content = append([]*yaml.Node{yamledit.String("apiVersion"), version, yamledit.String("kind"), kind},
			yamledit.Delete(yamledit.Delete(node, "apiVersion"), "kind").Content...)
	}
	return write(w, string(yamledit.YAML(node)))
}

// unquote leaves it to the writer to quote the strings that need it.
func unquote(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		unquote(child)
	}
}

// Release writes a release's flags and gates.
func Release(w io.Writer, release *providerflags.Release) error {
	spec := release.FlagSet()
	out := fmt.Sprintf("%s (evidence: %s", release, release.Evidence)
	if release.Commit != "" {
		out += ", commit " + release.Commit
	}
	out += ")\n\n"
	if len(spec.Flags) == 0 {
		return write(w, out+"It has no flags.\n")
	}
	rows := [][]string{{"FLAG", "TYPE", "DEFAULT", "ROLE", "NOTES"}}
	for _, f := range spec.Flags {
		notes := labels(map[string]bool{"deprecated": f.Deprecated, "no effect": f.Ineffective, "protected": f.Protected})
		role := strings.TrimPrefix(string(f.Role), string(v1alpha1.RoleNone))
		rows = append(rows, []string{"--" + f.Name, string(f.Type), text.Clip(cmp.Or(f.Default, "-"), 40), cmp.Or(role, "-"), strings.Join(append(notes, f.Kinds...), ", ")})
	}
	out += Table("", rows)
	if len(spec.FeatureGates) > 0 {
		rows = [][]string{{"GATE", "DEFAULT", "STAGE", "NOTES"}}
		for _, g := range spec.FeatureGates {
			rows = append(rows, []string{g.Name, strconv.FormatBool(g.Default), cmp.Or(string(g.Stage), "-"), strings.Join(labels(map[string]bool{"locked": g.Locked}), "")})
		}
		out += "\n" + Table("", rows)
	}
	return write(w, out)
}

func labels(applies map[string]bool) []string {
	maps.DeleteFunc(applies, func(_ string, yes bool) bool { return !yes })
	return slices.Sorted(maps.Keys(applies))
}

// Diff writes how two releases differ.
func Diff(w io.Writer, from, to *providerflags.Release) error {
	differences := providerflags.Diff(from, to)
	if len(differences) == 0 {
		return write(w, fmt.Sprintf("%s and %s have the same flags and gates.\n", from, to.Version))
	}
	rows := [][]string{{"CHANGE", "NAME", "IN", "DETAIL"}}
	for _, d := range differences {
		name, detail := "--"+d.Name, ""
		if d.Gate {
			name = "gate " + d.Name
		}
		switch {
		case d.Change == providerflags.DefaultChanged || d.Change == providerflags.TypeChanged:
			detail = cmp.Or(d.From, `""`) + " to " + cmp.Or(d.To, `""`)
		case len(d.ReplacedBy) > 0:
			detail = "use --" + strings.Join(d.ReplacedBy, ", --")
		case d.To != "":
			detail = "default " + d.To
		}
		rows = append(rows, []string{string(d.Change), name, d.In, detail})
	}
	return write(w, Table("", rows))
}
