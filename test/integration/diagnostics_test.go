package integration

import (
	"crypto/tls"
	"io"
	"net/http"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/test/integration/site"
)

func TestMetricsNeedATokenThatRBACAllows(t *testing.T) {
	restartManager(t, "--insecure-diagnostics=false")
	s := site.New(t, cluster)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "scraper"}}
	request := &authenticationv1.TokenRequest{}
	s.Must(cluster.Client.Create(t.Context(), account))
	s.Must(cluster.Client.SubResource("token").Create(t.Context(), account, request))

	scraper := &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // The endpoint signs its own certificate.
	}}
	await := func(path, token string, code int) (body []byte) {
		t.Helper()
		s.Eventually(func() error {
			get, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+manager.DiagnosticsAddress()+path, nil)
			s.Must(err)
			get.Header.Set("Authorization", "Bearer "+token)
			response, err := scraper.Do(get)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if body, err = io.ReadAll(response.Body); err != nil {
				return err
			}
			return errorIf(response.StatusCode != code, path+" answers "+response.Status)
		})
		return body
	}
	await("/metrics", "", http.StatusUnauthorized)
	await("/metrics", "not-a-token", http.StatusUnauthorized)
	await("/metrics", request.Status.Token, http.StatusForbidden)

	s.Must(cluster.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: s.Namespace},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "capiflags-metrics-reader"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.Namespace, Name: account.Name}},
	}))
	s.WantText(string(await("/metrics", request.Status.Token, http.StatusOK)),
		`capiflags_renders_total{result="changed"}`, `capiflags_rejections_total{kind="ProviderTuning"}`, "capiflags_render_duration_seconds_bucket")
	await("/debug/pprof/heap", request.Status.Token, http.StatusForbidden)
}
