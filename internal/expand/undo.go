package expand

import (
	"encoding/json"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

var annotationPath = []string{"metadata", "annotations", operator.ExpandedAnnotation}

// recordWorkers notes which flags maxConcurrentReconciles became, so that a later
// run can undo that. The next release may have other reconcilers.
func (x *expansion) recordWorkers(version string, moved []operator.Argument, flags []providerflags.Setting) {
	for _, arg := range moved {
		if arg.Field != "spec.manager.maxConcurrentReconciles" {
			continue
		}
		record := operator.Expanded{Release: version, Workers: arg.Value}
		for _, s := range flags {
			if s.Source == arg.Field && s.Role == v1alpha1.RoleReconciler {
				record.Flags = append(record.Flags, s.Flag)
			}
		}
		text, _ := json.Marshal(record) // Strings always encode.
		x.node = yamledit.Set(x.node, yamledit.SingleQuoted(string(text)), annotationPath...)
	}
}

// undoEarlierRun restores the generic fields, so that they are expanded for the version
// that is pinned now. A flag that was edited since stays as it is.
func (x *expansion) undoEarlierRun(hasDefaults bool) {
	resource := x.resource()
	manager := resource.Placeholders(x.registry)[0]
	container := manager.Workload.Containers[manager.Manager].Name
	x.patchToMap(resource, container)
	// With no DefaultTuning in the input, nothing would replace the earlier defaults.
	if hasDefaults {
		x.removeDefaults(container)
	}
	record := resource.Expanded
	if record == nil {
		return
	}
	if path := x.containerPath([]string{"spec"}, container); path != nil {
		args := yamledit.Get(x.node, append(path, "args")...)
		for _, flag := range record.Flags {
			if yamledit.Text(args, "--"+flag) == record.Workers {
				x.removeArgument(container, "--"+flag)
			}
		}
	}
	if path := []string{"spec", "manager", "maxConcurrentReconciles"}; yamledit.IsNull(yamledit.Get(x.node, path...)) {
		workers := yamledit.String(record.Workers)
		if n, err := strconv.Atoi(record.Workers); err == nil {
			workers = yamledit.Int(n)
		}
		x.node = yamledit.Set(x.node, workers, path...)
	}
	x.node = yamledit.Delete(x.node, annotationPath...)
}
