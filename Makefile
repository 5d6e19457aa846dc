# Static builds without the command-line library's man page generator start faster.
BUILD_FLAGS = -trimpath -tags urfave_cli_no_docs
BUILD = CGO_ENABLED=0 go build $(BUILD_FLAGS)
# On these targets the wrapper starts in internal/base/startup, before the Go runtime.
ENTRY_TARGETS = linux_amd64 linux_arm64
ENTRY = -E=github.com/fatal-guard/fatal-guard/internal/base/startup.entry
# $(call ldflags,TARGET,FLAGS) gives FLAGS to the linker for both programs, and ENTRY for the wrapper.
ldflags = -ldflags='$(2)' $(if $(filter $(ENTRY_TARGETS),$(1)),-ldflags='./cmd/fatal-guard=$(2) $(ENTRY)')
# $(call build_for,TARGET,FLAGS) is the start of a command that cross-compiles.
build_for = GOOS=$(word 1,$(subst _, ,$(1))) GOARCH=$(word 2,$(subst _, ,$(1))) $(BUILD) $(call ldflags,$(1),$(2))
TARGET = $(shell go env GOOS)_$(shell go env GOARCH)
SYSTEMS = linux darwin windows
# Tests that need more than Go are behind these tags.
SLOW_TESTS = oom guest wine dist

LINT_VERSION = v2.15.0
LINT = .tools/golangci-lint-$(LINT_VERSION)/golangci-lint

# The tests and the benchmark of export use this OpenTelemetry Collector.
COLLECTOR = .tools/collector

.PHONY: build install demo collector mcp-client test test-oom test-stacks bench cross vet lint clean

build:
	$(BUILD) $(call ldflags,$(TARGET)) -o bin/ ./cmd/...

# Installs where go install does: in GOBIN, which is ~/go/bin by default.
install:
	CGO_ENABLED=0 go install $(BUILD_FLAGS) $(call ldflags,$(TARGET)) ./cmd/...

# The demo keeps its project and its store in bin/demo.
demo: build
	@sh examples/demo/run.sh bin

test:
	go test $(TESTFLAGS) ./...

collector: $(COLLECTOR)

$(COLLECTOR): $(wildcard test/collector/*)
	CGO_ENABLED=0 go build -C test/collector -buildvcs=false -gcflags=all=-dwarf=false -ldflags='-s -w' -o $(abspath $@) .

# The official TypeScript client, for a test of tombstone2draft mcp.
mcp-client:
	npm install --silent --no-save --ignore-scripts --prefix .tools/mcp-client @modelcontextprotocol/client@2.6.0

test-oom:
	go test -tags oom -count=1 -v ./test/oom

# GUEST can be amd64 or arm64. The default is both.
test-stacks:
	go test -tags guest -count=1 -v -timeout 30m -run 'UnderYama/$(GUEST)' ./test/stacks

# BENCHFLAGS can be "-only flood" or "-scale 10".
bench: build collector
	go run ./test/bench $(BENCHFLAGS)

# Compiles for every system that has a package, and keeps nothing.
cross:
	$(foreach target,$(TARGETS),$(call build_for,$(target)) ./cmd/... &&) true

vet:
	for system in $(SYSTEMS); do GOOS=$$system go vet -tags '$(SLOW_TESTS)' ./... || exit; done

lint: $(LINT)
	for system in $(SYSTEMS); do GOOS=$$system $(LINT) run --build-tags '$(SLOW_TESTS)' ./... || exit; done

$(LINT):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

clean:
	rm -rf bin dist .tools

-include packaging/dist.mk
