package chart

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// certManagerSpec holds the fields of a Certificate or an Issuer that decide what is trusted.
type certManagerSpec struct {
	SecretName string
	CommonName string
	DNSNames   []string
	IsCA       bool
	Duration   metav1.Duration
	PrivateKey struct{ RotationPolicy string }
	IssuerRef  struct{ Name string }
	CA         *struct{ SecretName string }
}

type tlsSecret struct {
	key             ed25519.PrivateKey
	certificate, ca *x509.Certificate
}

// certManager stands in for cert-manager v1.18, which replaces a key unless it is told not to.
type certManager struct {
	t       *testing.T
	objects objects
	secrets map[string]tlsSecret
}

func (m certManager) spec(name string) certManagerSpec {
	var object struct{ Spec certManagerSpec }
	must(m.t, yaml.Unmarshal([]byte(text(m.t, m.objects[name])), &object))
	return object.Spec
}

// issue issues or renews a Certificate at the given time. It also returns when the next renewal is due.
func (m certManager) issue(name string, now time.Time) (tlsSecret, time.Time) {
	spec := m.spec("Certificate/" + name)
	secret := m.secrets[spec.SecretName]
	var err error
	if secret.key == nil || spec.PrivateKey.RotationPolicy != "Never" {
		_, secret.key, err = ed25519.GenerateKey(rand.Reader)
		must(m.t, err)
	}
	lifetime := cmp.Or(spec.Duration.Duration, 90*24*time.Hour)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: spec.CommonName}, DNSNames: spec.DNSNames,
		NotBefore: now, NotAfter: now.Add(lifetime), IsCA: spec.IsCA, BasicConstraintsValid: true,
	}
	signer := tlsSecret{key: secret.key, certificate: template}
	if ca := m.spec("Issuer/" + spec.IssuerRef.Name).CA; ca != nil {
		signer = m.secrets[ca.SecretName]
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.certificate, secret.key.Public(), signer.key)
	must(m.t, err)
	secret.certificate, err = x509.ParseCertificate(der)
	must(m.t, err)
	if secret.ca = signer.certificate; secret.ca == template {
		secret.ca = secret.certificate
	}
	if secret.certificate.Subject.String() == "" {
		m.t.Errorf("the Certificate %s has no subject", name)
	}
	m.secrets[spec.SecretName] = secret
	return secret, now.Add(lifetime / 3 * 2)
}

// The CA injector and the kubelets see a renewed Secret at different times. So the caBundle of either version must
// trust the certificate of either version, also when the injector does not merge.
func TestRenewalsKeepTheWebhooksTrusted(t *testing.T) {
	m := certManager{t, render(t, ""), map[string]tlsSecret{}}
	start := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	_, authorityDue := m.issue("capiflags-ca", start)
	previous, due := m.issue("capiflags-webhook", start)
	for due.Before(start.AddDate(15, 0, 0)) {
		now := due
		if authorityDue.Before(now) {
			_, authorityDue = m.issue("capiflags-ca", authorityDue)
		}
		var renewed tlsSecret
		renewed, due = m.issue("capiflags-webhook", now)
		for _, injected := range []tlsSecret{previous, renewed} {
			options := x509.VerifyOptions{
				DNSName: "capiflags-webhook.capiflags-system.svc", Roots: x509.NewCertPool(), CurrentTime: now,
			}
			options.Roots.AddCert(injected.ca)
			for _, served := range []tlsSecret{previous, renewed} {
				if _, err := served.certificate.Verify(options); err != nil {
					t.Fatalf("at the renewal on day %.0f: %v", now.Sub(start).Hours()/24, err)
				}
			}
		}
		previous = renewed
	}
}
