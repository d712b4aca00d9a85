package providerflags

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

const (
	webhookPortFlag = "webhook-port"
	// defaultWebhookPort is controller-runtime's, for a manager that has no flag for it.
	defaultWebhookPort = 9443
)

// listener is a port that a container of the manager's pod binds.
type listener struct {
	host string
	port int32
	// flag is the manager's flag that sets it. Failing that, owner names it for a message.
	flag, owner string
	// uncertain says that it may not be bound, or that nothing exits if it cannot be.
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

// portViolations returns the ports that the manager shares with itself, or with
// another container of its pod.
func (c *config) portViolations() []violation {
	var violations []violation
	listeners := c.appendOwnListeners(make([]listener, 0, 8))
	own := len(listeners)
	listeners = c.appendOtherListeners(listeners)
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

// appendOwnListeners appends those that the manager's flags set.
func (c *config) appendOwnListeners(listeners []listener) []listener {
	for _, f := range []*flag{c.addressFlag(v1alpha1.RoleHealthAddress), c.metricsFlag(), c.addressFlag(v1alpha1.RoleProfilerAddress)} {
		if f == nil {
			continue
		}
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

// addressFlag returns the flag that decides a role's address, or nil. Of two
// names for one address, that is the one that is set last.
func (c *config) addressFlag(role v1alpha1.Role) *flag {
	var deciding *flag
	last := -1
	for _, f := range c.release.serving(role) {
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

// metricsFlag returns the flag that decides where metrics are served, or nil.
// Where a release has both, Cluster API lets a metrics address beat the diagnostics address.
func (c *config) metricsFlag() *flag {
	metrics, diagnostics := c.addressFlag(v1alpha1.RoleMetricsAddress), c.addressFlag(v1alpha1.RoleDiagnosticsAddress)
	if diagnostics == nil || metrics != nil && c.flagValue(metrics.Name).value != "" {
		return metrics
	}
	return diagnostics
}

// appendOtherListeners appends those that no flag of the manager's sets. A port
// that a container only declares is most likely bound, but need not be.
func (c *config) appendOtherListeners(listeners []listener) []listener {
	for i, container := range c.Manager.Workload.Containers {
		if i == c.Manager.Container {
			if _, hasFlag := c.FlagValue(webhookPortFlag); !hasFlag && slices.Contains(container.Ports, defaultWebhookPort) {
				listeners = append(listeners, listener{port: defaultWebhookPort, owner: "the webhook server", uncertain: true})
			}
			continue
		}
		owner, stated := "the container "+text.Name(container.Name), len(listeners)
		for _, item := range cmdline.Split(slices.Concat(container.Command, container.Args)) {
			if host, port, ok := cmdline.SplitAddress(item.Value()); ok && strings.HasSuffix(item.Flag(), "listen-address") {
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
