package controllers

import (
	"context"
	"fmt"
)

const receiptFormat = "capiflags rendered with catalog=%d stale=%t"

// receipt is the webhook's answer to the controller's own patch, sent as an
// admission warning. It tells a webhook that was not reached from one that
// chose to change nothing.
type receipt struct {
	// Catalog is the revision of the replica that answered.
	Catalog int
	// Stale says that the replica could not read the API server.
	Stale bool

	received bool
}

func (r receipt) String() string { return fmt.Sprintf(receiptFormat, r.Catalog, r.Stale) }

type receiptKey struct{}

// expectReceipt returns a context whose request fills in the receipt.
func expectReceipt(ctx context.Context) (context.Context, *receipt) {
	r := &receipt{}
	return context.WithValue(ctx, receiptKey{}, r), r
}

// receiptCollector drops other warnings, as they may quote a provider's arguments.
type receiptCollector struct{}

func (receiptCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if r, ok := ctx.Value(receiptKey{}).(*receipt); ok && !r.received {
		_, err := fmt.Sscanf(text, receiptFormat, &r.Catalog, &r.Stale)
		r.received = err == nil
	}
}
