package operator

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Ask is one flag that a resource makes the operator set.
type Ask struct {
	// Flag has its dashes, as the operator writes it.
	Flag, Value string
	// Path leads to the field that asks, and Field is its name in findings.
	Path  []string
	Field string
	// Fresh says that the operator refuses if the flag is already there.
	Fresh bool
	// Unordered says that the field is a map's entry, which the operator
	// appends in random order.
	Unordered bool
}

// Argument returns the ask as it stands on a command line.
func (a Ask) Argument() string { return a.Flag + "=" + a.Value }

// place is a field, both as a path and as findings name it.
type place struct {
	path  []string
	field string
}

func (p place) child(names ...string) place {
	return place{slices.Concat(p.path, names), p.field + "." + strings.Join(names, ".")}
}

func (p place) entry(key string) place {
	return place{slices.Concat(p.path, []string{key}), providerflags.Field(p.field, key)}
}

// asker turns the fields of a resource into asks.
type asker struct {
	asks     []Ask
	gates    map[string]Ask
	findings providerflags.Findings
}

func (a *asker) ask(at place, flag, value string) {
	if value != "" {
		a.asks = append(a.asks, Ask{Flag: flag, Value: value, Path: at.path, Field: at.field})
	}
}

func (a *asker) reject(at place, value yamledit.Scalar, wanted string) {
	a.findings = append(a.findings, finding(providerflags.Error, providerflags.CodeInvalidValue, at.field,
		fmt.Sprintf("%.100q does not belong here; write %s", value, wanted)))
}

func (a *asker) ignored(at place, why string) {
	a.findings = append(a.findings, finding(providerflags.Warning, providerflags.CodeIgnoredField, at.field, "the operator silently ignores "+why))
}

// integer returns a number's text, or "" if it is absent or too low.
func (a *asker) integer(at place, value yamledit.Scalar, least int64) string {
	if value == "" || isVariable(value) {
		return string(value)
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(string(value), ".0"), 0, 64)
	if err != nil || n < least {
		a.reject(at, value, fmt.Sprintf("a whole number, %d or more", least))
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func (a *asker) boolean(at place, value yamledit.Scalar) string {
	if value == "" || isVariable(value) {
		return string(value)
	}
	b, ok := yamledit.Bool(string(value))
	if !ok {
		a.reject(at, value, "true or false")
		return ""
	}
	return strconv.FormatBool(b)
}

// seconds returns a duration as the operator passes it on: in whole seconds,
// and not at all when that makes zero.
func (a *asker) seconds(at place, value yamledit.Scalar) string {
	if value == "" || isVariable(value) {
		return string(value)
	}
	d, err := time.ParseDuration(string(value))
	rounded := d.Round(time.Second)
	switch {
	case err != nil || d < 0:
		a.reject(at, value, "a duration above zero with a unit, such as 30s, 10m or 24h")
	case rounded > 0:
		if rounded != d {
			a.ignored(at, fmt.Sprintf("parts of a second, and passes %s; write that", rounded))
		}
		return strconv.FormatInt(int64(rounded/time.Second), 10) + "s"
	case d > 0 || at.path[len(at.path)-1] == "syncPeriod":
		a.ignored(at, "a duration below half a second; write 1s or more, or remove the field")
	}
	return ""
}

// readManager follows the order in which the operator sets flags.
func (a *asker) readManager(m *Manager, at place) {
	for _, kind := range slices.Sorted(maps.Keys(m.Controller.GroupKindConcurrency)) {
		entry := at.child("controller", "groupKindConcurrency").entry(kind)
		if count := a.integer(entry, m.Controller.GroupKindConcurrency[kind], 1); count != "" {
			a.readEntry(entry, "--"+strings.ToLower(kind)+"-concurrency", count, false)
		}
	}
	workers := at.child("maxConcurrentReconciles")
	a.ask(workers, "--max-concurrent-reconciles", a.integer(workers, m.MaxConcurrentReconciles, 1))
	a.ask(at.child("cacheNamespace"), "--namespace", m.CacheNamespace)
	a.ask(at.child("health", "healthProbeBindAddress"), "--health-addr", m.Health.HealthProbeBindAddress)
	a.ask(at.child("metrics", "bindAddress"), "--metrics-bind-addr", m.Metrics.BindAddress)
	a.ask(at.child("metrics", "diagnosticsAddress"), "--diagnostics-address", m.Metrics.DiagnosticsAddress)
	a.ask(at.child("webhook", "host"), "--webhook-host", m.Webhook.Host)
	a.ask(at.child("webhook", "certDir"), "--webhook-cert-dir", m.Webhook.CertDir)
	a.ask(at.child("profilerAddress"), "--profiler-address", m.ProfilerAddress)
	if m.LeaderElection != nil {
		a.readLeaderElection(m.LeaderElection, at.child("leaderElection"))
	}
	insecure, port, period := at.child("metrics", "insecureDiagnostics"), at.child("webhook", "port"), at.child("syncPeriod")
	if value := a.boolean(insecure, m.Metrics.InsecureDiagnostics); value != "false" {
		a.ask(insecure, "--insecure-diagnostics", value)
	}
	a.ask(port, "--webhook-port", a.integer(port, m.Webhook.Port, -1))
	a.ask(period, "--sync-period", a.seconds(period, m.SyncPeriod))
	a.readVerbosity(m.Verbosity, at.child("verbosity"))

	a.gates = map[string]Ask{}
	for _, name := range slices.Sorted(maps.Keys(m.FeatureGates)) {
		entry := at.child("featureGates").entry(name)
		if strings.ContainsAny(name, ",= ") {
			a.reject(entry, yamledit.Scalar(name), "one gate's name as the key")
		} else if value := a.boolean(entry, m.FeatureGates[name]); value != "" {
			a.gates[name] = Ask{Flag: name, Value: value, Path: entry.path, Field: entry.field}
		}
	}
	a.readMap(m.AdditionalArgs, at.child("additionalArgs"), true)

	const never = "this field, for which it has no flag; remove it"
	if m.GracefulShutDown != "" {
		a.ignored(at.child("gracefulShutDown"), never)
	}
	if m.Controller.CacheSyncTimeout != "" {
		a.ignored(at.child("controller", "cacheSyncTimeout"), never)
	}
	if m.Controller.RecoverPanic != "" {
		a.ignored(at.child("controller", "recoverPanic"), never)
	}
}

func (a *asker) readVerbosity(value yamledit.Scalar, at place) {
	level := a.integer(at, value, 0)
	if level != "1" {
		a.ask(at, "--v", level)
		return
	}
	// An API server fills 1 in, so this is no sign of a wish and only a note.
	a.findings = append(a.findings, finding(providerflags.Note, providerflags.CodeIgnoredField, at.field,
		`the operator ignores 1, its default, and the provider keeps its own level; to get 1, set "--v" in deployment.containers[].args`))
}

func (a *asker) readLeaderElection(le *LeaderElection, at place) {
	elect := a.boolean(at.child("leaderElect"), le.LeaderElect)
	a.ask(at.child("leaderElect"), "--leader-elect", elect)
	if le.LeaderElect == "" && *le != (LeaderElection{}) {
		a.ignored(at, "leaderElection without leaderElect; set that too")
	}
	if elect == "" || elect == "false" {
		return
	}
	if le.ResourceName != "" && le.ResourceNamespace != "" {
		a.ask(at.child("resourceName"), "--leader-election-id", le.ResourceNamespace+"/"+le.ResourceName)
	} else if le.ResourceName != "" {
		a.ignored(at.child("resourceName"), `resourceName without resourceNamespace; set the provider's own flag in deployment.containers[].args`)
	}
	if le.ResourceLock != "" && le.ResourceLock != "leases" {
		a.ignored(at.child("resourceLock"), `this field; write "leases", which is what providers use`)
	}
	lease, renew, retry := at.child("leaseDuration"), at.child("renewDeadline"), at.child("retryPeriod")
	a.ask(lease, "--leader-elect-lease-duration", a.seconds(lease, le.LeaseDuration))
	a.ask(renew, "--leader-elect-renew-deadline", a.seconds(renew, le.RenewDeadline))
	a.ask(retry, "--leader-elect-retry-period", a.seconds(retry, le.RetryPeriod))
}

func (a *asker) readMap(args map[string]string, at place, fresh bool) {
	for _, key := range slices.Sorted(maps.Keys(args)) {
		a.readEntry(at.entry(key), key, args[key], fresh)
	}
}

// readEntry takes a key that the operator passes on verbatim, as key=value.
func (a *asker) readEntry(at place, key, value string, fresh bool) {
	words := strings.Fields(strings.ReplaceAll(strings.TrimLeft(key, "- \t"), "=", " "))
	var problem string
	switch {
	case isVariable(key):
	case len(words) == 0:
		problem = "is no flag; remove it"
	case !strings.HasPrefix(key, "-"):
		problem = fmt.Sprintf("the operator passes a key as it is, so without dashes this is a bare word and not a flag; write %.100q", "--"+words[0])
	case key != "--"+words[0] && key != "-"+words[0]:
		problem = fmt.Sprintf("the operator passes a key as it is, and no flag is spelt like this; write %.100q", "--"+words[0])
	}
	if problem != "" {
		a.findings = append(a.findings, finding(providerflags.Error, providerflags.CodeInvalidName, at.field, problem))
		return
	}
	a.asks = append(a.asks, Ask{Flag: key, Value: value, Path: at.path, Field: at.field, Fresh: fresh, Unordered: true})
}
