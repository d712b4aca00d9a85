package providerflags

import (
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Values returns the value of each flag that has an effect, as the request's
// arguments run without translation. Source is empty for a default. A value may
// be one that only the Deployment sets, so take care in showing it.
func (r *Registry) Values(req Request) []Setting {
	c := newConfig(r.asWritten(&req))
	var settings []Setting
	for _, name := range c.release.names {
		if f := c.release.flags[name]; !f.Ineffective {
			v := c.flagValue(name)
			settings = append(settings, Setting{Flag: name, Value: v.value, Default: f.Default, Role: f.Role, Subject: v.subject, Source: v.field})
		}
	}
	return settings
}

// GateValues is [Registry.Values] for the release's feature gates.
func (r *Registry) GateValues(req Request) []Setting {
	c := newConfig(r.asWritten(&req))
	if c.gatesFlag() == nil {
		return nil
	}
	var settings []Setting
	for _, name := range sortedKeys(c.release.gates) {
		v := c.gateValue(name)
		settings = append(settings, Setting{
			Flag: c.gatesFlag().Name, Gate: name, Value: v.value, Default: strconv.FormatBool(c.release.gates[name].Default),
			Role: v1alpha1.RoleFeatureGates, Subject: v.subject, Source: v.field,
		})
	}
	return settings
}

// Effective returns the worker counts and the sync period among [Registry.Values].
func (r *Registry) Effective(req Request) []Setting {
	return slices.DeleteFunc(r.Values(req), func(s Setting) bool {
		return s.Role != v1alpha1.RoleReconciler && s.Role != v1alpha1.RoleClusterCache && s.Role != v1alpha1.RoleSyncPeriod
	})
}
