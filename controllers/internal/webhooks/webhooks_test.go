package webhooks

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/translate"
)

// admissionRequest returns a field manager's request. The objects are YAML, and old is empty for a create.
func admissionRequest(t *testing.T, manager, next, old string) admission.Request {
	t.Helper()
	toJSON := func(text string) []byte {
		raw, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return raw
	}
	req := admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Namespace: "capv-system"}}
	req.Object.Raw, req.Options.Raw = toJSON(next), fmt.Appendf(nil, `{"fieldManager":%q}`, manager)
	if old != "" {
		req.OldObject.Raw = toJSON(old)
	}
	return req
}

func resourceRequest(t *testing.T, manager, next, old string) request {
	t.Helper()
	req := request{Request: admissionRequest(t, manager, next, old)}
	var err error
	if req.next, req.old, err = decodeObjects[resource](req.Request); err != nil {
		t.Fatal(err)
	}
	return req
}

func appliedBy(manager string) string {
	return "metadata: {managedFields: [{manager: " + manager + ", operation: Apply}]}"
}

func TestDeploymentWebhookNeverDenies(t *testing.T) {
	for name, handle := range map[string]handler{
		"an object that does not decode": (&deploymentWebhook{}).handle,
		"a panic": func(context.Context, admission.Request) (admission.Response, error) {
			panic("boom")
		},
	} {
		response := failOpen(handle)(t.Context(), admissionRequest(t, "", "spec: 7", ""))
		if !response.Allowed || len(response.Patches) > 0 || len(response.Warnings) != 1 {
			t.Errorf("%s: got %+v", name, response)
		}
	}
}

func TestWriterIsToldFromTheRequest(t *testing.T) {
	const (
		turtles   = "system:serviceaccount:cattle-turtles-system:rancher-turtles-manager"
		v1, v2    = "spec: {version: v1.0.0}", "spec: {version: v2.0.0}"
		automatic = "spec: {enableAutomaticUpdate: true, version: "
	)
	for name, test := range map[string]struct {
		manager, user, next, old string
		want                     planner.Writer
	}{
		"kubectl's server-side apply": {manager: "kubectl", next: appliedBy("kubectl"), want: planner.Person},
		"Helm's server-side apply":    {manager: "helm", next: appliedBy("helm"), want: planner.Person},
		"another client's apply":      {manager: "flux", next: appliedBy("flux"), want: planner.GitOps},
		"an apply with no new entry": {
			manager: "flux", next: "spec: {a: 1}", old: appliedBy("flux"), want: planner.GitOps,
		},
		"a patch of Flux's object":    {manager: "script", next: appliedBy("flux"), want: planner.Person},
		"Argo CD's client-side apply": {manager: "argocd-controller", next: v1, want: planner.GitOps},
		"Flux's Helm controller":      {manager: "helm-controller", next: v1, want: planner.GitOps},
		"Turtles":                     {user: turtles, next: v1, want: planner.Installer},
		"a version that is filled in": {next: v1, old: "spec: {}", want: planner.Installer},
		"an automatic update":         {next: automatic + "v2}", old: automatic + "v1}", want: planner.Installer},
		"a manual upgrade":            {next: v2, old: v1, want: planner.Person},
		"a version and another field": {
			next: "spec: {version: v1, manager: {}}", old: "spec: {}", want: planner.Person,
		},
	} {
		req := resourceRequest(t, test.manager, test.next, test.old)
		req.UserInfo.Username = test.user
		if got := req.writer(translate.SubjectResource); got != test.want {
			t.Errorf("%s: got the writer %d, want %d", name, got, test.want)
		}
		if req.writer(translate.SubjectTuning) == planner.Installer {
			t.Errorf("%s: counts as an installer's write to a tuning", name)
		}
	}
}

func TestUpgraderIsToldFromTheDeployment(t *testing.T) {
	const (
		label  = "labels: {kustomize.toolkit.fluxcd.io/name: "
		byFlux = "managedFields: [{manager: flux, operation: Apply}], "
		owned  = "ownerReferences: [{apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: CoreProvider, name: core}]"
	)
	req := resourceRequest(t, "flux", "metadata: {"+byFlux+label+"apps}}", "")
	for metadata, want := range map[string]planner.Upgrader{
		byFlux + label + "apps}":                      planner.SameSync,
		byFlux + label + "infra}":                     planner.OtherResource,
		"managedFields: [{manager: helm-controller}]": planner.OtherResource,
		owned:                                    planner.OtherResource,
		"managedFields: [{manager: clusterctl}]": planner.Manual,
	} {
		var d appsv1.Deployment
		if err := yaml.Unmarshal([]byte("metadata: {"+metadata+"}"), &d); err != nil {
			t.Fatal(err)
		}
		if got := req.upgraderOf(&d); got != want {
			t.Errorf("%s: got the upgrader %d, want %d", metadata, got, want)
		}
	}
}

func TestOnlyANewSpecIsValidated(t *testing.T) {
	const stored = "spec: {verbosity: 1}"
	for _, test := range []struct {
		next, old string
		validated bool
	}{
		{stored, "", true},
		{"spec: {verbosity: 2}", stored, true},
		{"{metadata: {labels: {a: b}}, " + stored + "}", stored, false},
		{"{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}, spec: {verbosity: 2}}", stored, false},
	} {
		if resourceRequest(t, "", test.next, test.old).leavesSettings() == test.validated {
			t.Errorf("want %+v", test)
		}
	}
}

func TestDenialIsBoundedAndNeverMakesFluxDelete(t *testing.T) {
	findings := slices.Concat(
		slices.Repeat(translate.Findings{invalidField("spec.type", "is immutable")}, maxRejections+2),
		slices.Repeat(translate.Findings{{Severity: translate.Warning, Message: strings.Repeat("x", 5000)}}, 20),
	)
	response := respond(admission.Request{}, findings)
	denial := response.Result
	if response.Allowed || denial.Code != http.StatusForbidden || strings.Contains(denial.Message, "immutable") {
		t.Errorf("got %+v", denial)
	}
	if len(denial.Details.Causes) != maxRejections || !strings.HasSuffix(denial.Message, "and 2 more") {
		t.Errorf("got %d causes in %q", len(denial.Details.Causes), denial.Message)
	}
	if all := strings.Join(response.Warnings, ""); len(all) > 4096 || !strings.HasSuffix(all, "and 12 more findings") {
		t.Errorf("got the warnings %q", response.Warnings)
	}
	response = respond(admission.Request{}, translate.Findings{{Severity: translate.Note, Message: "a note"}})
	if !response.Allowed || len(response.Warnings) > 0 {
		t.Errorf("a note gets %+v", response)
	}
}

func TestPrecheckRemovesEmptyFieldsButDeniesAnEmptyFlag(t *testing.T) {
	for _, test := range []struct{ kind, spec, removed, denied string }{
		{kind: "ProviderTuning", spec: "{verbosity: 2}"},
		{kind: "ProviderTuning", spec: "null", removed: "/spec"},
		{kind: "ProviderTuning", spec: "{kubeAPI: {qps: null}}", removed: "/spec/kubeAPI/qps"},
		{kind: "ProviderTuning", spec: "{flags: {v: null}}", denied: "spec.flags[v]"},
		{kind: "DefaultTuning", spec: "{featureGates: {A: null}}", denied: "spec.featureGates[A]"},
		{kind: "CoreProvider", spec: "{manager: {featureGates: {A: null}}}", denied: "spec.manager.featureGates[A]"},
		{kind: "ProviderFlagSet", spec: "{flags: [{default: '', role: ''}]}", removed: "/spec/flags/0/role"},
	} {
		req := admissionRequest(t, "kubectl", "spec: "+test.spec, "")
		req.Kind.Kind = test.kind
		response, err := (&precheck{}).handle(t.Context(), req)
		var removed, denied string
		for _, patch := range response.Patches {
			removed += patch.Path
		}
		if !response.Allowed {
			denied = response.Result.Details.Causes[0].Field
		}
		if err != nil || removed != test.removed || denied != test.denied {
			t.Errorf("%+v: removed %q and denied %q, with the error %v", test, removed, denied, err)
		}
	}
}

func TestCacheAnswersOnlyAWriteThatChangesNothing(t *testing.T) {
	const generic = "--max-concurrent-reconciles=5"
	manifest := func(args ...string) *appsv1.Deployment {
		d := &appsv1.Deployment{}
		d.Name, d.Labels = "capv", map[string]string{translate.ProviderLabel: "infrastructure-vsphere"}
		d.Spec.Template.Spec.Containers = []corev1.Container{
			{Name: "manager", Image: "cluster-api-vsphere-controller:v1.16.1", Args: args},
		}
		return d
	}
	in := render.Input{Input: planner.Input{Registry: translate.Builtin()}}
	in.Policy.Live = true
	create := render.NewWrite(manifest(generic), nil, "")
	stored := rendered(create, new(render.Render(create, in)))
	restarted := stored.DeepCopy()
	restarted.Spec.Template.Annotations = map[string]string{"restartedAt": "now"}

	for name, test := range map[string]struct {
		incoming *appsv1.Deployment
		want     bool
	}{
		"the stored object":      {stored, true},
		"the installer's resync": {manifest(generic), true},
		"another argument":       {manifest(generic, "--v=2"), false},
		"a restart":              {restarted, false},
	} {
		w := render.NewWrite(test.incoming, stored, "installer")
		if got := changesNothing(w, new(render.Render(w, in))); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}
