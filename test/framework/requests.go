package framework

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	controllersUser = "system:kube-controller-manager"
	kubeletUser     = "kubelet"
)

// A watch is logged when it starts and other requests when they end, so each is logged once.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, users: ["system:apiserver", "system:anonymous", "` + controllersUser + `", "` + kubeletUser + `"]}
- {level: Metadata, verbs: [watch], omitStages: [ResponseComplete]}
- {level: Metadata}
`

// Request is one request that the API server answered.
type Request struct {
	User string
	Verb string
	// Resource is the plural, with any subresource, as in
	// providertunings/status. It is empty for discovery.
	Resource        string
	Namespace, Name string
	// Code is the HTTP status.
	Code     int
	DryRun   bool
	Received time.Time

	// credential identifies the token or the certificate that the request came with.
	credential string
}

// Requests is a list of requests, in the order in which they were answered.
type Requests []Request

// Where keeps the requests for which keep is true.
func (rs Requests) Where(keep func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !keep(r) })
}

// By keeps one user's requests, such as [ManagerUser]'s.
func (rs Requests) By(user string) Requests {
	return rs.Where(func(r Request) bool { return r.User == user })
}

// In keeps the requests in one namespace.
func (rs Requests) In(namespace string) Requests {
	return rs.Where(func(r Request) bool { return r.Namespace == namespace })
}

// On keeps the requests for the given resources.
func (rs Requests) On(resources ...string) Requests {
	return rs.Where(func(r Request) bool { return slices.Contains(resources, r.Resource) })
}

// Verb keeps the requests with the given verbs.
func (rs Requests) Verb(verbs ...string) Requests {
	return rs.Where(func(r Request) bool { return slices.Contains(verbs, r.Verb) })
}

// Writes keeps the attempts to change something, failed ones too. Dry runs and
// leader election's leases are left out.
func (rs Requests) Writes() Requests {
	return rs.Verb("create", "update", "patch", "delete", "deletecollection").
		Where(func(r Request) bool { return !r.DryRun && r.Resource != "leases" })
}

// String lists the requests, one per line.
func (rs Requests) String() string {
	var text strings.Builder
	for _, r := range rs {
		fmt.Fprintf(&text, "%s %s %s %s %s/%s %d\n",
			r.Received.Format("15:04:05.000"), r.User, r.Verb, r.Resource, r.Namespace, r.Name, r.Code)
	}
	return text.String()
}

// Requests returns the answered requests that the API server received at or
// after since. The control plane's own requests are left out. So are those of a manager
// that had stopped by then, because a busy API server can take up a request after its sender has ended.
func (c *Cluster) Requests(since time.Time) (Requests, error) {
	c.audit.mu.Lock()
	defer c.audit.mu.Unlock()
	if err := c.audit.catchUp(); err != nil {
		return nil, fmt.Errorf("reading the audit log: %w", err)
	}
	return c.audit.requests.Where(func(r Request) bool {
		ended, retired := c.audit.retired[r.credential]
		return !r.Received.Before(since.Truncate(time.Microsecond)) && (!retired || ended.After(since))
	}), nil
}

type auditLog struct {
	path string

	mu       sync.Mutex
	offset   int64
	requests Requests
	// retired holds, by credential, when a run of a manager ended.
	retired map[string]time.Time
}

// retire notes that the process with this token has ended. Only the first call for a token counts.
func (a *auditLog) retire(access Access) {
	if access.Config == nil {
		return
	}
	// The audit log names a ServiceAccount's token by the claim jti.
	var claims struct{ JTI string }
	payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(access.Config.BearerToken, ".")[1])
	_ = json.Unmarshal(payload, &claims)
	credential := "JTI=" + claims.JTI
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, retired := a.retired[credential]; !retired {
		a.retired[credential] = time.Now()
	}
}

type auditEvent struct {
	Verb       string
	RequestURI string
	User       struct {
		Username string
		Extra    map[string][]string
	}
	ObjectRef                struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct{ Code int }
	RequestReceivedTimestamp time.Time
}

func (a *auditLog) catchUp() error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(a.offset, io.SeekStart); err != nil {
		return err
	}
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil // The next call reads a half-written line again.
		} else if err != nil {
			return err
		}
		a.offset += int64(len(line))
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return err
		}
		a.requests = append(a.requests, Request{
			User:      event.User.Username,
			Verb:      event.Verb,
			Resource:  strings.TrimSuffix(event.ObjectRef.Resource+"/"+event.ObjectRef.Subresource, "/"),
			Namespace: event.ObjectRef.Namespace,
			Name:      event.ObjectRef.Name,
			Code:      event.ResponseStatus.Code,
			DryRun:    strings.Contains(event.RequestURI, "dryRun="),
			Received:  event.RequestReceivedTimestamp,

			credential: strings.Join(event.User.Extra["authentication.kubernetes.io/credential-id"], ""),
		})
	}
}
