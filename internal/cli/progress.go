package cli

import (
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/text"
)

// progressDelay is how long a run stays silent.
const progressDelay = 2 * time.Second

// canRedraw reports whether a line that was written to w can be replaced.
func canRedraw(w io.Writer) bool { return isTerminal(w) && os.Getenv("TERM") != "dumb" }

// showProgress shows the latest line that was reported, from a delay on and until it is stopped.
func showProgress(terminal io.Writer, delay time.Duration) (report func(string), stop func()) {
	var latest atomic.Pointer[string]
	latest.Store(new(""))
	return func(line string) { latest.Store(&line) }, redraw(terminal, delay, func() string { return *latest.Load() })
}

// showCountdown draws a bar on a terminal until stop is called. Elsewhere it writes one line.
func showCountdown(w io.Writer, interval time.Duration) (stop func()) {
	if !canRedraw(w) {
		_ = printf(w, "Sampling for %s.\n", text.Duration(interval))
		return func() {}
	}
	start := time.Now()
	return redraw(w, 0, func() string { return report.Progress(time.Since(start), interval) })
}

// redraw keeps one line of a terminal up to date from a delay on, and clears it when it is stopped.
func redraw(terminal io.Writer, delay time.Duration, line func() string) (stop func()) {
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		const clearLine = "\r\x1b[K"
		shown := false
		for wait := delay; ; wait = time.Second / 10 {
			select {
			case <-done:
				if shown {
					_, _ = io.WriteString(terminal, clearLine) // Progress is not worth an error.
				}
				return
			case <-time.After(wait):
				_, _ = io.WriteString(terminal, clearLine+text.Clip(line(), 72))
				shown = true
			}
		}
	}()
	return func() { close(done); <-stopped }
}
