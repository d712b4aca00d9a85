package scrape

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/text"
)

// scrapeTimeout allows for a provider that is starved of CPU.
const scrapeTimeout = time.Minute

const checkPort = "check that the pod serves its metrics on that port"

var podClient = &http.Client{
	Transport: &http.Transport{
		DisableKeepAlives: true,
		//nolint:gosec // The certificate is self-signed. The tunnel through the API server identifies the pod.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	},
	CheckRedirect: noRedirect,
}

// noRedirect keeps a token from being sent anywhere but to the address it was meant for.
func noRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// endpoint is one pod's /metrics.
type endpoint struct {
	address string
	secure  bool
	// account names the ServiceAccount of the token. Both may be empty.
	account, token string
}

// read scrapes the endpoint and returns the time of the scrape. It sends the token only over TLS.
func (e endpoint) read(ctx context.Context) (sample providermetrics.Sample, at time.Time, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+e.address+"/metrics", nil)
	if err != nil {
		return sample, at, err
	}
	if e.secure {
		request.URL.Scheme = "https"
		if e.token != "" {
			request.Header.Set("Authorization", "Bearer "+e.token)
		}
	}
	response, err := podClient.Do(request)
	if errors.Is(err, http.ErrSchemeMismatch) {
		return sample, at, errors.New("the endpoint serves plain HTTP, but no known flag says so; " +
			"describe the release with `capiflags learn`, or use --prometheus")
	} else if err != nil {
		return sample, at, fmt.Errorf("no answer (%w); %s", cmp.Or(errors.Unwrap(err), err), checkPort)
	}
	defer response.Body.Close()
	at = time.Now()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxSize+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return sample, at, e.explain(response.StatusCode, string(body))
	case err != nil:
		return sample, at, fmt.Errorf("the scrape is cut off (%w); try again", err)
	}
	sample, err = parse(string(body))
	return sample, at, err
}

func (e endpoint) explain(status int, body string) error {
	cause, fix := text.Quote(body), checkPort
	switch {
	case !e.secure: // No token was sent, and none could be.
	case status == http.StatusUnauthorized && e.token == "":
		cause = "the endpoint wants a token"
		fix = "give --service-account NAMESPACE/NAME for an account that may get the URL /metrics"
	case status == http.StatusUnauthorized:
		cause = "the endpoint does not accept the token of " + e.account
		fix = "check that the provider reviews tokens with this cluster"
	case status == http.StatusForbidden && e.token != "":
		cause = e.account + " may not get the URL /metrics"
		fix = "bind it to a ClusterRole with nonResourceURLs: [/metrics] and verbs: [get]"
	case status == http.StatusInternalServerError && e.token != "":
		fix = "check that the provider may create TokenReviews and SubjectAccessReviews"
	}
	return fmt.Errorf("%d, %s; %s", status, cause, fix)
}

const loopback = "127.0.0.1"

// forward forwards a free local port to a port of a pod until ctx ends, and returns the local address.
func forward(ctx context.Context, config *rest.Config, pod *corev1.Pod, port int) (string, error) {
	dialer, err := newDialer(config, pod)
	if err != nil {
		return "", err
	}
	forwarder, err := portforward.NewOnAddressesForStreaming(
		dialer, []string{loopback}, []string{":" + strconv.Itoa(port)}, ctx.Done(), make(chan struct{}), nil, nil)
	if err != nil {
		return "", err
	}
	ended := make(chan error, 1)
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-ended:
		return "", err
	case <-forwarder.Ready:
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return "", err
	}
	return net.JoinHostPort(loopback, strconv.Itoa(int(ports[0].Local))), nil
}

// newDialer returns the dialer that kubectl uses. Some proxies pass only
// WebSockets, and API servers before v1.31 accept only SPDY by default.
func newDialer(config *rest.Config, pod *corev1.Pod) (httpstream.Dialer, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	server.Path = path.Join("/", server.Path, "api/v1/namespaces", pod.Namespace, "pods", pod.Name, "portforward")
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	webSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(server, config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, server)
	return portforward.NewFallbackDialerForStreaming(webSocket, plain, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}), nil
}
