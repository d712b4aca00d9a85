package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressShowsOnlyAfterTheDelayAndIsCleared(t *testing.T) {
	for wait, want := range map[time.Duration]string{
		progressDelay - time.Millisecond: "",
		progressDelay + time.Millisecond: "\r\x1b[KBuilding charts/a\r\x1b[K",
	} {
		synctest.Test(t, func(t *testing.T) {
			var terminal strings.Builder
			report, stop := showProgress(&terminal, progressDelay)
			report("Building charts/a")
			time.Sleep(wait)
			if stop(); terminal.String() != want {
				t.Errorf("after %s the terminal has %q, want %q", wait, terminal.String(), want)
			}
		})
	}
}
