package translate

import (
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

// manyWorkers is the worker count above which memory use is a risk. Each worker is a goroutine that makes requests.
const manyWorkers = "10000"

// advise is the last step. It warns about settings that work, but may not do what the user intends.
func advise(c *config, settings []Setting) (out report) {
	var lowered []*flag
	for _, s := range settings {
		f := c.release.flags[s.Flag]
		switch {
		case f == nil || s.Gate != "":
		case s.Removed && f.Type == v1alpha1.TypeBool && f.Default == "true":
			out.add(Warning, CodeNoEffect, c.flagValue(f.Name).origin, fmt.Sprintf(
				"--%s is on by default in %s; to turn it off, set it to false in spec.flags", f.Name, c.release))
		case s.Removed:
		case c.flags[s.Flag] == nil && c.validateValue(f, s.Value) != "":
			// The check step has already reported the installer's value as invalid.
		default:
			adviseOnFlag(c, f, &out)
			if f.limitsThroughput() && c.compare(f, s.Value, f.Default) < 0 {
				lowered = append(lowered, f)
			}
		}
	}
	adviseOnLowered(c, lowered, &out)
	// The settings do not include what a user wrote directly in the Deployment.
	for _, a := range c.line.Arguments {
		f := c.release.flags[a.Name]
		if f != nil && f.caution != nil && !c.setsGates(a) && c.flags[f.Name] == nil &&
			c.line.Last(f.Name) == a && c.subjectOf(a) == SubjectDeployment && !c.isShipped(a) {
			adviseOnCaution(c, f, &out)
		}
	}
	adviseOnGates(c, settings, &out)
	adviseOnNamedPorts(c, &out)
	adviseOnProbes(c, &out)
	adviseOnProxy(c, &out)
	adviseOnReplicas(c, &out)
	return out
}

func adviseOnFlag(c *config, f *flag, out *report) {
	s := c.flagValue(f.Name)
	switch {
	case f.Ineffective:
		out.add(Warning, CodeNoEffect, s.origin, c.instead(f, c.ineffective(f)))
	case f.Deprecated:
		why := fmt.Sprintf("--%s is deprecated in %s", f.Name, c.release)
		out.add(Warning, CodeDeprecated, s.origin, c.instead(f, why))
	}
	if value, known := c.variables().AtDefaults(s.value); known && !f.allows(value) {
		out.add(Warning, CodeInvalidValue, s.origin,
			badValue(f.Name, s.value, f.choices(), s.subject)+" (passed on, since this release may differ)")
	}
	if f.caution != nil {
		adviseOnCaution(c, f, out)
	}
	if f.Type == v1alpha1.TypeZapLevel && strings.EqualFold(s.value, "panic") {
		out.add(Warning, CodeCaution, s.origin,
			"--"+f.Name+": controller-runtime before v0.21 exits on the level panic; use error")
	}
	if f.countsWorkers() && c.compare(f, s.value, manyWorkers) > 0 {
		out.addGrouped(Warning, CodeCaution, s.origin,
			"more than "+manyWorkers+" workers for ", "--"+f.Name, " can exhaust the pod's memory; use fewer")
	}
}

// adviseOnCaution reports the catalog's caution about a flag that a user set, if it applies to the value.
func adviseOnCaution(c *config, f *flag, out *report) {
	s, fact := c.flagValue(f.Name), f.caution
	value, known := c.variables().AtDefaults(s.value)
	applies := !f.same(value, f.Default)
	switch {
	case fact.CautionAbove != "":
		applies = c.compare(f, value, fact.CautionAbove) > 0
	case fact.CautionBelow != "":
		applies = c.compare(f, value, fact.CautionBelow) < 0 && c.validateValue(f, value) == ""
	case fact.CautionAt != "":
		applies = f.same(value, fact.CautionAt)
	}
	exempt := slices.Contains(fact.CautionUnless, value) || fact.CautionUnlessOn != "" && c.isOn(fact.CautionUnlessOn)
	if !known || !applies || exempt {
		return
	}
	caution := ": " + fact.Caution
	if fact.FixedIn != "" {
		caution += "; fixed in " + fact.FixedIn
	}
	out.addGrouped(Warning, CodeCaution, s.origin, "", "--"+f.Name, caution)
}

// adviseOnLowered names the flags with the highest defaults first, because they lose the most.
func adviseOnLowered(c *config, flags []*flag, out *report) {
	slices.SortStableFunc(flags, func(f, g *flag) int { return c.compare(f, g.Default, f.Default) })
	for _, f := range flags {
		out.addGrouped(Warning, CodeBelowDefault, c.flagValue(f.Name).origin,
			"is below the default of ", "--"+f.Name+" ("+f.Default+")", "; raise it, or the provider slows down")
	}
}

func adviseOnGates(c *config, settings []Setting, out *report) {
	first := slices.IndexFunc(settings, func(s Setting) bool { return s.Gate != "" })
	if f := c.release.gatesFlag(); first >= 0 && f.caution != nil {
		out.add(Note, CodeCaution, c.gateValue(settings[first].Gate).origin, "--"+f.Name+": "+f.caution.Caution)
	}
	// A later release or a fork may read a gate that the assumed release ignores.
	if !c.inCatalog() {
		return
	}
	for _, name := range c.release.unreadGates {
		given := c.gateValue(name)
		if given.name != name || given.subject == "" {
			continue
		}
		// One variable sets a gate for every provider that ships the gate, so a shipped gate is not a mistake.
		_, shipped := c.release.ShippedGate(name)
		changedByResource := given.subject == SubjectResource && !c.isStockGate(name, given)
		if !shipped || given.subject == SubjectTuning || changedByResource {
			out.addGrouped(Warning, CodeNoEffect, given.origin,
				c.release.String()+" accepts but never reads ", name, "; remove the setting")
		}
	}
}

// adviseOnNamedPorts warns about a port given by name. Users expect the name of a container port, but Go looks the
// name up in the image's /etc/services. Only http and https are built in.
func adviseOnNamedPorts(c *config, out *report) {
	for _, f := range c.addressFlags() {
		value, _ := c.FlagValue(f.Name)
		_, port, _ := net.SplitHostPort(value.Text)
		_, err := strconv.Atoi(port)
		if err != nil && !slices.Contains([]string{"", "http", "https"}, port) && cmdline.IsListenAddress(value.Text) {
			out.add(Warning, CodeCaution, c.flagValue(f.Name).origin, fmt.Sprintf(
				"--%s names its port, which works only if the image's /etc/services lists it; use a number", f.Name))
		}
	}
}

// movedAddress returns the address of the first flag with one of the roles that differs from the release's manifest.
func movedAddress(c *config, roles ...v1alpha1.Role) (host string, port int32, s namedValue, moved bool) {
	for _, f := range c.release.withRole(roles...) {
		if given := c.line.Last(f.Name); c.flags[f.Name] == nil && (given == nil || c.isShipped(given)) {
			continue
		}
		s = c.flagValue(f.Name)
		value, known := c.variables().AtDefaults(s.value)
		if host, port, ok := cmdline.SplitAddress(value); ok || known && value == "0" {
			return host, port, s, true
		}
	}
	return "", 0, s, false
}

func adviseOnProbes(c *config, out *report) {
	probes := c.container().ProbePorts
	host, port, s, moved := movedAddress(c, v1alpha1.RoleHealthAddress)
	switch {
	case !moved || len(probes) == 0:
	case !slices.Contains(probes, port):
		out.add(Warning, CodeAddressMismatch, s.origin, fmt.Sprintf(
			"the probes use port %d, where --%s no longer listens, so the pod never gets ready; move them too",
			probes[0], s.name))
	case host == "localhost" || net.ParseIP(host).IsLoopback():
		out.add(Warning, CodeAddressMismatch, s.origin, fmt.Sprintf(
			"--%s listens on loopback, which the pod's probes cannot reach; leave the host out", s.name))
	}
}

func adviseOnProxy(c *config, out *report) {
	_, port, s, moved := movedAddress(c, v1alpha1.RoleMetricsAddress, v1alpha1.RoleDiagnosticsAddress)
	if !moved {
		return
	}
	for _, sidecar := range c.Manager.Workload.Containers {
		if upstream, ok := proxyUpstream(sidecar); ok && upstream != strconv.Itoa(int(port)) {
			out.add(Warning, CodeAddressMismatch, s.origin, fmt.Sprintf(
				"the container %s forwards to a port where --%s no longer listens; move its --upstream too",
				text.Name(sidecar.Name), s.name))
		}
	}
}

// proxyUpstream returns the port to which a metrics proxy forwards.
func proxyUpstream(c Container) (port string, isProxy bool) {
	for _, item := range cmdline.Split(c.tokens()) {
		if item.Flag() == "upstream" {
			if parsed, err := url.Parse(item.Value()); err == nil {
				return parsed.Port(), true
			}
		}
	}
	return "", false
}

// adviseOnReplicas warns when several pods would reconcile the same objects.
func adviseOnReplicas(c *config, out *report) {
	replicas, flags := c.Manager.Workload.Replicas, c.release.withRole(v1alpha1.RoleLeaderElection)
	if replicas < 2 || len(flags) == 0 {
		return
	}
	election := c.flagValue(flags[0].Name)
	if on, known := c.parseBool(election.value); on || !known {
		return
	}
	at := election.origin
	switch {
	case at.subject == SubjectTuning || at.subject == SubjectResource:
	case c.Alone && c.release.manifest == nil:
		return // The Deployment's arguments are unknown, and most likely enable leader election.
	case c.Alone:
		at = origin{subject: SubjectResource, field: "spec.deployment.replicas"}
	case at.subject == "":
		at = origin{subject: SubjectDeployment, field: "spec.replicas"}
	}
	out.add(Warning, CodeCaution, at.ofFlag(election.name), fmt.Sprintf(
		"with --%s off, all %d replicas reconcile the same objects at once; turn it on, or run one",
		election.name, replicas))
}
