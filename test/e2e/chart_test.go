package e2e

import (
	"context"
	"encoding/base64"
	"fmt"

	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

var managerKey = client.ObjectKey{Namespace: framework.ManagerNamespace, Name: framework.ManagerName}

// chartValues spare the tests the pauses between rollouts.
const chartValues = `
image: {repository: ` + managerImage + `, tag: dev}
certificate: {existingSecret: tls}
controller: {writeInterval: 0s, statusUpdateFrequency: 1s}
`

// installChart installs or upgrades our chart, with further arguments for Helm.
func installChart(ctx context.Context, args ...string) error {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("capiflags-webhook.capiflags-system.svc", nil, nil)
	if err != nil {
		return err
	}
	encode := base64.StdEncoding.EncodeToString
	if err := tryApply(ctx, fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: capiflags-system}}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: tls, namespace: capiflags-system}, data: {ca.crt: %[1]s, tls.crt: %[1]s, tls.key: %s}}", encode(certPEM), encode(keyPEM))); err != nil {
		return err
	}
	args = append([]string{"upgrade", "--install", "capiflags", root + "/config/chart",
		"--namespace", managerKey.Namespace, "--create-namespace", "--values=-"}, args...)
	if _, err := node.Tool(ctx, "helm", chartValues, args...); err != nil {
		return err
	}
	return awaitRollout(ctx, managerKey)
}
