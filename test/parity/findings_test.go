package parity

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

var seeds = flag.Uint64("seeds", 24, "the number of random inputs")

const vsphere = "provider: infrastructure-vsphere, "

func warnOnly(object *unstructured.Unstructured) *unstructured.Unstructured {
	object.SetAnnotations(map[string]string{v1alpha1.ValidationAnnotation: v1alpha1.ValidationWarn})
	return object
}

var placeInDeployment = regexp.MustCompile(`^(\S+ of )?Deployment \S+: `)

// admit checks that the validating webhook reports the same findings on an object as the command, and denies
// exactly the command's errors. It returns those findings.
func (s *scene) admit(object client.Object, subjects ...translate.Subject) translate.Findings {
	s.T.Helper()
	findings := slices.DeleteFunc(s.check(object), func(f translate.Finding) bool {
		return !slices.Contains(subjects, f.Subject)
	})
	rejected := slices.DeleteFunc(slices.Clone(findings), func(f translate.Finding) bool {
		return f.Severity != translate.Error || f.Subject != subjects[0]
	})
	said := s.apply(object)
	s.wantSame("the denial", texts(rejected), said.denied)
	// The webhook places a finding on a Deployment by the flag and the Deployment's name, and not by the field.
	lines := slices.Concat(said.denied, said.warnings)
	for i, line := range lines {
		lines[i] = placeInDeployment.ReplaceAllString(line, "")
	}
	unplaced := slices.Clone(findings)
	for i := range unplaced {
		if unplaced[i].Subject == translate.SubjectDeployment {
			unplaced[i].Field = ""
		}
	}
	s.wantSame("the validating webhook", texts(unplaced), lines)
	return findings
}

// tune takes a Deployment and its tuning through every route, and returns the
// findings on which they all agree. A tuning that is denied goes on in warn-only mode.
func (s *scene) tune(d *appsv1.Deployment, tuning *unstructured.Unstructured) translate.Findings {
	s.T.Helper()
	s.apply(d)
	findings := s.admit(tuning, translate.SubjectTuning, translate.SubjectDeployment)
	if !slices.Contains(s.objects, client.Object(tuning)) {
		findings = s.admit(warnOnly(tuning), translate.SubjectTuning, translate.SubjectDeployment)
	}
	if !slices.Contains(s.objects, client.Object(tuning)) {
		return findings // It breaks a privilege rule.
	}

	var stored v1alpha1.ProviderTuning
	s.Eventually(func() error {
		s.Must(cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(tuning), &stored))
		c := framework.Condition(&stored, v1alpha1.ConditionApplied)
		if stored.Status.Deployment == "" || c.Reason == v1alpha1.ReasonWritePending {
			return fmt.Errorf("the status is %+v", stored.Status)
		}
		return nil
	})
	var inStatus []string
	for _, f := range stored.Status.Findings {
		inStatus = append(inStatus, fmt.Sprintf("%s %s: %s: %s", f.Severity, f.Code, f.Field, f.Message))
	}
	s.wantSame("the tuning's status", labelled(findings), inStatus)
	s.wantSame("the Deployment webhook", texts(findings), s.apply(d).warnings)
	provider, _ := s.status()
	// Only a cluster can show that a tuning is not in force.
	provider.Findings = slices.DeleteFunc(provider.Findings, func(f translate.Finding) bool {
		return f.Code == translate.CodeNotApplied
	})
	s.wantSame("capiflags status", labelled(findings), labelled(provider.Findings))
	s.wantSame("the confidence", []string{string(provider.Confidence)}, []string{stored.Status.Confidence})

	if out, code := s.run(s.objects, "render", "-"); code == 0 {
		rendered, err := framework.Decode(out)
		s.Must(err)
		containers, _, _ := unstructured.NestedSlice(rendered[0].Object, "spec", "template", "spec", "containers")
		args, _, _ := unstructured.NestedStringSlice(containers[0].(map[string]any), "args")
		s.WantArgs(s.Named(d.Name), args)
	}
	return findings
}

func (s *scene) wantCodes(findings translate.Findings, want ...string) {
	s.T.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprint(f.Severity, " ", f.Code))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.T.Errorf("got %q, want %q", labelled(findings), want)
	}
}

func (s *scene) aws(args ...string) *appsv1.Deployment {
	return framework.Deployment(s.Name, "capa-controller-manager", "infrastructure-aws",
		"registry.k8s.io/cluster-api-aws/cluster-api-aws-controller:v2.11.1", args...)
}

// slowAWS has a sync period that AWS refuses while its gate EKS is on.
func (s *scene) slowAWS() translate.Findings {
	s.T.Helper()
	return s.admit(s.object("InfrastructureProvider", "aws", "version: v2.11.1, manager: {syncPeriod: 15m}"),
		translate.SubjectResource)
}

func TestRoutesAgreeWhereTheyOnceDiffered(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*scene){
		"a resource alone breaks a rule": func(s *scene) { s.wantCodes(s.slowAWS(), "error broken-rule") },
		"a tuning keeps the rule": func(s *scene) {
			s.apply(s.object("ProviderTuning", "aws", "provider: infrastructure-aws, featureGates: {EKS: false}"))
			s.wantCodes(s.slowAWS())
		},
		"the Deployment keeps the rule": func(s *scene) {
			s.apply(s.aws("--feature-gates=EKS=false"))
			s.wantCodes(s.slowAWS())
		},
		"a tuning does not reach an unlabelled Deployment": func(s *scene) {
			d := framework.VSphere(s.Name, "v1.7.4")
			d.Labels, d.Spec.Template.Spec.Containers[0].Args = nil, []string{"--max-concurrent-reconciles=5"}
			s.apply(d)
			s.apply(s.object("ProviderTuning", "vsphere", vsphere+"verbosity: 2"))
			provider, code := s.status("--to", "vsphere=v1.16.1")
			if code != 1 || !provider.Upgrade.Findings.Rejected() {
				s.T.Errorf("status exits with %d, and says %q", code, labelled(provider.Upgrade.Findings))
			}
		},
		"warn mode relaxes a bad version": func(s *scene) {
			findings := s.tune(s.VSphere(), warnOnly(s.object("ProviderTuning", "vsphere", vsphere+`version: "1.16"`)))
			if len(findings) == 0 || findings.Rejected() {
				s.T.Errorf("want only warnings, got %q", labelled(findings))
			}
		},
		"warn mode relaxes an unknown gate": func(s *scene) {
			resource := warnOnly(s.object("InfrastructureProvider", "vsphere",
				"version: v1.16.1, manager: {featureGates: {Bogus: true}}"))
			s.wantCodes(s.admit(resource, translate.SubjectResource), "warning unknown-gate")
			if _, code := s.run(s.objects, "expand", "-"); code != 0 {
				s.T.Error("expand rejects it")
			}
		},
		"a gRPC probe is read": func(s *scene) {
			d := s.VSphere()
			c := &d.Spec.Template.Spec.Containers[0]
			c.LivenessProbe, c.ReadinessProbe = nil, &corev1.Probe{
				ProbeHandler: corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: 9440}},
			}
			s.wantCodes(s.tune(d, s.object("ProviderTuning", "vsphere", vsphere+`flags: {health-addr: ":9999"}`)),
				"warning address-mismatch")
		},
		"two names of one provider are rivals": func(s *scene) {
			const spec = ", version: v9.0.0, flags: [{name: leader-elect, type: bool}]"
			s.apply(s.object("ProviderFlagSet", "first", "provider: infrastructure-vultr"+spec))
			second := s.object("ProviderFlagSet", "second", "provider: infrastructure-vultr-vultr"+spec)
			findings := s.check(second)
			s.wantCodes(findings, "warning conflict", "warning conflict")
			s.wantSame("the validating webhook", texts(findings)[1:], s.apply(second).warnings)
		},
		"the version of a paused tuning waits": func(s *scene) {
			findings := s.tune(framework.VSphere(s.Name, "latest"),
				s.object("ProviderTuning", "vsphere", vsphere+"version: v1.16.1, verbosity: 2, paused: true"))
			provider, _ := s.status()
			if provider.Confidence != translate.Unknown {
				s.T.Errorf("the confidence is %s, with %q", provider.Confidence, labelled(findings))
			}
			s.WantText(strings.Join(texts(provider.Findings), "\n"), "waits")
		},
		"a repeated gate is reported once": func(s *scene) {
			d := s.VSphere("--feature-gates=Bogus=true,Bogus=true")
			s.wantCodes(s.tune(d, s.object("ProviderTuning", "vsphere", vsphere+"verbosity: 2")), "error unknown-gate")
		},
	} {
		t.Run(name, func(t *testing.T) { test(newScene(t)) })
	}
}

// draw makes random inputs for one release of the catalog.
type draw struct {
	*rand.Rand

	provider string
	release  v1alpha1.ProviderFlagSetSpec
}

func pick[T any](d draw, choices ...T) T { return choices[d.IntN(len(choices))] }

func newDraw(s *scene, seed uint64) draw {
	d := draw{Rand: rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // It must be repeatable.
	registry := translate.Builtin()
	// The core provider is left out, because its gates would be compared with those of providers in other tests'
	// namespaces.
	d.provider = pick(d, "bootstrap-kubeadm", "control-plane-kubeadm", "infrastructure-vsphere", "infrastructure-aws",
		"infrastructure-azure", "infrastructure-metal3", "addon-helm")
	release, err := registry.Release(d.provider, pick(d, registry.Versions(d.provider)...))
	s.Must(err)
	d.release = release.FlagSet()
	return d
}

// flag returns one of the release's flags or a misspelt one, with a value that may not suit it.
func (d draw) flag() (name, value string) {
	return pick(d, d.release.Flags...).Name + pick(d, "", "", "", "x"), pick(d, "7", "true", "90s", ":9999")
}

func (d draw) gate() string {
	names := []string{"Bogus"}
	for _, gate := range d.release.FeatureGates {
		// The two kubeadm providers must agree on this gate, also with those in other tests' namespaces.
		if gate.Name != "KubeadmBootstrapFormatIgnition" {
			names = append(names, gate.Name)
		}
	}
	return fmt.Sprintf("featureGates: {%s: %t}", pick(d, names...), d.IntN(2) == 0)
}

// some returns up to three of the fields.
func (d draw) some(fields ...string) string {
	d.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return strings.Join(fields[:1+d.IntN(3)], ", ")
}

func TestRoutesAgreeOnRandomTunings(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newScene(t)
			d := newDraw(s, seed)
			name, value := d.flag()
			args := pick(d, nil, []string{"--max-concurrent-reconciles=30"}, []string{"--sync-period=5m"},
				[]string{"--" + name + "=" + value})
			name, value = d.flag()
			spec := "provider: " + d.provider + ", " + d.some(
				"maxConcurrentReconciles: "+pick(d, "50", "200"), "syncPeriod: "+pick(d, "5m", "15m"), "verbosity: 3",
				"kubeAPI: {qps: 100, burst: 200}", "concurrency: {Machine: 30}", d.gate(),
				fmt.Sprintf("flags: {%s: %q}", name, value), "removeFlags: [sync-period]", "paused: true")
			t.Log(d.release.Version, args, spec)
			names := translate.Builtin().Names(d.provider)
			image := "example.com/manager:" + d.release.Version
			deployment := framework.Deployment(s.Name, names.Deployments[0], d.provider, image, args...)
			s.tune(deployment, s.object("ProviderTuning", "random", spec))
		})
	}
}

func TestRoutesAgreeOnRandomResources(t *testing.T) {
	t.Parallel()
	kinds := map[string]string{
		"bootstrap": "BootstrapProvider", "control-plane": "ControlPlaneProvider",
		"infrastructure": "InfrastructureProvider", "addon": "AddonProvider",
	}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newScene(t)
			d := newDraw(s, seed)
			flag, value := d.flag()
			spec := fmt.Sprintf("version: %s, manager: {%s}", d.release.Version,
				d.some("maxConcurrentReconciles: 30", "syncPeriod: 15m", "verbosity: 3", d.gate(),
					fmt.Sprintf("additionalArgs: {--%s: %q}", flag, value)))
			t.Log(d.provider, spec)
			for prefix, kind := range kinds {
				if name, ok := strings.CutPrefix(d.provider, prefix+"-"); ok {
					s.admit(s.object(kind, name, spec), translate.SubjectResource)
				}
			}
		})
	}
}
