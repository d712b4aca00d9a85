.PHONY: demo bench-cluster
demo: tools ## Show translation and validation on a throwaway control plane
	go test -C test/integration -run '^TestDemo$$'

bench-cluster: tools ## Measure the manager on a real API server
	go test ./test/bench -run '^$$' -bench '^BenchmarkCluster' -benchtime 1x -timeout 20m
