package translate

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate/rules"
)

// violation is a broken start-up rule, with the values that it involves.
type violation struct {
	hint

	values []namedValue
	// uncertain says that the manager may still start, for example because a variable is unknown.
	uncertain bool
}

// blame returns the origin of the first value that the tuning sets, or else the resource, or else the Deployment.
func (v violation) blame() origin {
	for _, subject := range []Subject{SubjectTuning, SubjectResource, SubjectDeployment} {
		if i := slices.IndexFunc(v.values, func(value namedValue) bool { return value.subject == subject }); i >= 0 {
			return v.values[i].origin
		}
	}
	return origin{}
}

// checkRules reports the broken rules, and returns the configuration without the tuning's settings that break one.
func checkRules(c *config, out *report) *config {
	violations := c.violations()
	for _, v := range violations {
		if at := v.blame(); at.subject == SubjectTuning && !v.uncertain {
			// Removing the setting may break or fix other rules, so start again.
			out.addHint(Error, CodeBrokenRule, at, v.hint)
			return checkRules(c.without(at), out)
		}
	}
	for _, v := range violations {
		severity := Error
		if v.uncertain {
			severity = Warning
		}
		if at := v.blame(); at.subject != "" {
			out.addHint(severity, CodeBrokenRule, at, v.hint)
		}
	}
	return c
}

// violations returns the start-up rules that the configuration breaks.
func (c *config) violations() []violation {
	violations := c.portViolations()
	for i := range c.release.rules {
		// A release's defaults satisfy its rules, so a rule about flags that nothing sets cannot be broken.
		rule := &c.release.rules[i]
		if rule.Gate == "" && !c.isGiven(rule.Flag) && !c.isGiven(cmp.Or(rule.Above, rule.AtLeast)) {
			continue
		}
		broken := rules.Check(rule, c)
		if broken == nil {
			continue
		}
		var v violation
		v.message = fmt.Sprintf("%s %s if %s; %s", c.release, broken.Effect, broken.Cause, broken.Fix)
		for _, value := range broken.Values {
			v.uncertain = v.uncertain || value.Unknown
			if !value.IsGate {
				v.values = append(v.values, c.flagValue(value.Name))
				continue
			}
			gate := c.gateValue(value.Name)
			v.values = append(v.values, gate)
			if c.variables().In(gate.value) || c.Alone && gate.subject == "" {
				v.detail = "If a variable of the installer's already sets the gate, set the gate explicitly too."
			}
		}
		violations = append(violations, v)
	}
	return violations
}

// FlagValue implements [rules.Config].
func (c *config) FlagValue(name string) (rules.Value, bool) {
	f := c.release.flags[name]
	if f == nil || f.Ineffective {
		return rules.Value{}, false
	}
	value := rules.Value{Name: name, Type: f.Type}
	o, a := c.flags[name], c.line.Last(name)
	switch {
	case o != nil && !o.remove:
		value.Text, value.Private = o.value, o.subject == SubjectDeployment
	case o != nil || a == nil:
		value.Text, value.IsDefault = c.flagValue(name).value, true
	case f.Type == v1alpha1.TypeStringSlice:
		var lists []string
		for _, use := range c.line.Uses(name) {
			if use.Value != "" {
				lists = append(lists, use.Value)
			}
		}
		value.Text, value.Private = strings.Join(lists, ","), true
	default:
		value.Text, value.Private = a.Value, c.subjectOf(a) == SubjectDeployment
	}
	filled, known := c.variables().AtDefaults(value.Text)
	value.Text, value.Unknown = filled, !known
	return value, true
}

// GateValue implements [rules.Config].
func (c *config) GateValue(name string) (rules.Value, bool) {
	if _, ok := c.release.gates[name]; !ok {
		return rules.Value{}, false
	}
	value, known := c.variables().AtDefaults(c.gateValue(name).value)
	return rules.Value{Name: name, IsGate: true, Type: v1alpha1.TypeBool, Text: value, Unknown: !known}, true
}

const (
	webhookPortFlag = "webhook-port"
	// defaultWebhookPort is controller-runtime's, for a manager that has no flag for it.
	defaultWebhookPort = 9443
)

// listener is a port that a container of the manager's pod binds.
type listener struct {
	host string
	port int32
	// flag is the manager's flag that sets the port. If no flag does, owner describes the listener for a message.
	flag, owner string
	// uncertain says that the port may not be bound, or that the program survives a failure to bind it.
	uncertain bool
}

// collides reports whether the kernel refuses the second of two listeners.
func (l listener) collides(other listener) bool {
	if l.port != other.port {
		return false
	}
	everywhere := func(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
	resolve := func(host string) string { return strings.Replace(host, "localhost", "127.0.0.1", 1) }
	return everywhere(l.host) || everywhere(other.host) || resolve(l.host) == resolve(other.host)
}

// portViolations returns the ports that the manager binds twice, or shares with another container of its pod.
func (c *config) portViolations() []violation {
	var violations []violation
	listeners := c.ownListeners()
	own := len(listeners)
	listeners = append(listeners, c.otherListeners()...)
	for i, l := range listeners[:own] {
		j := slices.IndexFunc(listeners[i+1:], l.collides)
		if j < 0 {
			continue
		}
		other, effect := listeners[i+1+j], "exits"
		v := violation{values: []namedValue{c.flagValue(l.flag)}, uncertain: l.uncertain || other.uncertain}
		if other.flag != "" {
			other.owner, v.values = "--"+other.flag, append(v.values, c.flagValue(other.flag))
		}
		if v.uncertain {
			effect = "may exit"
		}
		v.message = fmt.Sprintf("%s %s if --%s shares a port with %s; move one", c.release, effect, l.flag, other.owner)
		violations = append(violations, v)
	}
	return violations
}

// ownListeners returns the listeners that the manager's flags set.
func (c *config) ownListeners() (listeners []listener) {
	for _, f := range c.addressFlags() {
		value, _ := c.FlagValue(f.Name)
		if host, port, ok := cmdline.SplitAddress(value.Text); ok && port > 0 {
			listeners = append(listeners, listener{host: host, port: port, flag: f.Name, uncertain: f.bestEffort})
		}
	}
	if value, ok := c.FlagValue(webhookPortFlag); ok {
		if port, err := strconv.ParseInt(value.Text, 0, 32); err == nil && port > 0 {
			listeners = append(listeners, listener{port: int32(port), flag: webhookPortFlag})
		}
	}
	return listeners
}

// addressFlags returns the flags on whose addresses the manager listens.
func (c *config) addressFlags() []*flag {
	health, profiler := c.addressFlag(v1alpha1.RoleHealthAddress), c.addressFlag(v1alpha1.RoleProfilerAddress)
	return slices.DeleteFunc([]*flag{health, c.metricsFlag(), profiler}, func(f *flag) bool { return f == nil })
}

// addressFlag returns the flag that decides a role's address, or nil. If two flags set the address, the later argument
// wins.
func (c *config) addressFlag(role v1alpha1.Role) *flag {
	var deciding *flag
	last := -1
	for _, f := range c.release.withRole(role) {
		place := 0
		if a := c.line.Last(f.Name); a != nil {
			place = 1 + a.Index
		} else if c.flags[f.Name] != nil {
			place = 1 + len(c.line.Tokens)
		}
		if place > last {
			deciding, last = f, place
		}
	}
	return deciding
}

// metricsFlag returns the flag that decides where metrics are served, or nil. In Cluster API, a metrics address takes
// precedence over the diagnostics address.
func (c *config) metricsFlag() *flag {
	metrics, diagnostics := c.addressFlag(v1alpha1.RoleMetricsAddress), c.addressFlag(v1alpha1.RoleDiagnosticsAddress)
	if diagnostics == nil || metrics != nil && c.flagValue(metrics.Name).value != "" {
		return metrics
	}
	return diagnostics
}

// otherListeners returns the pod's listeners that none of the manager's flags sets. A port that a container only
// declares is probably bound, but not certainly.
func (c *config) otherListeners() (listeners []listener) {
	for i, container := range c.Manager.Workload.Containers {
		if i == c.Manager.Container {
			_, hasFlag := c.FlagValue(webhookPortFlag)
			if !hasFlag && slices.Contains(container.Ports, defaultWebhookPort) {
				server := listener{port: defaultWebhookPort, owner: "the webhook server", uncertain: true}
				listeners = append(listeners, server)
			}
			continue
		}
		owner, stated := "the container "+text.Name(container.Name), len(listeners)
		for _, item := range cmdline.Split(container.tokens()) {
			host, port, ok := cmdline.SplitAddress(item.Value())
			if ok && strings.HasSuffix(item.Flag(), "listen-address") {
				listeners = append(listeners, listener{host: host, port: port, owner: owner})
			}
		}
		for _, port := range container.Ports {
			if !slices.ContainsFunc(listeners[stated:], func(l listener) bool { return l.port == port }) {
				listeners = append(listeners, listener{port: port, owner: owner, uncertain: true})
			}
		}
	}
	return listeners
}
