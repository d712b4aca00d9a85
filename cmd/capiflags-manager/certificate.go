package main

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"path"
	"sync/atomic"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// The names that config/webhook gives.
const (
	webhookService       = "capiflags-webhook"
	webhookConfiguration = "capiflags"
)

// selfSignedCertificate is the webhooks' certificate where there is no
// cert-manager. cert-controller issues and renews it in a Secret, and writes
// the authority into the webhook configurations.
//
// It is served from a watch on the Secret. The mounted files lag by a minute or
// more, and the API server would reject them for that long after a new authority.
type selfSignedCertificate struct {
	current atomic.Pointer[tls.Certificate]
}

func (c *selfSignedCertificate) serve(config *tls.Config) {
	config.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		if certificate := c.current.Load(); certificate != nil {
			return certificate, nil
		}
		return nil, errors.New("the certificate is not issued yet")
	}
}

// load keeps the last certificate while the Secret has none.
func (c *selfSignedCertificate) load(object any) {
	if secret, ok := object.(*corev1.Secret); ok {
		pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
		if err == nil {
			c.current.Store(&pair)
		}
	}
}

func (c *selfSignedCertificate) addTo(ctx context.Context, mgr manager.Manager, o options) error {
	secret := client.ObjectKey{Namespace: o.Namespace, Name: o.webhookCertSecret}
	scoped, err := newCertificateCluster(mgr.GetConfig(), secret)
	if err != nil {
		return err
	}
	informer, err := scoped.GetCache().GetInformer(ctx, &corev1.Secret{})
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    c.load,
		UpdateFunc: func(_, object any) { c.load(object) },
	})
	return errors.Join(err, mgr.Add(scoped), rotator.AddRotator(scopedManager{mgr, scoped}, &rotator.CertRotator{
		SecretKey:      secret,
		CertDir:        o.webhookCertDir,
		CAName:         "capiflags-ca",
		CAOrganization: "capiflags",
		DNSName:        webhookService + "." + o.Namespace + ".svc",
		FieldOwner:     name,
		IsReady:        make(chan struct{}),
		Webhooks: []rotator.WebhookInfo{
			{Name: webhookConfiguration, Type: rotator.Mutating},
			{Name: webhookConfiguration, Type: rotator.Validating},
		},
	}))
}

// newCertificateCluster gives access to the Secret and our webhook
// configurations alone. cert-controller lists all of each kind, and has no
// option for a selector. With one added to its requests, RBAC can allow them by name.
func newCertificateCluster(config *rest.Config, secret client.ObjectKey) (cluster.Cluster, error) {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return selectByName{next, map[string]string{
			"secrets":                         secret.Name,
			"mutatingwebhookconfigurations":   webhookConfiguration,
			"validatingwebhookconfigurations": webhookConfiguration,
		}}
	})
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	mapper.Add(admissionv1.SchemeGroupVersion.WithKind("MutatingWebhookConfiguration"), meta.RESTScopeRoot)
	mapper.Add(admissionv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"), meta.RESTScopeRoot)
	return cluster.New(config, func(o *cluster.Options) {
		o.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil }
		o.Cache.DefaultNamespaces = map[string]cache.Config{secret.Namespace: {}}
	})
}

// selectByName narrows each list and watch of a resource to one object.
type selectByName struct {
	next  http.RoundTripper
	names map[string]string
}

func (s selectByName) RoundTrip(request *http.Request) (*http.Response, error) {
	if name, ok := s.names[path.Base(request.URL.Path)]; ok {
		request = request.Clone(request.Context())
		query := request.URL.Query()
		query.Set("fieldSelector", "metadata.name="+name)
		request.URL.RawQuery = query.Encode()
	}
	return s.next.RoundTrip(request)
}

// scopedManager runs cert-controller with the manager, but on its own clients.
type scopedManager struct {
	manager.Manager
	scoped cluster.Cluster
}

func (m scopedManager) GetConfig() *rest.Config        { return m.scoped.GetConfig() }
func (m scopedManager) GetScheme() *runtime.Scheme     { return m.scoped.GetScheme() }
func (m scopedManager) GetRESTMapper() meta.RESTMapper { return m.scoped.GetRESTMapper() }
func (m scopedManager) GetClient() client.Client       { return m.scoped.GetClient() }
