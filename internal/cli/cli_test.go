package cli

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnInterruptEndsAnyRead(t *testing.T) {
	const signalAt = time.Minute
	for name, test := range map[string]struct {
		work, ends time.Duration
		want       error
	}{
		"work that ends first":         {time.Second, time.Second, errRejected},
		"work that cleans up":          {signalAt + time.Second, signalAt + time.Second, context.Canceled},
		"work that cannot be canceled": {time.Hour, signalAt + cleanupTime, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(signalAt, cancel)
				start := time.Now()
				err := interruptible(ctx, func() error {
					time.Sleep(test.work)
					return errRejected
				})
				if took := time.Since(start); !errors.Is(err, test.want) || took != test.ends {
					t.Errorf("got %v after %s, want %v after %s", err, took, test.want, test.ends)
				}
				time.Sleep(test.work) // The abandoned work must end within the test.
			})
		})
	}
}
