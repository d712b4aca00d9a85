package framework

import (
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Relay passes TCP connections on loopback to its backends round-robin, as a
// Service does. With no backend it closes them.
type Relay struct {
	listener       net.Listener
	sent, received atomic.Int64
	delay          atomic.Int64

	mu       sync.Mutex
	backends []string
	only     string
	state    relayState
	turn     int
	open     map[net.Conn]struct{}
}

type relayState int

const (
	passing relayState = iota
	cut
	stalled
)

func newRelay() (*Relay, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return nil, err
	}
	r := &Relay{listener: listener, open: map[net.Conn]struct{}{}}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(conn)
		}
	}()
	return r, nil
}

// Address returns the host and port that clients dial.
func (r *Relay) Address() string { return r.listener.Addr().String() }

// Bytes returns how much clients have sent and received so far, TLS included.
func (r *Relay) Bytes() (sent, received int64) { return r.sent.Load(), r.received.Load() }

// Delay holds each answer back for d, as a distant server would.
func (r *Relay) Delay(d time.Duration) { r.delay.Store(int64(d)) }

// Cut closes every connection, open or new, until [Relay.Restore].
func (r *Relay) Cut() { r.set(cut, "") }

// Stall closes the open connections and leaves new ones unanswered, so that
// clients time out, until [Relay.Restore].
func (r *Relay) Stall() { r.set(stalled, "") }

// Only sends every request to one replica until [Relay.Restore]. Without it,
// the API server stays with whichever replica its connection reached.
func (r *Relay) Only(m *Manager) { r.set(passing, address(m.webhookPort)) }

// Restore passes connections to all backends again.
func (r *Relay) Restore() { r.set(passing, "") }

func (r *Relay) set(state relayState, only string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A client may lose a request on a connection that is closed while in use, so
	// only the connections that must end are closed.
	keep := state == passing && r.state == passing && (only == "" || only == r.only)
	r.state, r.only = state, only
	if !keep {
		for conn := range r.open {
			_ = conn.Close()
		}
	}
}

func (r *Relay) add(backend string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.backends, backend) {
		r.backends = append(r.backends, backend)
	}
}

func (r *Relay) remove(backend string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backends = slices.DeleteFunc(r.backends, func(b string) bool { return b == backend })
}

func (r *Relay) close() {
	_ = r.listener.Close()
	r.Cut()
}

// admit records conn and returns the backends to try, in order.
func (r *Relay) admit(conn net.Conn) ([]string, relayState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[conn] = struct{}{}
	switch {
	case r.state != passing || len(r.backends) == 0:
		return nil, r.state
	case r.only != "":
		return []string{r.only}, passing
	}
	r.turn = (r.turn + 1) % len(r.backends)
	return slices.Concat(r.backends[r.turn:], r.backends[:r.turn]), passing
}

func (r *Relay) serve(front net.Conn) {
	defer func() {
		_ = front.Close()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, front)
	}()
	backends, state := r.admit(front)
	if state == stalled {
		_, _ = io.Copy(io.Discard, front)
	}
	for _, backend := range backends {
		back, err := new(net.Dialer).Dial("tcp", backend)
		if err != nil {
			continue
		}
		go func() {
			_, _ = io.Copy(counted{back, &r.sent}, front)
			_ = back.Close()
		}()
		r.answer(counted{front, &r.received}, back)
		return
	}
}

// answer reads ahead of its writes, so that delays overlap instead of adding up.
func (r *Relay) answer(front io.Writer, back net.Conn) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, 1024)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, 32<<10); ; {
			n, err := back.Read(buffer)
			chunks <- chunk{slices.Clone(buffer[:n]), time.Now().Add(time.Duration(r.delay.Load()))}
			if err != nil {
				return
			}
		}
	}()
	for c := range chunks {
		time.Sleep(time.Until(c.due))
		if _, err := front.Write(c.data); err != nil {
			_ = back.Close()
		}
	}
}

type counted struct {
	to    io.Writer
	total *atomic.Int64
}

func (c counted) Write(p []byte) (int, error) {
	c.total.Add(int64(len(p)))
	return c.to.Write(p)
}
