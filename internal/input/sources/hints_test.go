package sources_test

import (
	"testing"

	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestAMentionAloneIsNoHintOfAProvider(t *testing.T) {
	reader := sources.NewScanner(translate.Builtin())
	for text, want := range map[string]bool{
		"apiVersion: operator.cluster.x-k8s.io/v1alpha2":            true,
		"apiGroups: [operator.cluster.x-k8s.io]":                    false,
		"kind: Deployment\nimage: example.com/capd-manager:v1.11.0": true,
		"kind: MachineDeployment\ncluster.x-k8s.io/provider: aws":   false,
		"kind: HelmRelease\nchart: cluster-api-operator\n":          true,
		"kind: HelmRelease\ncluster-api-operator: {enabled: true}":  false,
	} {
		if got := reader.Of([]byte(text)).MayContainProvider(); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
