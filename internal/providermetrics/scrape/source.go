// Package scrape gets two samples of a provider's metrics: from saved scrapes,
// from its leader through a port-forward, or from a Prometheus server.
package scrape

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/capiflags/capiflags/internal/providermetrics"
)

// Source provides two samples of a provider. It is [Saved], [Live] or [Prometheus].
type Source interface {
	Window(ctx context.Context, p *providermetrics.Provider) (providermetrics.Window, error)
}

// maxSize limits a scrape or an answer from Prometheus. A provider's scrape is a few hundred kibibytes.
const maxSize = 16 << 20

var noLeader = providermetrics.Window{Unusable: "no pod is the leader; measure again once a pod holds the Lease"}

// Saved reads the files of two scrapes that were taken an interval apart.
type Saved struct {
	Before, After string
	Interval      time.Duration
}

// Window implements [Source].
func (s Saved) Window(_ context.Context, p *providermetrics.Provider) (w providermetrics.Window, err error) {
	w = providermetrics.Window{Source: s.Before + " and " + s.After, Interval: s.Interval}
	before, beforeErr := readFile(s.Before)
	after, afterErr := readFile(s.After)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return w, err
	}
	if w.Before, err = parseFor(p, before); err != nil {
		return w, fmt.Errorf("%s: %w", s.Before, err)
	}
	if w.After, err = parseFor(p, after); err != nil {
		return w, fmt.Errorf("%s: %w", s.After, err)
	}
	if w.After.Precedes(w.Before) {
		return w, fmt.Errorf("%s was taken before %s, as its counters are lower; swap --before and --after",
			s.After, s.Before)
	}
	if before == after {
		w.Unusable = "both files hold the same scrape; take the second one later"
	}
	return w, nil
}

func parseFor(p *providermetrics.Provider, scrape string) (providermetrics.Sample, error) {
	sample, err := parse(scrape)
	if err != nil {
		return sample, err
	}
	return sample, checkOwner(p, sample, "scrape that Deployment's leader, or name the other provider's Deployment")
}

// checkOwner refuses another provider's sample.
func checkOwner(p *providermetrics.Provider, sample providermetrics.Sample, fix string) error {
	if other := p.Mistaken(sample); other != "" {
		return fmt.Errorf("the scrape has the controllers of %s, but the Deployment runs %s; %s",
			other, p.Target.Plan.Provider, fix)
	}
	return nil
}

// readFile reads UTF-8, or UTF-16 with a byte order mark. It stops one byte past the size limit.
func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	return string(content), err
}
