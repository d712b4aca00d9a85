package providerflags

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// manyWorkers is where a worker count becomes a risk: each worker is a
// goroutine with requests of its own.
const manyWorkers = "10000"

// adviser is the last step. It warns of settings that work, but perhaps not as meant.
type adviser struct{ translation }

func (a adviser) advise(settings []Setting) {
	var lowered []*flag
	for _, s := range settings {
		f := a.release.flags[s.Flag]
		switch {
		case f == nil || s.Gate != "":
		case s.Removed:
			a.adviseOnRemoval(f)
		case a.flags[s.Flag] == nil && a.wants(f, s.Value) != "":
			// The installer's value is already reported as invalid, so it gets no advice.
		default:
			a.adviseOnFlag(f, a.flagValue(s.Flag))
			if f.limitsThroughput() && a.compare(f, s.Value, f.Default) < 0 {
				lowered = append(lowered, f)
			}
		}
	}
	a.adviseOnLowered(lowered)
	if i := slices.IndexFunc(settings, func(s Setting) bool { return s.Gate != "" }); i >= 0 && a.gatesFlag().caution != "" {
		a.report(Note, CodeCaution, a.gateValue(settings[i].Gate).origin, "--"+a.gatesFlag().Name+": "+a.gatesFlag().caution)
	}
	a.adviseOnProbes()
	a.adviseOnProxy()
}

func (a adviser) adviseOnFlag(f *flag, s namedValue) {
	switch {
	case f.Ineffective:
		a.report(Warning, CodeNoEffect, s.origin, a.hints.ineffective(f)+a.hints.instead(f))
	case f.Deprecated:
		a.report(Warning, CodeDeprecated, s.origin, fmt.Sprintf("--%s is deprecated in %s%s", f.Name, a.release, a.hints.instead(f)))
	}
	if value, known := a.variables().AtDefaults(s.value); known && !f.allows(value) {
		a.report(Warning, CodeInvalidValue, s.origin, badValue(f.Name, s.value, f.choices(), s.subject)+" (passed on, since this release may differ)")
	}
	unusual := func() bool { return !f.same(s.value, f.Default) && !slices.Contains(f.cautionUnless, s.value) }
	if f.caution != "" && (f.cautionAbove == "" && unusual() || a.compare(f, s.value, f.cautionAbove) > 0) {
		a.reportGrouped(Warning, CodeCaution, s.origin, "", "--"+f.Name, ": "+f.caution)
	}
	if f.Type == v1alpha1.TypeZapLevel && strings.EqualFold(s.value, "panic") {
		a.report(Warning, CodeCaution, s.origin, "--"+f.Name+": controller-runtime before v0.21 exits on the level panic; use error")
	}
	if f.countsWorkers() && a.compare(f, s.value, manyWorkers) > 0 {
		a.reportGrouped(Warning, CodeCaution, s.origin, "more than "+manyWorkers+" workers for ", "--"+f.Name, " can exhaust the pod's memory; use fewer")
	}
}

// adviseOnLowered names the highest defaults first, since those flags lose the most.
func (a adviser) adviseOnLowered(flags []*flag) {
	slices.SortStableFunc(flags, func(f, g *flag) int { return a.compare(f, g.Default, f.Default) })
	for _, f := range flags {
		a.reportGrouped(Warning, CodeBelowDefault, a.flagValue(f.Name).origin,
			"is below the default of ", "--"+f.Name+" ("+f.Default+")", "; raise it, or the provider slows down")
	}
}

// compare orders two values of a flag. It returns 0 unless both are known numbers or durations.
func (a adviser) compare(f *flag, value, limit string) int {
	if limit == "" {
		return 0
	}
	value, _ = a.variables().AtDefaults(value)
	x, xOK := cmdline.Number(f.Type, value)
	y, yOK := cmdline.Number(f.Type, limit)
	if !xOK || !yOK {
		return 0
	}
	return cmp.Compare(x, y)
}

func (a adviser) adviseOnRemoval(f *flag) {
	if f.Type == v1alpha1.TypeBool && f.Default == "true" {
		a.report(Warning, CodeNoEffect, a.flagValue(f.Name).origin, fmt.Sprintf(
			"--%s is on by default in %s; to turn it off, set it to false in spec.flags", f.Name, a.release))
	}
}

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
