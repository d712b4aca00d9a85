package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// candidate is a provider to advise on.
type candidate struct {
	providermetrics.Provider

	// deployment is nil for a provider that comes from files.
	deployment *appsv1.Deployment
}

// candidates returns the providers of the files or else the cluster, as far as the flags select them.
func (c *adviseCommand) candidates(cmd *cobra.Command, paths []string) ([]candidate, error) {
	gather, hint := c.fromCluster, "check the context and the namespace"
	if len(paths) > 0 {
		gather, hint = func(cmd *cobra.Command) ([]candidate, error) { return c.fromFiles(cmd, paths) }, "name the file that holds it"
	}
	all, err := gather(cmd)
	if err != nil {
		return nil, err
	}
	if namespace := c.cluster.namespace(); namespace != "" {
		all = slices.DeleteFunc(all, func(p candidate) bool {
			return p.Target.Object.Namespace != namespace && p.Target.Object.Namespace != ""
		})
	}
	if c.provider == "" {
		all = slices.DeleteFunc(all, func(p candidate) bool { return p.Target.Plan.Provider == audit.OwnManager })
	}
	if len(all) == 0 {
		return nil, errors.New("no provider's Deployment was found; " + hint)
	}
	if c.provider == "" {
		return all, nil
	}
	name := c.provider
	other := func(p candidate) bool { return p.Target.Plan.Provider != name }
	// A provider that the registry lacks goes by its label.
	if !slices.ContainsFunc(all, func(p candidate) bool { return !other(p) }) {
		if name, err = all[0].Input.Registry.With(all[0].Input.FlagSets...).Find(name); err != nil {
			return nil, fmt.Errorf("--provider: %w", err)
		}
	}
	if all = slices.DeleteFunc(all, other); len(all) == 0 {
		return nil, fmt.Errorf("no Deployment of %s was found; %s", name, hint)
	}
	return all, nil
}

func (c *adviseCommand) fromCluster(cmd *cobra.Command) ([]candidate, error) {
	config, err := c.cluster.connection()
	if err != nil {
		return nil, err
	}
	cluster, err := audit.Gather(cmd.Context(), config, providerflags.Builtin(), audit.Options{
		Namespace: c.cluster.namespace(), Operator: c.input.operator, Options: providerflags.Options{AllowProtected: c.input.allowProtected},
	})
	if err != nil {
		return nil, err
	}
	if err := warnOfGaps(cmd, cluster.Gaps); err != nil {
		return nil, err
	}
	all := managersOf(cluster.Input)
	for i, p := range all {
		d := &cluster.Objects[p.Target.Object.Index]
		container := workload.Container(&d.Spec.Template.Spec, p.Target.Container)
		all[i].deployment, all[i].CPULimit = d, container.Resources.Limits.Cpu().AsApproximateFloat64()
	}
	return all, nil
}

func (c *adviseCommand) fromFiles(cmd *cobra.Command, paths []string) ([]candidate, error) {
	files, err := c.input.load(cmd, paths)
	if err != nil {
		return nil, err
	}
	set := input.Gather(providerflags.Builtin(), files, c.input.policy())
	// A field that cannot be read would be missing from the advised tuning.
	result := set.Plan()
	result.Findings = slices.DeleteFunc(result.Findings, func(f input.Finding) bool { return f.Code != providerflags.CodeInvalidField })
	if err := conclude(cmd, result); err != nil {
		return nil, err
	}
	all := managersOf(set.Input)
	for i, p := range all {
		for _, container := range yamledit.Items(set.Deployments[p.Target.Object.Index].Manifest, workload.ContainersPath()...) {
			limit := yamledit.Text(container, "resources", "limits", "cpu")
			if limit == "" || yamledit.Text(container, "name") != p.Target.Container {
				continue
			}
			cores, err := resource.ParseQuantity(limit)
			if err != nil {
				return nil, fmt.Errorf("%s: the CPU limit %q is no quantity; write it as in 500m, or fill it in with --substitute", p.Target.Object, limit)
			}
			all[i].CPULimit = cores.AsApproximateFloat64()
		}
	}
	return all, nil
}

func managersOf(in planner.Input) (all []candidate) {
	result := planner.Plan(in)
	for i := range in.Deployments {
		if target := result.Manager(i); target != nil {
			all = append(all, candidate{Provider: providermetrics.Provider{Input: in, Target: target}})
		}
	}
	return all
}
