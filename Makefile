# Static builds without the command-line library's man page generator start faster.
BUILD = CGO_ENABLED=0 go build -trimpath -tags urfave_cli_no_docs

.PHONY: build test

build:
	$(BUILD) -o bin/ ./cmd/...

test:
	go test $(TESTFLAGS) ./...
