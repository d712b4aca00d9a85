package main

import (
	"fmt"
	"net/http"
	"net/http/pprof"
	"strings"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authentication "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// diagnosticsOptions serves metrics and profiles as Cluster API's managers do.
// Their helper would link k8s.io/apiserver, CEL, gRPC and OpenTelemetry to send
// two kinds of request.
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

// authorizer admits a caller if the API server accepts their token and RBAC
// allows them the request's path.
type authorizer struct {
	tokens authentication.TokenReviewInterface
	access authorization.SubjectAccessReviewInterface
}

func newAuthFilter(config *rest.Config, client *http.Client) (metrics.Filter, error) {
	authn, err := authentication.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	authz, err := authorization.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	a := authorizer{tokens: authn.TokenReviews(), access: authz.SubjectAccessReviews()}
	return func(logger logr.Logger, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			code, err := a.authorize(r)
			if err != nil {
				logger.Error(err, "Refusing a diagnostics request")
			}
			if code != http.StatusOK {
				http.Error(w, http.StatusText(code), code)
				return
			}
			next.ServeHTTP(w, r)
		}), nil
	}, nil
}

// authorize returns 200 for an allowed request, and else the status to refuse it with.
func (a authorizer) authorize(r *http.Request) (int, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	identity, err := a.tokens.Create(r.Context(), &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, fmt.Errorf("reviewing the token: %w", err)
	}
	if !identity.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}
	user := identity.Status.User
	spec := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Path: r.URL.Path, Verb: strings.ToLower(r.Method)},
	}
	for key, values := range user.Extra {
		spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	review, err := a.access.Create(r.Context(), &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, fmt.Errorf("reviewing access: %w", err)
	}
	if !review.Status.Allowed {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, nil
}
