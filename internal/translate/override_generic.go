package translate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// These flags have a special meaning in translation.
const (
	genericWorkersFlag = "max-concurrent-reconciles"
	insecureFlag       = "insecure-diagnostics"
	secureFlag         = "metrics-secure"
)

// genericRoles holds the generic flags: those that the operator derives from spec.manager for every provider, and
// that a release may have under other names.
var genericRoles = map[string]v1alpha1.Role{
	genericWorkersFlag:            v1alpha1.RoleReconciler,
	"sync-period":                 v1alpha1.RoleSyncPeriod,
	"v":                           v1alpha1.RoleVerbosity,
	"health-addr":                 v1alpha1.RoleHealthAddress,
	"metrics-bind-addr":           v1alpha1.RoleMetricsAddress,
	"diagnostics-address":         v1alpha1.RoleDiagnosticsAddress,
	"profiler-address":            v1alpha1.RoleProfilerAddress,
	"leader-elect":                v1alpha1.RoleLeaderElection,
	"leader-elect-lease-duration": v1alpha1.RoleLeaseDuration,
	"leader-elect-renew-deadline": v1alpha1.RoleRenewDeadline,
	"leader-elect-retry-period":   v1alpha1.RoleRetryPeriod,
}

func isGenericSwitch(name string) bool { return name == "leader-elect" || name == insecureFlag }

// safeToDrop reports whether a provider is still safe to run without the setting.
func safeToDrop(role v1alpha1.Role) bool {
	return role == v1alpha1.RoleReconciler || role == v1alpha1.RoleSyncPeriod || role == v1alpha1.RoleVerbosity
}

// isGeneric reports whether the operator writes a flag that the release lacks. If the release is only assumed, a
// plain --x-concurrency may be a new flag of the provider instead.
func (p *program) isGeneric(name string) bool {
	if genericRoles[name] != "" || name == insecureFlag {
		return true
	}
	return strings.HasSuffix(name, concurrencySuffix) && ValidName(name) &&
		(p.confidence == Verified || strings.Contains(name, ".") || p.release.workersFor(stem(name)) != nil)
}

// mayHaveGained reports whether the real release may have a flag that the assumed release lacks. A release is
// unlikely to add a generic flag when it already has an equivalent.
func (p *program) mayHaveGained(name string) bool {
	role := genericRoles[name]
	lacksEquivalent := role != "" && role != v1alpha1.RoleMetricsAddress && len(p.release.withRole(role)) == 0
	return p.confidence != Verified && (!p.isGeneric(name) || lacksEquivalent)
}

// genericFlag is an installer's argument that the release lacks, and that may have an equivalent.
type genericFlag struct {
	*cmdline.Argument

	at origin
}

// mapGenericFlags replaces the generic flags in the installer's arguments with the release's own flags.
func mapGenericFlags(c *config, t tuning, out *report) {
	if c.release.parser == v1alpha1.ParserNone {
		return
	}
	var workers []namedValue
	var insecure *genericFlag
	for _, a := range c.line.Arguments {
		if a.Flag != nil || !c.isGeneric(a.Name) || c.line.Last(a.Name) != a {
			continue
		}
		g := genericFlag{a, c.originOf(a)}
		g.at.generic = a.Name
		switch role := genericRoles[a.Name]; {
		case hasName(t.removals, a.Name), hasName(t.flags, a.Name) && c.mayHaveGained(a.Name):
			// The tuning sets or removes the flag by name.
		case a.Name == insecureFlag:
			insecure = &g
		case role != "":
			g.mapByRole(c, role, out)
		default:
			if f := g.mapByKind(c, out); f != nil {
				workers = append(workers, namedValue{g.at, f.Name, a.Value})
			}
		}
	}
	setWorkers(c, workers, out)
	if insecure != nil {
		insecure.dropIfRedundant(c, out)
	}
}

func (g genericFlag) mapByRole(c *config, role v1alpha1.Role, out *report) {
	targets := c.equivalents(role)
	if len(targets) == 0 {
		g.dropOrReject(c, role, hint{message: dashed(g.Name) + ": " + c.noEquivalent(role)}, out)
		return
	}
	for _, f := range targets {
		value, converted := f.convert(g.Value)
		if !converted && c.variables().In(g.Value) {
			why := fmt.Sprintf("a variable in %s cannot be converted for --%s; give a number", dashed(g.Name), f.Name)
			g.dropOrReject(c, role, hint{message: why}, out)
			return
		}
		if !g.fits(c, f, value, out) {
			return
		}
	}
	g.replace(c, targets, out)
	for _, f := range targets {
		if value, _ := f.convert(g.Value); !g.losesTo(c, f, value, out) {
			c.setFlag(f.Name, value, g.at)
		}
	}
	addsAuthentication := role == v1alpha1.RoleMetricsAddress && targets[0].Role == v1alpha1.RoleDiagnosticsAddress
	if addsAuthentication && !c.isOn(insecureFlag) {
		out.add(Warning, CodeCaution, g.at, fmt.Sprintf(
			"becomes --%s, which needs HTTPS and a token; give scrapers one, or set --%s",
			targets[0].Name, insecureFlag))
	}
}

// equivalents returns the flags that do a generic flag's job. It never replaces an authenticated endpoint with an
// unauthenticated one.
func (c *config) equivalents(role v1alpha1.Role) []*flag {
	if role != v1alpha1.RoleMetricsAddress && role != v1alpha1.RoleDiagnosticsAddress {
		return c.release.withRole(role)
	}
	authenticated := c.release.withRole(v1alpha1.RoleDiagnosticsAddress)
	open := c.release.withRole(v1alpha1.RoleMetricsAddress)
	switch {
	case len(authenticated) > 0:
		return authenticated
	case role == v1alpha1.RoleMetricsAddress || c.line.Last(insecureFlag) != nil && c.isOn(insecureFlag):
		return open
	case c.release.flags[secureFlag] != nil && c.isOn(secureFlag):
		// A flag set must not be able to open a protected endpoint by claiming --metrics-secure.
		return slices.DeleteFunc(open, func(f *flag) bool { return c.protection(f.Name) != "" })
	default:
		return nil
	}
}

// mapByKind returns the flag that receives the value of a --KIND-concurrency flag, or nil.
func (g genericFlag) mapByKind(c *config, out *report) *flag {
	f := c.release.workersFor(stem(g.Name))
	if f == nil || f.Ineffective {
		g.dropOrReject(c, v1alpha1.RoleReconciler, c.unknownFlag(g.Name), out)
		return nil
	}
	if !g.fits(c, f, g.Value, out) {
		return nil
	}
	g.replace(c, []*flag{f}, out)
	if g.losesTo(c, f, g.Value, out) {
		return nil
	}
	return f
}

// dropIfRedundant removes an --insecure-diagnostics whose value matches what the release already does.
func (g genericFlag) dropIfRedundant(c *config, out *report) {
	on, known := c.parseBool(g.Value)
	alreadyOpen := len(c.release.withRole(v1alpha1.RoleMetricsAddress)) > 0 && !c.isOn(secureFlag)
	if known && (!on || alreadyOpen) {
		why := fmt.Sprintf("%s lacks %s, and this value would change nothing; remove it", c.release, dashed(g.Name))
		g.drop(c, hint{message: why}, out)
	}
}

// fits reports whether the converted value is valid for the equivalent flag. If it is not, the generic flag is
// dropped where that is safe, and rejected otherwise.
func (g genericFlag) fits(c *config, f *flag, value string, out *report) bool {
	expected := c.validateValue(f, value)
	if g.Form == cmdline.Bare && !isGenericSwitch(g.Name) {
		expected = "a value"
	} else if value == "" && g.Value != "" {
		expected = "a whole number"
	}
	switch {
	case expected == "":
		return true
	case g.at.subject == SubjectDeployment && safeToDrop(f.Role):
		g.drop(c, hint{message: "the value of " + dashed(g.Name) + " is unusable; give it " + expected}, out)
	default:
		g.reject(c, Error, CodeInvalidValue, hint{message: badValue(g.Name, g.Value, expected, g.at.subject)}, out)
	}
	return false
}

// losesTo reports whether the user also set the release's own flag, which takes precedence over the generic flag.
func (g genericFlag) losesTo(c *config, f *flag, value string, out *report) bool {
	specific := c.line.Last(f.Name)
	if specific == nil || c.isShipped(specific) && c.subjectOf(specific) == SubjectDeployment {
		return false
	}
	severity := Warning
	if g.Name == genericWorkersFlag {
		severity = Note // A separate count for one controller is most likely intended.
	}
	switch {
	case f.same(specific.Value, value):
	case c.isShipped(specific):
		out.add(Warning, CodeCaution, c.originOf(specific), fmt.Sprintf(
			"equals the shipped value, so in the cluster %s would override it; set it in a ProviderTuning",
			dashed(g.Name)))
	default:
		out.addGrouped(severity, CodeOverridden, g.at,
			dashed(g.Name)+" loses to ", "--"+f.Name, ", given too; remove one if that is not meant")
	}
	return true
}

func (g genericFlag) replace(c *config, equivalents []*flag, out *report) {
	cause := fmt.Sprintf("%s has no %s, so it becomes ", c.release, dashed(g.Name))
	out.addHint(Note, CodeTranslated, g.at, listing(cause, flagNames(equivalents), ""))
	c.line.RemoveAll(g.Name)
}

// dropOrReject handles a generic flag that has no equivalent. The hint must name the flag.
func (g genericFlag) dropOrReject(c *config, role v1alpha1.Role, why hint, out *report) {
	if safeToDrop(role) && (g.at.subject == SubjectDeployment || c.confidence != Verified) {
		g.drop(c, why, out)
	} else {
		g.reject(c, c.unknownNameSeverity(), CodeNoEquivalent, why, out)
	}
}

func (g genericFlag) drop(c *config, why hint, out *report) {
	why.message = "is dropped: " + why.message
	out.addHint(Warning, CodeDroppedFlag, g.at, why)
	c.line.RemoveAll(g.Name)
}

// reject reports the flag and leaves it in the arguments.
func (g genericFlag) reject(c *config, severity Severity, code Code, why hint, out *report) {
	out.addHint(severity, code, g.at, why)
	c.rejected = append(c.rejected, g.Name)
}
