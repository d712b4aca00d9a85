package operator

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Argument is a flag that a resource makes the operator set.
type Argument struct {
	// Flag has its dashes, as the operator writes it.
	Flag, Value string
	// Path leads to the field that sets it, and Field is its name in findings.
	Path  []string
	Field string
	// FromMap says that the field is a map's entry. The operator appends those in random order.
	FromMap bool
}

// String returns the argument as it is written on a command line.
func (a Argument) String() string { return a.Flag + "=" + a.Value }

// specReader turns the fields of a resource into arguments.
type specReader struct {
	arguments []Argument
	findings  translate.Findings
}

func (s *specReader) add(at fieldPath, flag, value string) {
	if value != "" {
		s.arguments = append(s.arguments, Argument{Flag: flag, Value: value, Path: at.keys, Field: at.field})
	}
}

// reject reports a bad value. bySchema says that the API server refuses it too.
func (s *specReader) reject(at fieldPath, value yamledit.Scalar, wanted string, bySchema bool) {
	f := finding(translate.Error, translate.CodeInvalidValue, at.field,
		text.Quote(string(value))+" does not belong here; write "+wanted)
	f.Schema = bySchema
	s.findings = append(s.findings, f)
}

func (s *specReader) ignored(at fieldPath, what string) {
	s.findings = append(s.findings, ignoredField(at.field, "the operator silently ignores "+what))
}

// integer returns a number's text, or "" if it is absent or too low.
// leastInSchema says that the CRD has that minimum too.
func (s *specReader) integer(at fieldPath, value yamledit.Scalar, least int64, leastInSchema bool) string {
	if value == "" || cmdline.HasPlaceholder(value) {
		return string(value)
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(string(value), ".0"), 0, 64)
	if err != nil || n < least {
		s.reject(at, value, fmt.Sprintf("a whole number, %d or more", least), err != nil || leastInSchema)
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func (s *specReader) boolean(at fieldPath, value yamledit.Scalar) string {
	if value == "" || cmdline.HasPlaceholder(value) {
		return string(value)
	}
	b, ok := yamledit.Bool(string(value))
	if !ok {
		s.reject(at, value, "true or false", true)
		return ""
	}
	return strconv.FormatBool(b)
}

// seconds returns a duration as the operator passes it: rounded to whole seconds, or "" if that is zero.
func (s *specReader) seconds(at fieldPath, value yamledit.Scalar) string {
	if value == "" || cmdline.HasPlaceholder(value) {
		return string(value)
	}
	d, err := time.ParseDuration(string(value))
	rounded := d.Round(time.Second)
	switch {
	case err != nil || d < 0:
		s.reject(at, value, "a duration above zero with a unit, such as 30s, 10m or 24h", err != nil)
	case rounded > 0:
		if rounded != d {
			s.ignored(at, fmt.Sprintf("parts of a second, and passes %s; write that", rounded))
		}
		return strconv.FormatInt(int64(rounded/time.Second), 10) + "s"
	case d > 0 || at.keys[len(at.keys)-1] == "syncPeriod":
		s.ignored(at, "a duration below half a second; write 1s or more, or remove the field")
	}
	return ""
}

// readManager follows the order in which the operator sets flags. The gates
// and additionalArgs come after these.
func (s *specReader) readManager(m *Manager, at fieldPath) {
	for _, kind := range slices.Sorted(maps.Keys(m.Controller.GroupKindConcurrency)) {
		entry := at.child("controller", "groupKindConcurrency").entry(kind)
		if count := s.integer(entry, m.Controller.GroupKindConcurrency[kind], 1, false); count != "" {
			s.readEntry(entry, "--"+strings.ToLower(kind)+"-concurrency", count)
		}
	}
	workers := at.child("maxConcurrentReconciles")
	s.add(workers, "--max-concurrent-reconciles", s.integer(workers, m.MaxConcurrentReconciles, 1, true))
	s.add(at.child("cacheNamespace"), "--namespace", m.CacheNamespace)
	s.add(at.child("health", "healthProbeBindAddress"), "--health-addr", m.Health.HealthProbeBindAddress)
	s.add(at.child("metrics", "bindAddress"), "--metrics-bind-addr", m.Metrics.BindAddress)
	s.add(at.child("metrics", "diagnosticsAddress"), "--diagnostics-address", m.Metrics.DiagnosticsAddress)
	s.add(at.child("webhook", "host"), "--webhook-host", m.Webhook.Host)
	s.add(at.child("webhook", "certDir"), "--webhook-cert-dir", m.Webhook.CertDir)
	s.add(at.child("profilerAddress"), "--profiler-address", m.ProfilerAddress)
	if m.LeaderElection != nil {
		s.readLeaderElection(m.LeaderElection, at.child("leaderElection"))
	}
	insecure := at.child("metrics", "insecureDiagnostics")
	if value := s.boolean(insecure, m.Metrics.InsecureDiagnostics); value != "false" {
		s.add(insecure, "--insecure-diagnostics", value)
	}
	port, period := at.child("webhook", "port"), at.child("syncPeriod")
	s.add(port, "--webhook-port", s.integer(port, m.Webhook.Port, -1, false))
	s.add(period, "--sync-period", s.seconds(period, m.SyncPeriod))
	s.readVerbosity(m.Verbosity, at.child("verbosity"))
	s.checkProbePath(m.Health.LivenessEndpointName, at.child("health", "livenessEndpointName"))
	s.checkProbePath(m.Health.ReadinessEndpointName, at.child("health", "readinessEndpointName"))

	const never = "this field, for which it has no flag; remove it"
	if m.GracefulShutDown != "" {
		s.ignored(at.child("gracefulShutDown"), never)
	}
	if m.Controller.CacheSyncTimeout != "" {
		s.ignored(at.child("controller", "cacheSyncTimeout"), never)
	}
	if m.Controller.RecoverPanic != "" {
		s.ignored(at.child("controller", "recoverPanic"), never)
	}
}

// checkProbePath warns of a path that controller-runtime does not serve.
func (s *specReader) checkProbePath(path string, at fieldPath) {
	endpoint, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	if path != "" && endpoint != "healthz" && endpoint != "readyz" && !cmdline.HasPlaceholder(path) {
		s.findings = append(s.findings, finding(translate.Warning, translate.CodeAddressMismatch, at.field,
			"moves the probe, but the provider still serves /healthz and /readyz, so it fails; remove the field"))
	}
}

// readGates reads each gate as an argument whose Flag is the gate's name.
func (s *specReader) readGates(gates map[string]yamledit.Scalar, at fieldPath) {
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		if entry := at.entry(name); strings.ContainsAny(name, ",= ") {
			s.reject(entry, yamledit.Scalar(name), "one gate's name as the key", false)
		} else {
			s.add(entry, name, s.boolean(entry, gates[name]))
		}
	}
}

func (s *specReader) readVerbosity(value yamledit.Scalar, at fieldPath) {
	level := s.integer(at, value, 0, true)
	if level != "1" {
		s.add(at, "--v", level)
		return
	}
	// The CRD defaults verbosity to 1, so the user may not have written it. Do not warn.
	ignored := finding(translate.Note, translate.CodeIgnoredField, at.field,
		`the operator ignores 1, its default; to get that level, set "--v" in deployment.containers[].args`)
	ignored.CRDDefault = true
	s.findings = append(s.findings, ignored)
}

func (s *specReader) readLeaderElection(le *LeaderElection, at fieldPath) {
	elect := s.boolean(at.child("leaderElect"), le.LeaderElect)
	s.add(at.child("leaderElect"), "--leader-elect", elect)
	if elect == "" || elect == "false" {
		return
	}
	if le.ResourceName != "" && le.ResourceNamespace != "" {
		s.add(at.child("resourceName"), "--leader-election-id", le.ResourceNamespace+"/"+le.ResourceName)
	} else if le.ResourceName != "" {
		s.ignored(at.child("resourceName"),
			`resourceName without resourceNamespace; set the flag in deployment.containers[].args`)
	}
	if le.ResourceLock != "" && le.ResourceLock != "leases" {
		s.ignored(at.child("resourceLock"), `this field; write "leases", which is what providers use`)
	}
	lease, renew, retry := at.child("leaseDuration"), at.child("renewDeadline"), at.child("retryPeriod")
	s.add(lease, "--leader-elect-lease-duration", s.seconds(lease, le.LeaseDuration))
	s.add(renew, "--leader-elect-renew-deadline", s.seconds(renew, le.RenewDeadline))
	s.add(retry, "--leader-elect-retry-period", s.seconds(retry, le.RetryPeriod))
}

func (s *specReader) readMap(args map[string]string, at fieldPath) {
	for _, key := range slices.Sorted(maps.Keys(args)) {
		s.readEntry(at.entry(key), key, args[key])
		if cmdline.HasPlaceholder(args[key]) {
			s.findings = append(s.findings, unfilledVariable(at.entry(key).field))
		}
	}
}

// unfilledVariable warns of a ${VAR} in a resource's own text. This is not an error, because Flux or envsubst may
// substitute the variable before the file is applied.
func unfilledVariable(field string) translate.Finding {
	return finding(translate.Warning, translate.CodeCaution, field,
		"the operator fills in no ${VAR} here, so the provider gets it as text; "+
			"write the value, or substitute it first")
}

// readEntry reads a key that the operator passes on verbatim, as key=value.
func (s *specReader) readEntry(at fieldPath, key, value string) {
	words := strings.Fields(strings.ReplaceAll(strings.TrimLeft(key, "- \t"), "=", " "))
	var problem string
	switch {
	case cmdline.HasPlaceholder(key):
	case len(words) == 0:
		problem = "is no flag; remove it"
	case !strings.HasPrefix(key, "-"):
		problem = "the operator adds no dashes, so this is a bare word and not a flag; write " +
			text.Quote("--"+words[0])
	case key != "--"+words[0] && key != "-"+words[0]:
		problem = "the operator passes a key as it is, and no flag is spelled like this; write " +
			text.Quote("--"+words[0])
	}
	if problem != "" {
		s.findings = append(s.findings, finding(translate.Error, translate.CodeInvalidName, at.field, problem))
		return
	}
	s.arguments = append(s.arguments, Argument{Flag: key, Value: value, Path: at.keys, Field: at.field, FromMap: true})
}
