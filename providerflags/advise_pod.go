package providerflags

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// movedAddress returns the address of a role's flag, if someone moved it from
// where the release's manifest has it.
func (a adviser) movedAddress(roles ...v1alpha1.Role) (host string, port int32, s namedValue, moved bool) {
	for _, role := range roles {
		for _, f := range a.release.serving(role) {
			if given := a.line.Last(f.Name); a.flags[f.Name] == nil && (given == nil || a.isShipped(given)) {
				continue
			}
			s = a.flagValue(f.Name)
			value, known := a.variables().AtDefaults(s.value)
			if host, port, ok := cmdline.SplitAddress(value); ok || known && value == "0" {
				return host, port, s, true
			}
		}
	}
	return "", 0, s, false
}

func (a adviser) adviseOnProbes() {
	probes := a.container().ProbePorts
	host, port, s, moved := a.movedAddress(v1alpha1.RoleHealthAddress)
	switch {
	case !moved || len(probes) == 0:
	case !slices.Contains(probes, port):
		a.report(Warning, CodeAddressMismatch, s.origin, fmt.Sprintf(
			"the probes ask port %d, where --%s no longer listens, so the pod never gets ready; move them too", probes[0], s.name))
	case host == "localhost" || net.ParseIP(host).IsLoopback():
		a.report(Warning, CodeAddressMismatch, s.origin, fmt.Sprintf(
			"--%s listens on loopback, which the pod's probes cannot reach; leave the host out", s.name))
	}
}

func (a adviser) adviseOnProxy() {
	_, port, s, moved := a.movedAddress(v1alpha1.RoleMetricsAddress, v1alpha1.RoleDiagnosticsAddress)
	if !moved {
		return
	}
	for _, c := range a.Manager.Workload.Containers {
		if upstream, ok := proxyUpstream(c); ok && upstream != strconv.Itoa(int(port)) {
			a.report(Warning, CodeAddressMismatch, s.origin, fmt.Sprintf(
				"the container %s forwards to a port where --%s no longer listens; move its --upstream too", text.Name(c.Name), s.name))
		}
	}
}

// proxyUpstream returns the port to which a metrics proxy forwards.
func proxyUpstream(c Container) (port string, isProxy bool) {
	for _, item := range cmdline.Split(slices.Concat(c.Command, c.Args)) {
		if item.Flag() == "upstream" {
			if parsed, err := url.Parse(item.Value()); err == nil {
				return parsed.Port(), true
			}
		}
	}
	return "", false
}

// adviseOnReplicas warns of pods that would all reconcile the same objects.
func (a adviser) adviseOnReplicas() {
	replicas, flags := a.Manager.Workload.Replicas, a.release.serving(v1alpha1.RoleLeaderElection)
	if replicas < 2 || len(flags) == 0 {
		return
	}
	election, _ := a.FlagValue(flags[0].Name)
	if on, err := strconv.ParseBool(election.Text); on || err != nil {
		return
	}
	at := a.flagValue(election.Name).origin
	switch {
	case at.subject == SubjectTuning || at.subject == SubjectResource:
	case a.Alone && a.release.catalogManifest() == nil:
		return // The arguments that are out of sight most likely turn it on.
	case a.Alone:
		at = origin{subject: SubjectResource, field: "spec.deployment.replicas"}
	case at.subject == "":
		at = origin{subject: SubjectDeployment, field: "spec.replicas"}
	}
	a.report(Warning, CodeCaution, at.ofFlag(election.Name), fmt.Sprintf(
		"with --%s off, all %d replicas reconcile the same objects at once; turn it on, or run one", election.Name, replicas))
}
