package parity

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/translate"
)

// In warn-only mode the command rejects only what the CRD refuses, so the two must agree.
func TestOfflineRulesAreThoseOfTheCRDs(t *testing.T) {
	t.Parallel()
	many := func(format string, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ", ")
	}
	long := func(n int) string { return strings.Repeat("a", n) }
	shared := []string{
		"maxConcurrentReconciles: 0", "maxConcurrentReconciles: 1", "maxConcurrentReconciles: 1.5",
		`maxConcurrentReconciles: "5"`, "maxConcurrentReconciles: 2147483648",
		"verbosity: -1", "verbosity: 0", "kubeAPI: {qps: 0}", "kubeAPI: {qps: 0.5}", "kubeAPI: {burst: 0}",
		"kubeAPI: {rate: 1}",
		"syncPeriod: .5h", "syncPeriod: +5m", "syncPeriod: 0.5h", "syncPeriod: 1h30m", "syncPeriod: 0s",
		"syncPeriod: -5m", "syncPeriod: 1d", "syncPeriod: 300", "syncPeriod: 5.m",
		"leaderElection: {leaseDuration: .5h}", "leaderElection: {leaseDuration: 1h}",
		"leaderElection: {retryPeriod: 0s}",
		`featureGates: {NodeAntiAffinity: "true"}`, "featureGates: {" + many("G%d: true", 257) + "}", "workers: 5",
		"syncPeriod: null", "featureGates: null", "kubeAPI: {qps: null}", "kubeAPI: {}",
	}
	specs := map[string][]string{
		"ProviderTuning": {
			"", "provider: Vsphere", "provider: " + long(64), vsphere + "version: " + long(129),
			vsphere + "paused: maybe",
			vsphere + "concurrency: {VSphereVM: 0}", vsphere + "concurrency: {VSphereVM: many}",
			vsphere + "concurrency: {" + many("K%d: 1", 257) + "}",
			vsphere + "flags: {" + many("f%d: 1", 257) + "}", vsphere + "removeFlags: [" + many("f%d", 257) + "]",
			vsphere + "removeFlags: [" + long(254) + "]",
			vsphere + "target: {deployment: " + long(254) + "}", vsphere + "target: {container: " + long(64) + "}",
		},
		"ProviderFlagSet": {
			"version: v1.0.0", "provider: acme, version: v1.0.0, flags: [{name: a, type: int}]",
			"provider: Acme, version: v1.0.0",
			"provider: acme, version: v1.0.0, parser: cobra",
			"provider: acme, version: v1.0.0, flags: [{name: a, type: number}]",
			"provider: acme, version: v1.0.0, flags: [{name: a, type: int, role: Boss}]",
			"provider: acme, version: v1.0.0, flags: [{type: int}]",
			"provider: acme, version: v1.0.0, flags: [{name: a, type: int}, {name: a, type: int}]",
			"provider: acme, version: v1.0.0, featureGates: [{name: A, stage: Gamma}]",
			"provider: acme, version: v1.0.0, parser: '', rebuilds: '', " +
				"flags: [{name: a, type: '', role: '', shorthand: '', default: null}]",
			"provider: acme, version: v1.0.0, flags: null, featureGates: [{name: A, stage: ''}]",
			"provider: acme, version: ''",
		},
		"DefaultTuning": {"", "providers: {include: null}"},
	}
	for _, spec := range shared {
		specs["ProviderTuning"] = append(specs["ProviderTuning"], vsphere+spec)
		specs["DefaultTuning"] = append(specs["DefaultTuning"], spec)
	}
	harmless := map[string]string{
		"ProviderTuning":  vsphere + "kubeAPI: {qps: 50}",
		"ProviderFlagSet": "provider: acme, version: v1.0.0, partial: true",
		"DefaultTuning":   "providers: {include: [none]}, kubeAPI: {qps: 50}",
	}
	for kind, list := range specs {
		t.Run(kind, func(t *testing.T) {
			s := newScene(t)
			stored := s.object(kind, "stored", harmless[kind])
			if err := cluster.Apply(t.Context(), stored, flux); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = cluster.Client.Delete(t.Context(), stored) }()
			for _, spec := range list {
				object := warnOnly(s.object(kind, "sample", spec))
				findings := s.check(object)
				// The command can read a number or a boolean in quotes, so it only warns of one.
				quoted := strings.Contains(spec, `"`) && slices.ContainsFunc(findings, func(f translate.Finding) bool {
					return f.Code == translate.CodeInvalidField
				})
				err := cluster.Client.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict"))
				if refused := err != nil; apierrors.IsForbidden(err) || refused != (findings.Rejected() || quoted) {
					t.Errorf("%.100s:\nthe API server says %.200v\nthe command says %.200q", spec, err,
						labelled(findings))
				}
				// With force, Flux would delete the stored object on Invalid.
				byFlux := cluster.Apply(t.Context(), warnOnly(s.object(kind, "stored", spec)), flux, client.DryRunAll)
				if apierrors.IsInvalid(byFlux) || (byFlux != nil) != (err != nil) {
					t.Errorf("%.100s:\nthe API server says %.200v\nbut to Flux's update %.200v", spec, err, byFlux)
				}
			}
		})
	}
}
