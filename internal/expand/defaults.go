package expand

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// defaultsAnnotation lists, as a JSON object, the flags and gates that a
// DefaultTuning put in a resource. Without it they would pass for a person's,
// and no later DefaultTuning could change them.
var defaultsAnnotation = []string{"metadata", "annotations", "capiflags.io/expanded-defaults"}

func gatePath(name string) []string { return []string{"spec", "manager", "featureGates", name} }

// writeDefaults writes what the DefaultTunings give the resource's manager.
func (x *expansion) writeDefaults(target *planner.Target) {
	manager, written := target.Request.Manager, map[string]string{}
	for _, s := range target.Plan.Settings {
		switch {
		case s.Subject != providerflags.SubjectDefaults:
		case target.Plan.Version == "":
			x.report(providerflags.Warning, providerflags.CodeUnpinnedVersion, "spec.version", "gets no defaults, as the right flags depend on the release; pin its version")
			return
		case s.Gate != "" && !x.Operator.MergesGates():
			x.report(providerflags.Warning, providerflags.CodeSkippedDefault, "spec", fmt.Sprintf(
				"does not get the gate %s, as the operator %s would reset all other gates; upgrade it to v0.26.0", s.Gate, x.Operator))
		case s.Gate != "":
			value, _ := yamledit.ParseValue("the gate", []byte(s.Value)) // It is true or false.
			x.node, written[s.Gate] = yamledit.Set(x.node, value, gatePath(s.Gate)...), s.Value
		default:
			x.setArgument([]string{"spec"}, manager.Workload.Containers[manager.Container].Name, "--"+s.Flag, s.Value)
			written["--"+s.Flag] = s.Value
		}
	}
	if len(written) > 0 {
		text, _ := json.Marshal(written) // Strings always encode.
		x.node, x.wrote = yamledit.Set(x.node, yamledit.SingleQuoted(string(text)), defaultsAnnotation...), true
	}
}

// removeDefaults takes out what an earlier run wrote, unless it was edited since.
func (x *expansion) removeDefaults(container string) {
	var written map[string]string
	if err := json.Unmarshal([]byte(yamledit.Text(x.node, defaultsAnnotation...)), &written); err != nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		switch path := x.containerPath([]string{"spec"}, container); {
		case !strings.HasPrefix(name, "--"):
			if yamledit.Text(x.node, gatePath(name)...) == written[name] {
				x.node = yamledit.Delete(x.node, gatePath(name)...)
			}
		case path != nil && yamledit.Text(x.node, append(path, "args", name)...) == written[name]:
			x.removeArgument(container, name)
		}
	}
	x.node = yamledit.Delete(x.node, defaultsAnnotation...)
}
