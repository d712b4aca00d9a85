package operator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Secret holds the variables that fill the ${VAR} in a provider's components.
type Secret struct {
	Values map[string]string
	// Encrypted lists the keys whose values cannot be read.
	Encrypted []string
	// Origin says where the variables are set, if that is not a Secret.
	Origin string
}

// SecretName returns the name of the Secret with the provider's variables. It
// is empty when there is none.
func (r *Resource) SecretName() ObjectName {
	secret := r.Spec.ConfigSecret
	if r.isTurtles {
		return ObjectName{Namespace: r.metadata.Namespace, Name: cmp.Or(secret.Name, r.metadata.Name)}
	}
	if secret.Name != "" {
		secret.Namespace = cmp.Or(secret.Namespace, r.metadata.Namespace)
	}
	return secret
}

// turtlesFeatures maps each variable that Turtles turns on by default to its key in spec.features.
var turtlesFeatures = map[string]struct {
	key   string
	value func(*Features) yamledit.Scalar
}{
	"CLUSTER_TOPOLOGY": {"clusterTopology", func(f *Features) yamledit.Scalar { return f.ClusterTopology }},
	"EXP_CLUSTER_RESOURCE_SET": {
		"clusterResourceSet", func(f *Features) yamledit.Scalar { return f.ClusterResourceSet },
	},
	"EXP_MACHINE_POOL": {"machinePool", func(f *Features) yamledit.Scalar { return f.MachinePool }},
}

// turtlesAlwaysOn are the variables that Turtles sets to true whatever the resource says.
var turtlesAlwaysOn = []string{"EXP_AKS_RESOURCE_HEALTH", "EXP_CAPG_GKE"}

// variable returns the value of a variable that the input sets, and the field
// that sets it. The field is empty for a value that Turtles chooses.
func (r *Resource) variable(name string) (value, field string, ok bool) {
	// Turtles writes its variables over those that the Secret has.
	if r.isTurtles {
		feature, isFeature := turtlesFeatures[name]
		value, isSet := r.Spec.Variables[name]
		switch {
		case slices.Contains(turtlesAlwaysOn, name):
			return "true", "", true
		case isFeature && r.Spec.Features != nil:
			value := feature.value(r.Spec.Features)
			if cmdline.HasPlaceholder(value) {
				return string(value), "", true
			}
			on, _ := yamledit.Bool(string(value))
			return strconv.FormatBool(on), "spec.features." + feature.key, true
		case isSet:
			return value, translate.Field("spec.variables", name), true
		case isFeature:
			return "true", "", true
		}
	}
	if r.Secret == nil {
		return "", "", false
	}
	value, ok = r.Secret.Values[name]
	return strings.TrimSpace(value), cmp.Or(r.Secret.Origin, "spec.configSecret"), ok
}

// isHidden reports whether a variable that the input does not set may still be set.
func (r *Resource) isHidden(name string) bool {
	if r.Secret != nil {
		return slices.Contains(r.Secret.Encrypted, name)
	}
	return r.Spec.ConfigSecret.Name != ""
}

// checkVariables reports the entries of spec.variables that Turtles overrides.
func (r *Resource) checkVariables() (findings translate.Findings) {
	for _, name := range slices.Sorted(maps.Keys(r.Spec.Variables)) {
		own := translate.Field("spec.variables", name)
		switch value, field, _ := r.variable(name); {
		case !r.isTurtles:
			const message = "only Turtles has this field; put the variables in the Secret of spec.configSecret"
			return translate.Findings{ignoredField("spec.variables", message)}
		case value == r.Spec.Variables[name] || cmdline.HasPlaceholder(value):
		case field == "":
			findings = append(findings, ignoredField(own,
				"Turtles always sets this variable to true; set the gate in manager.featureGates instead"))
		default:
			findings = append(findings, finding(translate.Warning, translate.CodeOverridden, own, fmt.Sprintf(
				"Turtles sets this to %s from %s, where a missing key is false; set it there", value, field)))
		}
	}
	return findings
}

// Filling says what [Resource.Fill] puts in place of a variable that the input does not set.
type Filling int

const (
	// KeepOthers leaves it as it is.
	KeepOthers Filling = iota
	// DefaultOthers gives it its default, as clusterctl does.
	DefaultOthers
	// HideOthers is like DefaultOthers, but a variable that an unavailable Secret may set becomes $(NAME), which the
	// rules treat as unknown.
	HideOthers
)

// fill replaces the variables in some text. It also returns the field that set one of them, if any did.
func (r *Resource) fill(text string, others Filling) (filled, origin string) {
	filled = cmdline.ReplacePlaceholders(text, func(p cmdline.Placeholder) string {
		value, field, isKnown := r.variable(p.Name)
		switch {
		case value != "" || isKnown && !p.HasDefault:
			origin = cmp.Or(field, origin)
			return value
		case others == KeepOthers:
			return p.Text
		case !p.HasDefault || others == HideOthers && !isKnown && r.isHidden(p.Name):
			return "$(" + p.Name + ")"
		default:
			return p.Default
		}
	})
	return filled, origin
}

// valueOf returns some text of the components as the operator will most likely see it.
func (r *Resource) valueOf(text string) string {
	filled, _ := r.fill(text, DefaultOthers)
	return filled
}

// Fill fills in the variables of a manager's arguments, after [Resource.Apply]. Like the operator, it does not
// substitute variables in the arguments that the resource itself wrote.
func (r *Resource) Fill(req translate.Request, others Filling) translate.Request {
	applied := req.Origins
	req.Origins = translate.Origins{Args: map[string]string{}, Gates: map[string]string{}}
	maps.Copy(req.Origins.Args, applied.Args)
	maps.Copy(req.Origins.Gates, applied.Gates)
	req.Manager.Workload.Containers = slices.Clone(req.Manager.Workload.Containers)
	manager := &req.Manager.Workload.Containers[req.Manager.Container]
	manager.Args = slices.Clone(manager.Args)
	for i, arg := range manager.Args {
		if !cmdline.HasPlaceholder(arg) || applied.Args[arg] != "" {
			continue
		}
		list, isGates := strings.CutPrefix(arg, cmdline.GatesPrefix)
		if !isGates {
			var origin string
			if manager.Args[i], origin = r.fill(arg, others); origin != "" {
				req.Origins.Args[manager.Args[i]] = origin
			}
			continue
		}
		var entries []string
		for _, gate := range cmdline.SplitGates(list) {
			if applied.Gates[gate.Name] != "" {
				entries = append(entries, gate.Entry)
			} else {
				entries = append(entries, r.fillGates(gate.Entry, others, applied.Gates, req.Origins.Gates)...)
			}
		}
		manager.Args[i] = cmdline.GatesPrefix + strings.Join(entries, ",")
	}
	return req
}

// fillGates fills in one entry of a list of gates, which a variable may expand to several entries, and records their
// origins. own holds the gates of manager.featureGates.
func (r *Resource) fillGates(entry string, others Filling, own, origins map[string]string) (entries []string) {
	filled, origin := r.fill(entry, others)
	for _, gate := range cmdline.SplitGates(filled) {
		// The operator's merge drops entries that are not pairs, and respells the rest.
		if isMerged := len(own) > 0 && !strings.Contains(gate.Entry, "$"); isMerged {
			if own[gate.Name] != "" || !strings.Contains(gate.Entry, "=") {
				continue
			}
			gate.Entry = mergedGate(gate.Entry)
		}
		if entries = append(entries, gate.Entry); origin != "" {
			origins[gate.Name] = origin
		}
	}
	return entries
}
