package framework

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"time"
)

const loopback = "127.0.0.1"

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// reservePorts finds TCP ports that stay free while their owner restarts. They
// lie below the range that the kernel hands out, and holding the UDP port of
// the same number keeps other test processes from taking them.
func (c *Cluster) reservePorts(ports ...*int) error {
	for _, port := range ports {
		for attempt := 0; *port == 0; attempt++ {
			if attempt == 1000 {
				return errors.New("no free port on loopback between 20000 and 30000")
			}
			candidate := 20000 + rand.IntN(10000) //nolint:gosec // A port is not a secret.
			claim, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(loopback), Port: candidate})
			if err != nil {
				continue
			}
			c.atStop(func() { _ = claim.Close() })
			local := &net.TCPAddr{IP: net.ParseIP(loopback), Port: candidate}
			if probe, err := net.ListenTCP("tcp", local); err == nil {
				_ = probe.Close()
				*port = candidate
			}
		}
	}
	return nil
}

// plainHTTP uses no proxy and keeps no connections.
var plainHTTP = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

func get(ctx context.Context, url string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := plainHTTP.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
