package expand

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

var workersAnnotation = []string{"metadata", "annotations", operator.ExpandedAnnotation}

// recordWorkers records which flags replaced maxConcurrentReconciles, so that a later
// run can expand the field again for a release that has other reconcilers.
func (x *expansion) recordWorkers(moved []operator.Argument, flags []translate.Setting) {
	for _, arg := range moved {
		if arg.Field != "spec.manager.maxConcurrentReconciles" {
			continue
		}
		record := operator.Expanded{Release: x.version, Workers: arg.Value}
		for _, s := range flags {
			if s.Source == arg.Field && s.Role == v1alpha1.RoleReconciler {
				record.Flags = append(record.Flags, s.Flag)
			}
		}
		text, _ := json.Marshal(record) // Strings always encode.
		x.node = yamledit.Set(x.node, yamledit.SingleQuoted(string(text)), workersAnnotation...)
	}
}

// undoEarlierRun restores the generic fields, so that they are expanded for the version
// that is pinned now. A flag that the user has edited since is kept.
func (x *expansion) undoEarlierRun(hasDefaults bool) {
	resource := x.resource()
	manager := resource.Placeholders(x.registry)[0]
	c := containerIn(manager.Workload.Containers[manager.Manager].Name)
	x.patchToMap(resource.Spec.Patches, c)
	// With no DefaultTuning in the input, nothing would replace the earlier defaults.
	if hasDefaults {
		x.removeDefaults(c)
	}
	record := resource.Expanded
	if record == nil {
		return
	}
	for _, flag := range record.Flags {
		x.removeArgument(c, "--"+flag, record.Workers)
	}
	if path := []string{"spec", "manager", "maxConcurrentReconciles"}; yamledit.IsNull(yamledit.Get(x.node, path...)) {
		workers := yamledit.String(record.Workers)
		if n, err := strconv.Atoi(record.Workers); err == nil {
			workers = yamledit.Int(n)
		}
		x.node = yamledit.Set(x.node, workers, path...)
	}
	x.node = yamledit.Delete(x.node, workersAnnotation...)
}

// defaultsAnnotation lists, as a JSON object, the flags and gates that came from
// a DefaultTuning. Without the list they would look like the user's own settings,
// which a DefaultTuning never changes.
var defaultsAnnotation = []string{"metadata", "annotations", operator.ExpandedDefaultsAnnotation}

func gatePath(name string) []string { return []string{"spec", "manager", "featureGates", name} }

// writeDefaults writes the settings that the DefaultTunings give the resource's manager.
func (x *expansion) writeDefaults(target *planner.Target) {
	manager, written := target.Request.Manager, map[string]string{}
	for _, s := range target.Plan.Settings {
		switch {
		case s.Subject != translate.SubjectDefaults:
		case target.Plan.Version == "":
			x.report(translate.Warning, translate.CodeUnpinnedVersion, "spec.version",
				"gets no defaults, as the right flags depend on the release; pin its version")
			return
		// A gate that an earlier run wrote stays, because removing it would restart the provider.
		case s.Gate != "" && !x.policy.Operator.MergesGates() && x.earlierDefaults[s.Gate] == "":
			x.report(translate.Warning, translate.CodeSkippedDefault, "spec", fmt.Sprintf(
				"does not get the gate %s, as the operator %s would reset all other gates; upgrade it to v0.26.0",
				s.Gate, x.policy.Operator))
		case s.Gate != "":
			value, _ := yamledit.ParseValue("the gate", []byte(s.Value)) // It is true or false.
			x.node, written[s.Gate] = yamledit.Set(x.node, value, gatePath(s.Gate)...), s.Value
		default:
			x.setArgument(containerIn(manager.Workload.Containers[manager.Container].Name), "--"+s.Flag, s.Value)
			written["--"+s.Flag] = s.Value
		}
	}
	if len(written) > 0 {
		text, _ := json.Marshal(written) // Strings always encode.
		x.node, x.wroteFlags = yamledit.Set(x.node, yamledit.SingleQuoted(string(text)), defaultsAnnotation...), true
	}
}

// removeDefaults removes the defaults that an earlier run wrote, except those that the user has edited since.
func (x *expansion) removeDefaults(c container) {
	var written map[string]string
	if err := json.Unmarshal([]byte(yamledit.Text(x.node, defaultsAnnotation...)), &written); err != nil {
		return
	}
	x.earlierDefaults = written
	for name, value := range written {
		if strings.HasPrefix(name, "--") {
			x.removeArgument(c, name, value)
		} else if yamledit.Text(x.node, gatePath(name)...) == value {
			x.node = yamledit.Delete(x.node, gatePath(name)...)
		}
	}
	x.node = yamledit.Delete(x.node, defaultsAnnotation...)
}
