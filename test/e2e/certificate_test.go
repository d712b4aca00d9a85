package e2e

import (
	"bytes"
	"context"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

const webhookHost = "capiflags-webhook." + framework.ManagerNamespace + ".svc"

var certificateKey = client.ObjectKey{Namespace: framework.ManagerNamespace, Name: "capiflags-self-signed-cert"}

func TestCertificateRotatesUnderLoad(t *testing.T) {
	// The webhook fails closed, so every failed call is noticed.
	core := coreByOperator(t, newCore, failClosed)
	replicas, err := rolledOut(t.Context(), managerKey)
	must(t, err)

	t.Log("A certificate near its end is renewed, and no request fails")
	stop := load(t)
	for range 3 {
		expiring := expireCertificate(t)
		awaitNewCertificate(t, replicas, expiring)
	}
	if sent, failures := stop(); sent == 0 || len(failures) > 0 {
		t.Errorf("%d of %d requests failed: %v", len(failures), sent, errors.Join(failures...))
	}

	t.Log("Emptying the Secret brings a new authority, and requests work again")
	stop = load(t)
	old := getCertificate(t).Data[corev1.TLSCertKey]
	kubectl(t, "", "patch", "secret", certificateKey.Name, "--namespace", certificateKey.Namespace,
		"--type=merge", `--patch={"data":null}`)
	awaitNewCertificate(t, replicas, old)
	eventually(t, func() error { return webhooksAnswer(t.Context()) })
	sent, failures := stop()
	t.Logf("%d of %d requests failed meanwhile", len(failures), sent)
	apply(t, coreTuning("paused: true"))

	after, err := rolledOut(t.Context(), managerKey)
	must(t, err)
	for i, pod := range after {
		if pod.Status.ContainerStatuses[0].ContainerID != replicas[i].Status.ContainerStatuses[0].ContainerID {
			t.Errorf("%s restarted", pod.Name)
		}
	}
	if awaitCore(t).UID != core.UID {
		t.Error("core restarted")
	}
}

// load has the API server call the Deployment webhook without pause, until stop is called.
func load(t *testing.T) (stop func() (sent int, failures []error)) {
	ctx, cancel := context.WithCancel(t.Context())
	d := coreDeployment(t)
	var sent int
	var failures []error
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; sent++ {
			empty := client.RawPatch(types.MergePatchType, []byte("{}"))
			if err := cluster.Client.Patch(t.Context(), d, empty, client.DryRunAll); err != nil {
				failures = append(failures, err)
			}
		}
	}()
	return func() (int, []error) {
		cancel()
		<-done
		return sent, failures
	}
}

func getCertificate(t *testing.T) *corev1.Secret {
	t.Helper()
	secret := &corev1.Secret{}
	must(t, cluster.Client.Get(t.Context(), certificateKey, secret))
	return secret
}

// expireCertificate stores and returns a certificate from the same authority that expires in a day.
func expireCertificate(t *testing.T) []byte {
	t.Helper()
	secret := getCertificate(t)
	// A patch cannot conflict with the second replica, which may repeat the last renewal.
	patch := client.MergeFrom(secret.DeepCopy())
	authority, err := tls.X509KeyPair(secret.Data["ca.crt"], secret.Data["ca.key"])
	must(t, err)
	issuer := rotator.CertRotator{DNSName: webhookHost, ExtKeyUsages: &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey], err = issuer.CreateCertPEM(
		&rotator.KeyPairArtifacts{Cert: authority.Leaf, Key: authority.PrivateKey.(*rsa.PrivateKey)},
		time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour))
	must(t, err)
	must(t, cluster.Client.Patch(t.Context(), secret, patch))
	return secret.Data[corev1.TLSCertKey]
}

// awaitNewCertificate waits until the Secret has another certificate, and each replica serves it.
func awaitNewCertificate(t *testing.T, replicas []corev1.Pod, old []byte) {
	t.Helper()
	eventually(t, func() error {
		data := getCertificate(t).Data
		stored, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
		if err != nil || bytes.Equal(data[corev1.TLSCertKey], old) {
			return errors.Join(err, errors.New("the certificate is not renewed"))
		}
		dialer := tls.Dialer{Config: &tls.Config{
			ServerName: webhookHost, RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12,
		}}
		dialer.Config.RootCAs.AppendCertsFromPEM(data["ca.crt"])
		for _, pod := range replicas {
			connection, err := dialer.DialContext(t.Context(), "tcp", net.JoinHostPort(pod.Status.PodIP, "9443"))
			if err != nil {
				return err
			}
			served := connection.(*tls.Conn).ConnectionState().PeerCertificates[0]
			if err := connection.Close(); err != nil || !served.Equal(stored.Leaf) {
				return errors.Join(err, fmt.Errorf("%s serves an earlier certificate", pod.Name))
			}
		}
		return nil
	})
}

func TestManagerReachesOnlyItsOwnSecretAndWebhooks(t *testing.T) {
	useChart(t)
	for request, want := range map[string]string{
		"update secrets/" + certificateKey.Name:          "yes",
		"update mutatingwebhookconfigurations/capiflags": "yes",
		"get secrets/another":                            "no",
		"list secrets":                                   "no",
		"create secrets":                                 "no",
		"list mutatingwebhookconfigurations":             "no",
		"update mutatingwebhookconfigurations/another":   "no",
		"update validatingwebhookconfigurations/another": "no",
	} {
		canI := []string{"auth", "can-i", "--namespace", managerKey.Namespace, "--as", framework.ManagerUser}
		args := slices.Concat(canI, strings.Fields(request))
		if out, err := node.Tool(t.Context(), "kubectl", "", args...); strings.TrimSpace(out.Stdout) != want {
			t.Errorf("%s: got %q (%v), want %s", request, out.Stdout, err, want)
		}
	}
}
