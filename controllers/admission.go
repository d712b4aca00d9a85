package controllers

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type timeoutKey struct{}

// withTimeout notes how long the API server says that it will wait.
func withTimeout(ctx context.Context, r *http.Request) context.Context {
	if timeout, err := time.ParseDuration(r.URL.Query().Get("timeout")); err == nil && timeout > 0 {
		return context.WithValue(ctx, timeoutKey{}, timeout)
	}
	return ctx
}

// readBudget is how long a webhook may read, so that it still answers in time.
func readBudget(ctx context.Context) time.Duration {
	timeout, ok := ctx.Value(timeoutKey{}).(time.Duration)
	if !ok {
		timeout = 5 * time.Second
	}
	return timeout * 3 / 5
}

// failOpen admits a request on which handle panics. The server's own recovery
// would deny it, whatever the failure policy.
func failOpen(handle admission.HandlerFunc) admission.HandlerFunc {
	return func(ctx context.Context, req admission.Request) (response admission.Response) {
		defer func() {
			if cause := recover(); cause != nil {
				response = passOver(ctx, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
			}
		}()
		return handle(ctx, req)
	}
}

// passOver admits a request that could not be looked at.
func passOver(ctx context.Context, err error) admission.Response {
	log.FromContext(ctx).Error(err, "Admitting the request unchecked")
	uncheckedRequests.Inc()
	return admission.Allowed("").WithWarnings("capiflags could not check this request; see the log of capiflags-manager")
}

func failClosed(response admission.Response, err error) admission.Response {
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, fmt.Errorf("capiflags cannot judge the resource: %w", err))
	}
	return response
}
