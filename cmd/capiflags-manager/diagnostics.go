package main

import (
	"fmt"
	"net/http"
	"net/http/pprof"
	"strings"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// diagnosticsOptions serves metrics and profiles as Cluster API's managers do.
func diagnosticsOptions(o options) metrics.Options {
	if o.insecureDiagnostics {
		return metrics.Options{BindAddress: o.diagnosticsAddress}
	}
	return metrics.Options{
		BindAddress:    o.diagnosticsAddress,
		SecureServing:  true,
		TLSOpts:        o.tlsOptions(),
		FilterProvider: newAuthFilter,
		ExtraHandlers: map[string]http.Handler{
			"/debug/pprof/":        http.HandlerFunc(pprof.Index),
			"/debug/pprof/profile": http.HandlerFunc(pprof.Profile),
			"/debug/pprof/trace":   http.HandlerFunc(pprof.Trace),
		},
	}
}

// newAuthFilter stands in for controller-runtime's filter, which links k8s.io/apiserver, CEL and gRPC, and so takes
// the manager to its memory budget of 64 MiB or beyond.
func newAuthFilter(config *rest.Config, httpClient *http.Client) (metrics.Filter, error) {
	c, err := client.New(config, client.Options{HTTPClient: httpClient})
	return func(logger logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			code, err := authorize(c, r)
			if err != nil {
				logger.Error(err, "Refusing a diagnostics request")
			}
			if code != http.StatusOK {
				http.Error(w, http.StatusText(code), code)
				return
			}
			next.ServeHTTP(w, r)
		}), nil
	}, err
}

// authorize returns 200 if the API server accepts the request's token and RBAC allows its path. Otherwise it returns
// the status with which to refuse the request.
func authorize(c client.Writer, r *http.Request) (int, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	identity := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if err := c.Create(r.Context(), identity); err != nil {
		return http.StatusInternalServerError, fmt.Errorf("reviewing the token: %w", err)
	}
	if !identity.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}
	user := identity.Status.User
	spec := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{
			Path: r.URL.Path, Verb: strings.ToLower(r.Method),
		},
	}
	for key, values := range user.Extra {
		spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	review := &authorizationv1.SubjectAccessReview{Spec: spec}
	if err := c.Create(r.Context(), review); err != nil {
		return http.StatusInternalServerError, fmt.Errorf("reviewing access: %w", err)
	}
	if !review.Status.Allowed {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, nil
}
