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
)

func TestMetricsNeedATokenThatRBACAllows(t *testing.T) {
	restartManager(t, "--insecure-diagnostics=false")
	ns := cluster.Namespace(t)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: "scraper"}}
	request := &authenticationv1.TokenRequest{}
	ns.Must(cluster.Client.Create(t.Context(), account))
	ns.Must(cluster.Client.SubResource("token").Create(t.Context(), account, request))

	scraper := &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // The certificate is self-signed.
	}}
	await := func(path, token string, code int) (body []byte) {
		t.Helper()
		ns.Eventually(func() error {
			url := "https://" + manager.DiagnosticsAddress() + path
			get, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
			ns.Must(err)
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

	ns.Must(cluster.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: ns.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "capiflags-metrics-reader"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: ns.Name, Name: account.Name}},
	}))
	ns.WantText(string(await("/metrics", request.Status.Token, http.StatusOK)),
		`capiflags_renders_total{result="changed"}`, `capiflags_rejections_total{kind="ProviderTuning"}`,
		"capiflags_render_duration_seconds_bucket")
	await("/debug/pprof/heap", request.Status.Token, http.StatusForbidden)
}
