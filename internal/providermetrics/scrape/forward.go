package scrape

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// forward connects to a port of a pod, given the URL of its portforward
// subresource. Unlike kubectl it opens no local port.
func forward(config *rest.Config, subresource *url.URL, port int) (net.Conn, error) {
	dialer, err := newDialer(config, subresource)
	if err != nil {
		return nil, err
	}
	tunnel, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		return nil, &forwardError{err}
	}
	open := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return tunnel.CreateStream(headers)
	}
	failures, err := open(corev1.StreamTypeError)
	if err != nil {
		return nil, errors.Join(err, tunnel.Close())
	}
	_ = failures.Close() // We only read from it.
	data, err := open(corev1.StreamTypeData)
	if err != nil {
		return nil, errors.Join(err, tunnel.Close())
	}
	// A stream is no net.Conn, so a pipe stands between it and the HTTP client.
	near, far := net.Pipe()
	go func() {
		_, _ = io.Copy(data, far)
		_ = tunnel.Close()
	}()
	go func() {
		_, _ = io.Copy(far, data)
		_ = far.Close()
	}()
	return near, nil
}

// newDialer tries WebSockets and then SPDY, as kubectl does.
func newDialer(config *rest.Config, subresource *url.URL) (httpstream.Dialer, error) {
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	webSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(subresource, config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, subresource)
	return portforward.NewFallbackDialerForStreaming(webSocket, plain, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}), nil
}

// forwardError says that the API server gave no tunnel, so the pod was not reached.
type forwardError struct{ cause error }

func (e *forwardError) Error() string {
	return fmt.Sprintf("no port-forward: %v; you need the right to create pods/portforward, and the node must be up", e.cause)
}
