.PHONY: faults
faults: tools ## Run every fault trial, the slow ones too, and a long model-based test
	go test -race -count=1 -timeout 30m ./test/faults -slow
	go test -count=1 -timeout 30m ./test/integration -run '^TestAnySequence' -seeds 100
