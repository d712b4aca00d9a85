package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// FlagSet returns a ProviderFlagSet with the given spec, named after its release.
func FlagSet(spec v1alpha1.ProviderFlagSetSpec, namespace string) v1alpha1.ProviderFlagSet {
	name := strings.NewReplacer("+", "-", "_", "-").Replace(strings.ToLower(spec.Provider + "-" + spec.Version))
	return v1alpha1.ProviderFlagSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.ProviderFlagSetKind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace},
		Spec:       spec,
	}
}

// Release lists a release's flags and gates.
func Release(release *translate.Release) string {
	spec := release.FlagSet()
	out := fmt.Sprintf("%s (evidence: %s", release, release.Evidence)
	if release.Commit != "" {
		out += ", commit " + release.Commit
	}
	out += ")\n\n"
	if len(spec.Flags) == 0 {
		return out + "The release has no flags.\n"
	}
	rows := [][]string{{"FLAG", "TYPE", "DEFAULT", "ROLE", "NOTES"}}
	for _, f := range spec.Flags {
		notes := labels(map[string]bool{
			"deprecated": f.Deprecated, "no effect": f.Ineffective, "protected": f.Protected,
		})
		role := cmp.Or(strings.TrimPrefix(string(f.Role), string(v1alpha1.RoleNone)), "-")
		value := text.Clip(cmp.Or(f.Default, "-"), 40)
		notes = append(notes, f.Kinds...)
		rows = append(rows, []string{"--" + f.Name, string(f.Type), value, role, strings.Join(notes, ", ")})
	}
	out += Table("", rows)
	if len(spec.FeatureGates) > 0 {
		rows = [][]string{{"GATE", "DEFAULT", "STAGE", "NOTES"}}
		for _, g := range spec.FeatureGates {
			notes := strings.Join(labels(map[string]bool{"locked": g.Locked}), ", ")
			rows = append(rows, []string{g.Name, strconv.FormatBool(g.Default), cmp.Or(string(g.Stage), "-"), notes})
		}
		out += "\n" + Table("", rows)
	}
	return out
}

func labels(applies map[string]bool) []string {
	maps.DeleteFunc(applies, func(_ string, yes bool) bool { return !yes })
	return slices.Sorted(maps.Keys(applies))
}

// ReleaseDiff lists how two releases differ.
func ReleaseDiff(from, to *translate.Release) string {
	differences := translate.Diff(from, to)
	if len(differences) == 0 {
		return fmt.Sprintf("%s and %s have the same flags and gates.\n", from, to.Version)
	}
	rows := [][]string{{"CHANGE", "NAME", "IN", "DETAIL"}}
	for _, d := range differences {
		name, detail := "--"+d.Name, ""
		if d.Gate {
			name = "gate " + d.Name
		}
		switch {
		case d.Change == translate.DefaultChanged || d.Change == translate.TypeChanged:
			detail = cmp.Or(d.From, `""`) + " to " + cmp.Or(d.To, `""`)
		case len(d.ReplacedBy) > 0:
			detail = "use --" + strings.Join(d.ReplacedBy, ", --")
		case d.To != "":
			detail = "default " + d.To
		}
		rows = append(rows, []string{string(d.Change), name, d.In, detail})
	}
	return Table("", rows)
}
