package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// providers returns the providers that the flags select, from the files or, without paths, from the cluster.
func (c *adviseCommand) providers(cmd *cobra.Command, paths []string) (all []providermetrics.Provider, err error) {
	hint := "check the context and the namespace"
	if len(paths) > 0 {
		hint = "name the file that holds it"
		all, err = c.fromFiles(cmd, paths)
	} else {
		all, err = c.fromCluster(cmd)
	}
	if err != nil {
		return nil, err
	}
	selected := c.cluster.namespace()
	all = slices.DeleteFunc(all, func(p providermetrics.Provider) bool {
		namespace := p.Target.Object.Namespace
		elsewhere := selected != "" && namespace != "" && namespace != selected
		return elsewhere || c.provider == "" && p.Target.Plan.Provider == audit.OwnManager
	})
	if len(all) == 0 {
		return nil, errors.New("no provider's Deployment was found; " + hint)
	}
	if c.provider == "" {
		return all, nil
	}
	name := c.provider
	other := func(p providermetrics.Provider) bool { return p.Target.Plan.Provider != name }
	// A provider that the registry lacks is matched by its label.
	if !slices.ContainsFunc(all, func(p providermetrics.Provider) bool { return !other(p) }) {
		if name, err = all[0].Input.Registry.With(all[0].Input.FlagSets...).Find(name); err != nil {
			return nil, fmt.Errorf("--provider: %w", err)
		}
	}
	if all = slices.DeleteFunc(all, other); len(all) == 0 {
		return nil, fmt.Errorf("no Deployment of %s was found; %s", name, hint)
	}
	return all, nil
}

func (c *adviseCommand) fromCluster(cmd *cobra.Command) ([]providermetrics.Provider, error) {
	cluster, err := c.cluster.gather(cmd.Context(), c.input.Policy)
	if err != nil {
		return nil, err
	}
	warn(cmd, "", cluster.Gaps...)
	all := managersOf(cluster.Input)
	for i, p := range all {
		d := &cluster.Objects[p.Target.Object.Index]
		container := workload.Container(&d.Spec.Template.Spec, p.Target.Container)
		all[i].Deployment, all[i].CPULimit = d, container.Resources.Limits.Cpu().AsApproximateFloat64()
	}
	return all, nil
}

func (c *adviseCommand) fromFiles(cmd *cobra.Command, paths []string) ([]providermetrics.Provider, error) {
	options := c.input.options(cmd)
	options.Verbatim = true
	repository, err := input.Load(cmd.Context(), paths, options)
	if err != nil {
		return nil, err
	}
	set := repository.Clusters[0]
	// A field that cannot be read would be missing from the advised tuning.
	result := set.Plan()
	result.Findings = slices.DeleteFunc(result.Findings, func(f input.Finding) bool {
		return f.Code != translate.CodeInvalidField
	})
	if err := conclude(cmd, result); err != nil {
		return nil, err
	}
	all := managersOf(set.Input)
	for i, p := range all {
		manifest := set.Deployments[p.Target.Object.Index].Manifest
		for _, container := range yamledit.Items(manifest, workload.ContainersPath()...) {
			limit := yamledit.Text(container, "resources", "limits", "cpu")
			if limit == "" || yamledit.Text(container, "name") != p.Target.Container {
				continue
			}
			cores, err := resource.ParseQuantity(limit)
			if err != nil {
				return nil, fmt.Errorf("%s: the CPU limit %q is not a quantity; "+
					"write it as in 500m, or fill it in with --substitute", p.Target.Object, limit)
			}
			all[i].CPULimit = cores.AsApproximateFloat64()
		}
	}
	return all, nil
}

func managersOf(in planner.Input) (all []providermetrics.Provider) {
	result := planner.Plan(in)
	for i := range in.Deployments {
		if target := result.Manager(i); target != nil {
			all = append(all, providermetrics.Provider{Input: in, Target: target})
		}
	}
	return all
}
