package webhooks

import (
	"context"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

func TestDeploymentWebhookNeverDenies(t *testing.T) {
	request := admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{Namespace: "capv-system", Object: runtime.RawExtension{Raw: []byte(`{"spec":7}`)}}}
	for name, handle := range map[string]handler{
		"an object that does not decode": (&deploymentWebhook{}).handle,
		"a panic":                        func(context.Context, admission.Request) (admission.Response, error) { panic("boom") },
	} {
		if response := failOpen(handle)(t.Context(), request); !response.Allowed || len(response.Patches) > 0 || len(response.Warnings) != 1 {
			t.Errorf("%s: got %+v", name, response)
		}
	}
}
