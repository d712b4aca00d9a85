package providerflags

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// manyWorkers is where a worker count stops being tuning: each is a goroutine
// with its own requests.
const manyWorkers = "10000"

// advise warns of settings that work, but perhaps not as meant.
func (t *translation) advise(settings []Setting) {
	var sources []origin
	lowered := map[origin][]string{}
	for _, s := range settings {
		f := t.release.flags[s.Flag]
		if f == nil || s.Gate != "" {
			continue
		}
		at := t.flagValue(s.Flag).origin
		if s.Removed {
			t.adviseOnRemoval(f, at)
			continue
		}
		if t.flags[s.Flag] == nil && t.expectation(f, s.Value) != "" {
			continue // A wish has passed this test, and the rest is rejected already.
		}
		t.adviseOnFlag(f, s.Value, at)
		if order, ok := t.compare(f, s.Value, f.Default); ok && order < 0 && limitsThroughput(f) {
			if lowered[at] == nil {
				sources = append(sources, at)
			}
			lowered[at] = append(lowered[at], "--"+f.Name+" ("+f.Default+")")
		}
	}
	for _, at := range sources {
		t.report(Warning, CodeBelowDefault, at, "is below the default of "+list(lowered[at])+"; raise it unless you mean to slow the provider")
	}
	if i := slices.IndexFunc(settings, func(s Setting) bool { return s.Gate != "" }); i >= 0 && t.gatesFlag().caution != "" {
		t.report(Note, CodeCaution, t.gateValue(settings[i].Gate).origin, "take care with --"+t.gatesFlag().Name+": "+t.gatesFlag().caution)
	}
	t.adviseOnProbes()
	t.adviseOnProxy()
}

func limitsThroughput(f *flag) bool {
	return countsWorkers(f) || f.Role == v1alpha1.RoleKubeAPIQPS || f.Role == v1alpha1.RoleKubeAPIBurst
}

func countsWorkers(f *flag) bool {
	return f.Role == v1alpha1.RoleReconciler || f.Role == v1alpha1.RoleClusterCache
}

func (t *translation) adviseOnFlag(f *flag, value string, at origin) {
	above := func(limit string) bool {
		order, ok := t.compare(f, value, limit)
		return ok && order > 0
	}
	switch {
	case f.Ineffective:
		t.report(Warning, CodeNoEffect, at, t.whyIneffective(f)+t.instead(f))
	case f.Deprecated:
		t.report(Warning, CodeDeprecated, at, fmt.Sprintf("--%s is deprecated in %s%s", f.Name, t.release, t.instead(f)))
	}
	if presumed, known := t.presumed(value); known && !f.allows(presumed) {
		t.report(Warning, CodeInvalidValue, at, badValue(f.Name, value, f.choices(), at)+" (passed on, since this release may differ)")
	}
	unusual := func() bool { return !f.same(value, f.Default) && !slices.Contains(f.cautionUnless, value) }
	if f.caution != "" && (f.cautionAbove == "" && unusual() || above(f.cautionAbove)) {
		t.report(Warning, CodeCaution, at, "take care with --"+f.Name+": "+f.caution)
	}
	if f.Type == v1alpha1.TypeZapLevel && strings.EqualFold(value, "panic") {
		t.report(Warning, CodeCaution, at, "take care with --"+f.Name+": a provider built on controller-runtime before v0.21 exits on the level panic; use error")
	}
	if countsWorkers(f) && above(manyWorkers) {
		message := "starts more than " + manyWorkers + " workers at once, which can exhaust the pod's memory; lower it"
		if finding := (Finding{Severity: Warning, Code: CodeCaution, Subject: at.subject, Field: at.field, Message: message}); !slices.Contains(t.findings, finding) {
			t.findings = append(t.findings, finding)
		}
	}
}

func (t *translation) adviseOnRemoval(f *flag, at origin) {
	if f.Type == v1alpha1.TypeBool && f.Default == "true" {
		t.report(Warning, CodeNoEffect, at, fmt.Sprintf("--%s is on by default in %s; to turn it off, set it to false in spec.flags", f.Name, t.release))
	}
}

// movedAddress returns the address of a role's flag, if someone moved it from
// where the release's manifest has it.
func (t *translation) movedAddress(roles ...v1alpha1.Role) (host string, port int, at operand, ok bool) {
	for _, role := range roles {
		for _, f := range t.release.serving(role) {
			at = t.flagValue(f.Name)
			if at.subject == "" || t.flags[f.Name] == nil && t.isShipped(t.line.last(f.Name)) {
				continue
			}
			value, known := t.presumed(at.value)
			if host, port, ok = splitAddress(value); ok || known && value == "0" {
				return host, port, at, true
			}
		}
	}
	return "", 0, at, false
}

func (t *translation) adviseOnProbes() {
	probes := t.container().ProbePorts
	host, port, at, moved := t.movedAddress(v1alpha1.RoleHealthAddress)
	switch {
	case !moved || len(probes) == 0:
	case !slices.ContainsFunc(probes, func(p int32) bool { return int(p) == port }):
		t.report(Warning, CodeAddressMismatch, at.origin, fmt.Sprintf(
			"the pod's probes ask port %d, where --%s no longer listens, so the pod will not become ready; move the probes too", probes[0], at.name))
	case host == "localhost" || net.ParseIP(host).IsLoopback():
		t.report(Warning, CodeAddressMismatch, at.origin, fmt.Sprintf(
			"--%s listens on loopback, which the pod's probes cannot reach; leave the host out", at.name))
	}
}

func (t *translation) adviseOnProxy() {
	_, port, at, moved := t.movedAddress(v1alpha1.RoleMetricsAddress, v1alpha1.RoleDiagnosticsAddress)
	if !moved {
		return
	}
	for _, c := range t.Manager.Workload.Containers {
		if upstream, ok := proxyUpstream(c); ok && upstream != strconv.Itoa(port) {
			t.report(Warning, CodeAddressMismatch, at.origin, fmt.Sprintf(
				"the proxy in the container %s forwards to a port where --%s no longer listens; move its --upstream too", plain(c.Name), at.name))
		}
	}
}

// proxyUpstream returns the port to which a metrics proxy forwards.
func proxyUpstream(c Container) (port string, isProxy bool) {
	for _, token := range slices.Concat(c.Command, c.Args) {
		if address, ok := strings.CutPrefix(token, "--upstream="); ok {
			if parsed, err := url.Parse(address); err == nil {
				return parsed.Port(), true
			}
		}
	}
	return "", false
}
