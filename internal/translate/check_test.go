package translate_test

import "testing"

func TestListenAddressInADeployment(t *testing.T) {
	scenarios := map[string]scenario{}
	add := func(errors, warnings string, addresses ...string) {
		for _, address := range addresses {
			for _, flag := range []string{"--diagnostics-address=", "--health-addr=", "--profiler-address="} {
				arg := flag + address
				scenarios[arg] = scenario{release: core, args: arg, errors: errors, warnings: warnings}
			}
		}
	}
	add("", "", "", "0", ":0", ":", "localhost:", ":7000", ":07000", ":+7000", "0.0.0.0:7000", "[::]:7000",
		"[fe80::1%eth0]:7000", "my-pod.example.com:7000", ":http", ":https", "$(ADDRESS)", "$(POD_IP):7000", ":$(PORT)",
		"${ADDRESS}", "${ADDRESS:=:7000}")
	add("", "caution", ":http-alt", "localhost:metrics")
	add("invalid-value", "", "7000", "localhost", ":7000}", ":70000", ":-1", "::7000", "[::1]", "http://localhost:7000",
		":7000/metrics", "*:7000", `":7000"`, "false", "${ADDRESS:=7000}")
	runScenarios(t, scenarios)
}

func TestValueInADeploymentIsAnErrorOnlyIfItStopsTheProgram(t *testing.T) {
	const invalid = "invalid-value"
	runScenarios(t, map[string]scenario{
		"a variable that nothing fills": {release: core, args: "--health-addr=${ADDRESS}", live: true, errors: invalid},
		"a port out of range": {
			release: core, args: "--webhook-port=94430", errors: invalid, warnings: "caution",
		},
		"a negative burst": {release: core, args: "--kube-api-burst=-1", errors: invalid},
		"a burst without a limiter": {
			release: core, args: "--kube-api-burst=-1 --kube-api-qps=-1", warnings: invalid,
		},
		"no workers":                  {release: core, args: "--machine-concurrency=0", warnings: invalid},
		"a profiler that may fail":    {release: aws, args: "--profiler-address=6060", warnings: invalid},
		"an address that is replaced": {release: core, args: "--health-addr=9440 --health-addr=:9440"},
		"an address that a tuning fixes": {
			release: core, args: "--health-addr=9440", tuning: `{flags: {health-addr: ":9440"}}`,
			want: "--health-addr=:9440",
		},
		"an address that is not read": {
			release: "cluster-api@v1.6.0", args: "--metrics-bind-addr=:8080 --diagnostics-address=8443",
			warnings: invalid,
		},
	})
}
