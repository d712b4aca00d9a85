package audit

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/internal/translate"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestOperatorThatIsBehindIsReported(t *testing.T) {
	failed := func(kind, rest string) string {
		return "{conditions: [{type: " + kind + ", status: 'False', message: hunter2, " + rest + "}]}"
	}
	for status, want := range map[string]translate.Severity{
		"{}":                      "",
		"{observedGeneration: 2}": "",
		"{observedGeneration: 1}": translate.Note,
		"{conditions: [{type: ProviderInstalled, status: 'True'}]}":           "",
		failed("Ready", "reason: NoDeployment"):                               "",
		failed("ProviderInstalled", "observedGeneration: 1"):                  "",
		failed("ProviderInstalled", "observedGeneration: 2"):                  translate.Error,
		failed("ProviderUpgraded", "reason: ComponentsUpgradeError"):          translate.Error,
		failed("PreflightCheckPassed", "reason: UnsupportedDowngrade"):        translate.Error,
		failed("PreflightCheckPassed", "reason: WaitingForCoreProviderReady"): translate.Warning,

		"{observedGeneration: 2, conditions: [{type: ProviderUpgraded, status: 'False'}]}": "",
	} {
		owner := parse[ownerStatus](t, "{metadata: {generation: 2}, status: "+status+"}")
		var got translate.Finding
		if findings := owner.findings(); len(findings) > 0 {
			got = findings[0]
		}
		if got.Severity != want || strings.Contains(got.Message, "hunter2") {
			t.Errorf("%s: got %+v, want %q", status, got, want)
		}
	}
}

func TestClientSideDiffGetsAWarning(t *testing.T) {
	const (
		tracked  = "annotations: {argocd.argoproj.io/tracking-id: 'capi:apps/Deployment:ns/capi'}"
		labelled = "labels: {app.kubernetes.io/instance: capi}"
		plain    = "metadata: {namespace: team, name: capi}"
		resource = plain + ", status: {resources: [{kind: Deployment, namespace: ns, name: capi, status: "
		options  = "metadata: {name: capi, annotations: {" + compareOptions + ": "
	)
	for name, test := range map[string]struct {
		metadata, application string
		warns                 bool
	}{
		"the default diff":        {tracked, plain, true},
		"out of sync":             {tracked, resource + "OutOfSync}]}", true},
		"synced by other means":   {tracked, resource + "Synced}]}", false},
		"server-side diff":        {tracked, options + "'IgnoreExtraneous, ServerSideDiff=true'}}", false},
		"server-side diff is off": {tracked, options + "ServerSideDiff=false}}", true},
		"another Application":     {tracked, "metadata: {name: other}", false},
		"in a team's namespace":   {strings.Replace(tracked, "'capi", "'team_capi", 1), plain, true},
		"a copied annotation":     {strings.Replace(tracked, "ns/capi", "ns/other", 1), plain, false},
		"tracked by its label":    {labelled + ", managedFields: [{manager: argocd-controller}]", plain, true},
		"labelled by its chart":   {labelled + ", managedFields: [{manager: helm}]", plain, false},
	} {
		d := core("ns", "v1.14.0")
		d.ObjectMeta = parse[metav1.ObjectMeta](t, "{namespace: ns, name: capi, "+test.metadata+"}")
		got := checkDiff(&d, []application{parse[application](t, "{"+test.application+"}")})
		if (len(got) > 0) != test.warns {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
