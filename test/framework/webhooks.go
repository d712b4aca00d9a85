package framework

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func isWebhookConfiguration(object *unstructured.Unstructured) bool {
	return strings.HasSuffix(object.GetKind(), "WebhookConfiguration")
}

// redirect points at the relay the webhooks that call a Service or the relay
// already, and reports whether there were any.
func (c *Cluster) redirect(configuration *unstructured.Unstructured, caBundle []byte) (found bool) {
	base := "https://" + c.Webhooks.Address()
	webhooks, _ := configuration.Object["webhooks"].([]any)
	for _, entry := range webhooks {
		webhook, _ := entry.(map[string]any)
		url, _, _ := unstructured.NestedString(webhook, "clientConfig", "url")
		if path, ok, _ := unstructured.NestedString(webhook, "clientConfig", "service", "path"); ok {
			url = base + path
		}
		if strings.HasPrefix(url, base+"/") {
			webhook["clientConfig"] = map[string]any{"url": url, "caBundle": base64.StdEncoding.EncodeToString(caBundle)}
			found = true
		}
	}
	return found
}

// trustForWebhooks does the work of cert-manager's CA injector.
func (c *Cluster) trustForWebhooks(ctx context.Context, caBundle []byte) error {
	for _, kind := range []string{"MutatingWebhookConfigurationList", "ValidatingWebhookConfigurationList"} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(admissionregistrationv1.SchemeGroupVersion.WithKind(kind))
		if err := c.Client.List(ctx, list); err != nil {
			return err
		}
		for i := range list.Items {
			if c.redirect(&list.Items[i], caBundle) {
				if err := c.Client.Update(ctx, &list.Items[i]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c *Cluster) certDir() string { return c.path("serving-certs") }

// mountCertificate issues a serving certificate and swaps it in as the kubelet
// updates a Secret's volume: by renaming a link to a new folder.
func (c *Cluster) mountCertificate(ca *keyPair) error {
	pair, err := ca.issueServer()
	if err != nil {
		return err
	}
	dir := c.certDir()
	data := filepath.Join(dir, "..data")
	version := filepath.Join(dir, ".."+pair.cert.SerialNumber.String())
	files := map[string][]byte{"tls.crt": pair.certPEM, "tls.key": pair.keyPEM}
	if err := os.MkdirAll(version, 0o700); err != nil {
		return err
	}
	if err := writeFiles(version, files); err != nil {
		return err
	}
	previous, _ := os.Readlink(data)
	if err := os.Symlink(version, data+"_tmp"); err != nil {
		return err
	}
	if err := os.Rename(data+"_tmp", data); err != nil {
		return err
	}
	if previous != "" {
		return os.RemoveAll(previous)
	}
	for name := range files {
		if err := os.Symlink(filepath.Join(data, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// RotateCertificate gives the replicas a certificate from a new authority, waits
// until each running one serves it, and then has the API server trust that
// authority alone. It fails if a replica does not reload.
func (c *Cluster) RotateCertificate(ctx context.Context) error {
	next, err := newAuthority()
	if err != nil {
		return err
	}
	if err := c.trustForWebhooks(ctx, slices.Concat(c.webhookCA.certPEM, next.certPEM)); err != nil {
		return err
	}
	if err := c.mountCertificate(next); err != nil {
		return err
	}
	c.webhookCA = next
	for _, m := range c.Managers() {
		if !m.Running() {
			continue
		}
		err := Poll(ctx, Patience, func() error {
			conn, err := (&tls.Dialer{Config: next.trust()}).DialContext(ctx, "tcp", address(m.webhookPort))
			if err != nil {
				return err
			}
			return conn.Close()
		})
		if err != nil {
			return fmt.Errorf("%s does not serve the new certificate: %w", m.Name, err)
		}
	}
	return c.trustForWebhooks(ctx, next.certPEM)
}

// ServeWebhook serves a test's own webhook over TLS until the cluster stops,
// and returns the client configuration that reaches it.
func (c *Cluster) ServeWebhook(handler http.Handler) (admissionregistrationv1.WebhookClientConfig, error) {
	var config admissionregistrationv1.WebhookClientConfig
	pair, err := c.ca.issueServer()
	if err != nil {
		return config, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return config, err
	}
	server := &httptest.Server{
		Listener: listener,
		Config:   &http.Server{Handler: handler, ReadHeaderTimeout: Patience},
		TLS: &tls.Config{
			Certificates: []tls.Certificate{{Certificate: [][]byte{pair.cert.Raw}, PrivateKey: pair.key}},
			MinVersion:   tls.VersionTLS12,
		},
	}
	server.StartTLS()
	c.atStop(server.Close)
	config.URL, config.CABundle = new(server.URL+"/"), c.ca.certPEM
	return config, nil
}
