package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

//go:embed support.md.tmpl
var supportTemplate string

// tally counts releases by their evidence.
type tally struct{ Help, Source, Partial int }

func (t *tally) count(evidence providerflags.Evidence) {
	switch evidence {
	case providerflags.EvidenceHelp:
		t.Help++
	case providerflags.EvidenceSource:
		t.Source++
	default:
		t.Partial++
	}
}

func (t *tally) All() int { return t.Help + t.Source + t.Partial }

type supportRow struct {
	Provider, Oldest, Newest string
	Releases                 tally
	// Settings are the cells that describe the newest release.
	Settings []string
}

func supportTable(files fs.FS) ([]byte, error) {
	registry, err := providerflags.Load(files)
	if err != nil {
		return nil, err
	}
	var page struct {
		Date  time.Time
		Total tally
		Rows  []*supportRow
	}
	page.Date = registry.CatalogDate()
	for _, provider := range registry.Providers() {
		versions := registry.Versions(provider)
		if len(versions) == 0 {
			return nil, fmt.Errorf("%s has no releases; run make catalog PROVIDER=%[1]s", provider)
		}
		row := &supportRow{Provider: provider, Oldest: versions[0], Newest: versions[len(versions)-1]}
		for _, version := range versions {
			release, err := registry.Release(provider, version)
			if err != nil {
				return nil, err
			}
			row.Releases.count(release.Evidence)
			page.Total.count(release.Evidence)
			if version == row.Newest {
				row.Settings = settingCells(release.FlagSet())
			}
		}
		page.Rows = append(page.Rows, row)
	}
	var text bytes.Buffer
	if err := template.Must(template.New("support").Parse(supportTemplate)).Execute(&text, &page); err != nil {
		return nil, fmt.Errorf("writing the support table: %w", err)
	}
	return text.Bytes(), nil
}

func settingCells(release v1alpha1.ProviderFlagSetSpec) []string {
	serving := func(roles ...v1alpha1.Role) []string {
		var names []string
		for _, flag := range release.Flags {
			if slices.Contains(roles, flag.Role) && !flag.Ineffective {
				names = append(names, "`"+flag.Name+"`")
			}
		}
		return names
	}
	named := func(roles ...v1alpha1.Role) string { return strings.Join(serving(roles...), ", ") }
	yes := func(role v1alpha1.Role) string {
		if len(serving(role)) == 0 {
			return ""
		}
		return "yes"
	}
	cells := []string{
		strconv.Itoa(len(serving(v1alpha1.RoleReconciler))), yes(v1alpha1.RoleSyncPeriod), yes(v1alpha1.RoleKubeAPIQPS),
		named(v1alpha1.RoleVerbosity), strconv.Itoa(len(release.FeatureGates)), yes(v1alpha1.RoleLeaderElection),
		yes(v1alpha1.RoleHealthAddress), named(v1alpha1.RoleDiagnosticsAddress, v1alpha1.RoleMetricsAddress), yes(v1alpha1.RoleProfilerAddress),
	}
	for i, cell := range cells {
		if cell == "" || cell == "0" {
			cells[i] = "-"
		}
	}
	return cells
}
