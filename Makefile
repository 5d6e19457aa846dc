# Static builds without the command-line library's man page generator start faster.
BUILD = CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs
SYSTEMS = linux darwin windows
# Tests that need more than Go are behind these tags.
SLOW_TESTS = oom wine dist

LINT_VERSION = v2.15.0
LINT = .tools/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build demo test test-oom bench cross vet lint clean

build:
	$(BUILD) -o bin/ ./cmd/...

# The demo keeps its store and its draft in bin/demo.
demo: build
	rm -rf bin/demo
	$(BUILD) -trimpath=false -o bin/demo/shop ./examples/crash
	! FATAL_GUARD_DIR=bin/demo/store FATAL_CRASH_OUT= bin/fatal-guard --tombstone-out bin/demo/tombstone.json -- bin/demo/shop
	bin/tombstone2draft --drafts-dir bin/demo/drafts --from-file bin/demo/tombstone.json
	@cat bin/demo/drafts/*.md

test:
	go test $(TESTFLAGS) ./...

test-oom:
	go test -tags oom -count=1 -v ./test/oom

# BENCHFLAGS can be "-only flood" or "-scale 10".
bench: build
	go run ./test/bench $(BENCHFLAGS)

# Compiles for every system that has a package, and keeps nothing.
cross:
	for target in $(TARGETS); do GOOS=$${target%_*} GOARCH=$${target#*_} $(BUILD) ./cmd/... || exit; done

vet:
	for system in $(SYSTEMS); do GOOS=$$system go vet -tags '$(SLOW_TESTS)' ./... || exit; done

lint: $(LINT)
	for system in $(SYSTEMS); do GOOS=$$system $(LINT) run --build-tags '$(SLOW_TESTS)' ./... || exit; done

$(LINT):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

clean:
	rm -rf bin dist .tools

-include packaging/dist.mk
