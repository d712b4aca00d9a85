package source

import (
	"slices"
	"testing"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

func TestLibraryTableRefersOnlyToWhatItHolds(t *testing.T) {
	table := libraries()
	needGroup := func(user, group string) {
		if _, ok := table.Groups[group]; !ok && group != "" {
			t.Errorf("%s uses the group %q, which is missing", user, group)
		}
	}
	for name, group := range table.Groups {
		_, versioned := table.Modules[group.Module]
		if !versioned && group.Module != "" {
			t.Errorf("%s belongs to %s, which modules lacks", name, group.Module)
		}
		for _, entry := range group.Entries {
			needGroup(name, entry.Group)
			if !versioned && entry.Versions.From+entry.Versions.Before != "" {
				t.Errorf("%s gives versions and no module", name)
			}
			if entry.Name != "" && !slices.Contains(v1alpha1.FlagTypes(), entry.Type) {
				t.Errorf("%s gives %s the type %q", name, entry.Name, entry.Type)
			}
		}
	}
	for name, library := range table.Packages {
		for parser, group := range library.Init {
			needGroup(name, group)
			if parser != goFlagPackage && parser != pflagPackage {
				t.Errorf("%s adds to the global set of %q, which has none", name, parser)
			}
		}
		for _, call := range library.Functions {
			needGroup(name, call.Adds)
		}
		if library.Registry != nil {
			needGroup(name, library.Registry.Group)
		}
	}
	for name := range table.Links {
		if table.Packages[name].Init == nil {
			t.Errorf("links has %s, which does nothing when imported", name)
		}
	}
}
