package expand_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// provider returns a file with one resource, whose spec has a version and the given block of YAML.
func provider(kind, name, version, spec string) files {
	const format = "apiVersion: operator.cluster.x-k8s.io/v1alpha2\nkind: %sProvider\nmetadata: {name: %s}\n" +
		"spec:\n  version: %s\n%s"
	return files{"p.yaml": fmt.Sprintf(format, kind, name, version, spec)}
}

func TestResourceGetsItsReleasesContainerAndFlags(t *testing.T) {
	const probe = "  manager: {health: {healthProbeBindAddress: ':9441'}}\n"
	tests := map[string]struct {
		scenario

		holds []string
	}{
		"the container is not named manager": {
			scenario{files: provider("ControlPlane", "kamaji", "v0.20.0", probe)},
			[]string{"name: controller", `--health-probe-bind-address: ":9441"`},
		},
		"the container is named manager": {
			scenario{files: provider("Infrastructure", "kubekey", "v3.1.12", workers)},
			[]string{"name: manager"},
		},
		"a sidecar comes first": {
			scenario{ordered: true,
				files: provider("Infrastructure", "virtink", "v0.7.0", "  manager: {verbosity: 2}\n")},
			[]string{"containers/1/args"},
		},
		"the release ships args but no --flag=value": {
			scenario{ordered: true, files: provider("ControlPlane", "kamaji", "v0.20.0", probe)},
			[]string{"value: --health-probe-bind-address=:9441", "!containers:"},
		},
		"two flags of the map move to the patch": {
			scenario{ordered: true,
				files: files{"p.yaml": pinned + inMap("--vspherevm-concurrency: '5', --sync-period: 5m")}},
			[]string{"value: --vspherevm-concurrency=5", "value: --sync-period=5m", "!containers:"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.create(t)
			if _, errors := test.write(t); len(errors) > 0 {
				t.Fatal(errors)
			}
			content, err := os.ReadFile("p.yaml")
			if err != nil {
				t.Fatal(err)
			}
			expectText(t, "p.yaml", string(content), test.holds)
		})
	}
}

func inMap(args string) string {
	return "  deployment: {containers: [{name: manager, args: {" + args + "}}]}\n"
}

func TestOrderedKeepsAnOrderThatIsAlreadyFixed(t *testing.T) {
	const patch = `  patches:
  - target: {kind: Deployment, name: capv-controller-manager}
    patch: |
      # Written by capiflags expand --ordered.
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --vspherevm-concurrency=5
`
	ignoresMap := provider("RuntimeExtension", "nutanix", "v0.47.0", "  manager: {verbosity: 3}\n"+strings.NewReplacer(
		"capv-controller-manager", "cluster-api-runtime-extensions-nutanix",
		"--vspherevm-concurrency=5", "--health-probe-bind-address=:9441").Replace(patch))
	for name, content := range map[string]string{
		"one flag in the map":                    pinned + inMap("--sync-period: 5m"),
		"one flag in the map beside a patch":     pinned + inMap("--sync-period: 5m") + patch,
		"only a patch":                           pinned + patch,
		"a Deployment that only a patch reaches": ignoresMap["p.yaml"],
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario{ordered: true, files: files{"p.yaml": content}}
			s.create(t)
			if saved, errors := s.write(t); len(saved)+len(errors) > 0 {
				t.Errorf("wrote %v; errors: %v", saved, errors)
			}
		})
	}
}

func TestSettingIsNotRemovedForAnAssumedRelease(t *testing.T) {
	s := scenario{files: provider("Infrastructure", "linode-linode", "v0.99.0", "  manager: {syncPeriod: 5m}\n")}
	s.create(t)
	_, errors := s.write(t)
	expectText(t, "the errors", strings.Join(errors, "\n"), []string{"pinned version"})
}
