package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

// upstreamManifests builds a kustomization in the program's own module, with a
// JSON patch for its Deployment. No cert-manager runs, so a Secret takes the
// place of the Certificate, and the webhooks are given its authority.
func upstreamManifests(ctx context.Context, program framework.Program, dir, patch string) (string, error) {
	source, err := program.Source(ctx)
	if err != nil {
		return "", err
	}
	overlay, err := os.MkdirTemp("/run", "")
	if err != nil {
		return "", err
	}
	// kustomize takes a base only by a relative path.
	base, err := filepath.Rel(overlay, filepath.Join(source, dir))
	if err != nil {
		return "", err
	}
	kustomization := fmt.Appendf(nil, "resources: [%q]\npatches: [{target: {kind: Deployment}, patch: %q}]",
		base, patch)
	if err := os.WriteFile(filepath.Join(overlay, "kustomization.yaml"), kustomization, 0o600); err != nil {
		return "", err
	}
	built, err := node.Tool(ctx, "kustomize", "", "build", overlay)
	if err != nil {
		return "", err
	}
	objects, err := framework.Decode(built.Stdout)
	if err != nil {
		return "", err
	}
	var authority string
	for _, object := range objects {
		if object.GetKind() == "Certificate" {
			if authority, err = issue(object); err != nil {
				return "", err
			}
		}
	}
	var manifests strings.Builder
	for _, object := range objects {
		if object.GetKind() == "Issuer" {
			continue
		}
		injectAuthority(object.Object, authority)
		document, err := yaml.Marshal(object)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&manifests, "---\n%s", document)
	}
	return manifests.String(), nil
}

// issue turns a Certificate into its Secret, and returns the authority in base64.
func issue(certificate *unstructured.Unstructured) (string, error) {
	hosts, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	secretName, _, _ := unstructured.NestedString(certificate.Object, "spec", "secretName")
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(hosts[0], nil, nil)
	certificate.SetAPIVersion("v1")
	certificate.SetKind("Secret")
	certificate.SetName(secretName)
	delete(certificate.Object, "spec")
	certificate.Object["data"] = map[string][]byte{"tls.crt": certPEM, "tls.key": keyPEM}
	return base64.StdEncoding.EncodeToString(certPEM), err
}

// injectAuthority fills in the clientConfig of each admission or conversion webhook.
func injectAuthority(object map[string]any, authority string) {
	webhooks, _ := object["webhooks"].([]any)
	conversion, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "conversion", "webhook")
	for _, webhook := range append(webhooks, conversion) {
		if fields, ok := webhook.(map[string]any); ok {
			_ = unstructured.SetNestedField(fields, authority, "clientConfig", "caBundle")
		}
	}
}

// schemalessCRD returns a CRD that accepts any object of another project's namespaced kind.
func schemalessCRD(group, version, kind string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]ss.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]ss}
  versions:
  - {name: %[2]s, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, group, version, kind, strings.ToLower(kind))
}
