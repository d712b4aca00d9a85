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
	"time"

	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/text"
)

// scrapeTimeout allows for a provider that is starved of CPU.
const scrapeTimeout = time.Minute

// endpoint is one pod's /metrics.
type endpoint struct {
	dial func() (net.Conn, error)
	// account names the ServiceAccount of the token. Both may be empty.
	account, token string
}

// read scrapes the endpoint, and says when. It tries TLS first, and sends the
// token only over that.
func (e endpoint) read(ctx context.Context) (sample providermetrics.Sample, at time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	response, err := e.get(ctx, "https", e.token)
	if errors.Is(err, http.ErrSchemeMismatch) {
		response, err = e.get(ctx, "http", "")
	}
	if refused, ok := errors.AsType[*forwardError](err); ok {
		return sample, at, refused
	} else if err != nil {
		return sample, at, fmt.Errorf("no answer (%w); check that the pod serves its metrics on that port", cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	at = time.Now()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxSize+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return sample, at, e.explain(response.StatusCode, string(body))
	case err != nil:
		return sample, at, fmt.Errorf("the scrape is cut off (%w); try again", err)
	}
	sample, err = parse(string(body))
	return sample, at, err
}

func (e endpoint) get(ctx context.Context, scheme, token string) (*http.Response, error) {
	client := http.Client{
		Transport: &http.Transport{
			DialContext:       func(context.Context, string, string) (net.Conn, error) { return e.dial() },
			DisableKeepAlives: true,
			//nolint:gosec // Providers sign this certificate themselves. The tunnel through the API server vouches for the pod.
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://localhost/metrics", nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return client.Do(request)
}

func (e endpoint) explain(status int, body string) error {
	switch {
	case status == http.StatusUnauthorized && e.token == "":
		return errors.New("401, the endpoint wants a token; give --service-account NAMESPACE/NAME, one that may get the URL /metrics")
	case status == http.StatusUnauthorized:
		return fmt.Errorf("401, the endpoint does not accept the token of %s; check that the provider reviews tokens with this cluster", e.account)
	case status == http.StatusForbidden && e.token != "":
		return fmt.Errorf("403, %s may not get the URL /metrics; bind it to a ClusterRole with nonResourceURLs: [/metrics] and verbs: [get]", e.account)
	case status == http.StatusInternalServerError && e.token != "":
		return fmt.Errorf("500, %s; check that the provider may create TokenReviews and SubjectAccessReviews", text.Quote(body))
	}
	return fmt.Errorf("%d, %s; check that the pod serves its metrics on that port", status, text.Quote(body))
}
