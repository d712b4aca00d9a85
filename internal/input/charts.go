package input

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// buildCharts builds the charts that may contain a provider, and that no other build has used.
func (l *loader) buildCharts(ctx context.Context, used map[string]bool) []*unit {
	var charts []*[]*unit
	for _, dir := range l.found.charts {
		k := l.kustomization(dir)
		hints := l.chartHints(dir)
		matters := hints.MayContainProvider() ||
			hints.HasInstaller() && k == nil && l.graph.mayDeployProvider(manifest.Source{Dir: dir})
		if used[dir] || !matters || k != nil && k.Get("helmCharts").Exists() {
			continue
		}
		units := []*unit{{path: dir, isChart: true}}
		charts = append(charts, &units)
		entries, _ := l.tree.List(dir) // The walk has listed it.
		for _, entry := range entries {
			isOther := helm.IsValues(entry.Name) && entry.Name != helm.ValuesFile
			if isOther && entry.Err == nil && !l.tree.Excluded(entry.Path) {
				units = append(units, &unit{path: dir, isChart: true, values: entry.Name})
			}
		}
	}
	each(ctx, charts, func(units *[]*unit) { *units = l.buildChart(ctx, *units) })
	var all []*unit
	for _, units := range charts {
		all = append(all, *units...)
	}
	return all
}

// exampleUnits returns a unit for each values file in a chart's ci and examples folders.
func (l *loader) exampleUnits(dir string) (units []*unit) {
	for _, path := range l.tree.Glob(dir, "{ci,examples}/**/*.{yaml,yml}") {
		values, err := l.tree.Document(path)
		name, _ := filepath.Rel(dir, path) // Both are absolute.
		if (err != nil || values.Exists() && !values.Get("apiVersion").Exists()) && !l.tree.Excluded(path) {
			units = append(units, &unit{path: dir, isChart: true, values: filepath.ToSlash(name)})
		}
	}
	return units
}

// buildChart builds the units of a chart that nothing deploys, of which the first has the chart's defaults. If they
// leave a provider switched off, the chart's examples are built too.
func (l *loader) buildChart(ctx context.Context, units []*unit) []*unit {
	defaults, providers := units[0], map[string]bool{}
	specs := map[string]bool{}
	// addProviders reports whether a unit has a provider, or settings for a provider, that no earlier unit had.
	addProviders := func(u *unit) (added bool) {
		for _, o := range u.objects {
			if r := l.roleOf(o.Object); r.provider != "" || isOurs(o.APIVersion, o.Kind) {
				key := cmp.Or(r.provider, r.identity)
				spec := key + string(yamledit.JSON(o.Pick("kind", "spec").Node))
				added, providers[key], specs[spec] = added || !specs[spec], true, true
			}
		}
		return added
	}
	for _, u := range units {
		l.build(ctx, u)
		addProviders(u)
	}
	var declared []yamledit.Position
	examples := l.exampleUnits(defaults.path)
	if len(providers) == 0 || len(examples) > 0 {
		if chart, err := l.loadChart(defaults.path); err == nil { // The build has reported an error.
			declared = l.renderer(manifest.Source{}).Declared(chart)
			// The template of a manager that is off may name no provider, when the image is in the values.
			if len(declared)+len(defaults.objects) == 0 && !sources.IsModelled(chart.Metadata.Text("name")) &&
				l.scanner.HasImage(chart.Values) {
				declared = append(declared, chart.Values.Position())
			}
		}
	}
	if len(providers) == 0 || len(providers) < len(declared) {
		var failed []*unit
		for _, u := range examples {
			if l.build(ctx, u); addProviders(u) {
				units = append(units, u)
			} else if len(u.findings) > 0 {
				failed = append(failed, &unit{path: u.path, isChart: true, findings: u.findings})
			}
		}
		// Nothing deploys an example, so a failure matters only if that example may switch on a provider that is off.
		if len(providers) > 0 && len(providers) < len(declared) {
			units = append(units, failed...)
		}
	}
	switch {
	case len(defaults.objects) == 0 && slices.ContainsFunc(units, func(u *unit) bool { return len(u.objects) > 0 }) &&
		(len(providers) > 0 || len(declared) == 0):
		// A chart may render only with one of its other values files, which is not an error.
		defaults.findings = nil
	case len(providers) == 0 && len(declared) > 0 && len(defaults.findings) == 0:
		defaults.findings = append(defaults.findings, manifest.Incomplete(translate.CodeNotInRepository, declared[0],
			"this provider is not checked, as no values in the repository switch it on; "+
				"add such values to the chart's ci folder"))
	}
	return units
}

// loadChart reads a chart once, however many releases install it.
func (l *loader) loadChart(dir string) (*helm.Chart, error) {
	chart := l.loadedCharts.get(dir, func() (p parsed[*helm.Chart]) {
		p.value, p.err = helm.Load(l.tree, dir)
		return p
	})
	return chart.value, chart.err
}

// renderer returns the renderer for a source's chart.
func (l *loader) renderer(s manifest.Source) helm.Renderer {
	values := l.hintsIn(s.Values...)
	return helm.Renderer{
		Wanted: isParsed, Remote: l.remote, IsModelled: sources.IsModelled, Declares: l.scanner.Declares,
		HasImage: l.scanner.HasImage,
		Matters: func(files [][]byte) bool {
			hints := l.scanner.Of(files...)
			return (hints | values).MayContainProvider() || hints.HasInstaller()
		},
	}
}
