package framework

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// webhookConfigurations are the two objects that register our webhooks.
type webhookConfigurations struct {
	mutating   admissionregistrationv1.MutatingWebhookConfiguration
	validating admissionregistrationv1.ValidatingWebhookConfiguration
}

func (c *Cluster) storedWebhooks(ctx context.Context) (*webhookConfigurations, error) {
	w, key := &webhookConfigurations{}, client.ObjectKey{Name: "capiflags"}
	return w, errors.Join(c.Client.Get(ctx, key, &w.mutating), c.Client.Get(ctx, key, &w.validating))
}

// installWebhooks stores the configurations with the relay in place of the Service.
func (c *Cluster) installWebhooks(w *webhookConfigurations, caBundle []byte) error {
	options := envtest.WebhookInstallOptions{
		MutatingWebhooks:   []*admissionregistrationv1.MutatingWebhookConfiguration{&w.mutating},
		ValidatingWebhooks: []*admissionregistrationv1.ValidatingWebhookConfiguration{&w.validating},
		LocalServingHost:   loopback,
		LocalServingPort:   c.Webhooks.listener.Addr().(*net.TCPAddr).Port,
		LocalServingCAData: caBundle,
		MaxTime:            Timeout,
	}
	if err := options.ModifyWebhookDefinitions(); err != nil {
		return err
	}
	return options.Install(c.Config)
}

// injectCA does the work of cert-manager's CA injector.
func (c *Cluster) injectCA(ctx context.Context, caBundle []byte) error {
	w, err := c.storedWebhooks(ctx)
	if err != nil {
		return err
	}
	return c.installWebhooks(w, caBundle)
}

// awaitMutatingConfigurations waits until the API server acts on every stored MutatingWebhookConfiguration. It learns
// of their changes in order, so it has them all once it calls a marker webhook that is added last.
func (c *Cluster) awaitMutatingConfigurations(ctx context.Context) error {
	server, err := c.ServeWebhook(http.NotFoundHandler())
	if err != nil {
		return err
	}
	name := strings.ToLower(rand.Text()) + ".example.com"
	labels := map[string]string{"marker": name}
	marker := &admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name: name, ClientConfig: server, AdmissionReviewVersions: []string{"v1"},
			SideEffects:    new(admissionregistrationv1.SideEffectClassNone),
			ObjectSelector: &metav1.LabelSelector{MatchLabels: labels},
			Rules: []admissionregistrationv1.RuleWithOperations{{
				Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create},
				Rule: admissionregistrationv1.Rule{
					APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"},
				},
			}},
		}},
	}
	if err := c.Client.Create(ctx, marker); err != nil {
		return err
	}
	err = Poll(ctx, Timeout, func() error {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "probe", Labels: labels}}
		if err := c.Client.Create(ctx, probe, client.DryRunAll); err == nil || !strings.Contains(err.Error(), name) {
			return errors.Join(errors.New("the marker webhook is not called"), err)
		}
		return nil
	})
	return errors.Join(err, c.Client.Delete(ctx, marker))
}

func (c *Cluster) certDir() string { return c.path("serving-certs") }

// mountCertificate has envtest issue a serving certificate, and swaps it in as
// the kubelet updates a Secret's volume: by renaming a link to a new folder.
func (c *Cluster) mountCertificate() error {
	issued := envtest.WebhookInstallOptions{LocalServingHost: loopback, LocalServingPort: 1}
	if err := issued.PrepWithoutInstalling(); err != nil {
		return err
	}
	c.webhookCert = issued.LocalServingCAData
	dir := c.certDir()
	data, version := filepath.Join(dir, "..data"), filepath.Join(dir, ".."+filepath.Base(issued.LocalServingCertDir))
	previous, _ := os.Readlink(data)
	err := errors.Join(os.MkdirAll(dir, 0o700), os.Rename(issued.LocalServingCertDir, version),
		os.Symlink(version, data+"_tmp"), os.Rename(data+"_tmp", data))
	if previous != "" {
		return errors.Join(err, os.RemoveAll(previous))
	}
	for _, name := range []string{"tls.crt", "tls.key"} {
		err = errors.Join(err, os.Symlink(filepath.Join(data, name), filepath.Join(dir, name)))
	}
	return err
}

// RotateCertificate gives the replicas a new certificate, waits until each
// running replica serves it, and then has the API server trust only that certificate.
func (c *Cluster) RotateCertificate(ctx context.Context) error {
	previous := c.webhookCert
	if err := errors.Join(c.mountCertificate(), c.injectCA(ctx, slices.Concat(previous, c.webhookCert))); err != nil {
		return err
	}
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}}
	dialer.Config.RootCAs.AppendCertsFromPEM(c.webhookCert)
	for _, m := range c.Managers() {
		if !m.Running() {
			continue
		}
		err := Poll(ctx, Timeout, func() error {
			conn, err := dialer.DialContext(ctx, "tcp", address(m.webhookPort))
			if err != nil {
				return err
			}
			return conn.Close()
		})
		if err != nil {
			return fmt.Errorf("%s does not serve the new certificate: %w", m.Name, err)
		}
	}
	return c.injectCA(ctx, c.webhookCert)
}

// ServeWebhook serves a test's own webhook over TLS until the cluster stops,
// and returns the client configuration that reaches it.
func (c *Cluster) ServeWebhook(handler http.Handler) (admissionregistrationv1.WebhookClientConfig, error) {
	server := httptest.NewTLSServer(handler)
	c.atStop(server.Close)
	caBundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return admissionregistrationv1.WebhookClientConfig{URL: new(server.URL + "/"), CABundle: caBundle}, nil
}
