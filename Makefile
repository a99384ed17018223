# The tools are built from source, at these versions, into .bin.
BUF      := .bin/buf-v1.75.0
GOLANGCI := .bin/golangci-lint-v2.15.0

# The public test data that `make conformance` reads; docs/development.md says what it holds.
CORPUS   ?= ../shared/corpus
FUZZTIME ?= 20s

PACKAGES := ./... ./test/...

# The product needs no C compiler, and one setting lets every target share the build cache.
export CGO_ENABLED = 0

.PHONY: build browser test race conformance fuzz lint generate

build:
	GOWORK=off go build -o crawlsight ./cmd/crawlsight

browser:
	@.ci/install-browser

# The tests start their own broker and database, and download the database's library if it
# is missing. They mostly wait for those, so more of them run at once than there are cores.
# -count=1 because Go's cache cannot see the binary that the end-to-end tests build.
test: browser
	go test -count=1 -parallel 6 -timeout 20m $(PACKAGES)

race:
	CGO_ENABLED=1 go test -race -timeout 20m ./internal/... ./services/...

conformance:
	CRAWLSIGHT_TEST_CORPUS=$(abspath $(CORPUS)) go test -count=1 -tags conformance -run Conformance ./pkg/... ./internal/wall

fuzz:
	@git grep -Eo '^func Fuzz\w+' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$file $$target"; \
		go test "./$$(dirname $$file)" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) || exit 1; \
	done

lint: $(GOLANGCI) $(BUF)
	go vet -tags conformance $(PACKAGES)
	$(GOLANGCI) run $(PACKAGES)
	$(BUF) lint

generate: $(BUF)
	$(BUF) generate
	go run ./cmd/crawlsight rules --format markdown --out docs/rules.md

.bin/buf-%:
	GOBIN=$(abspath .bin) go install github.com/bufbuild/buf/cmd/buf@$*
	mv .bin/buf $@

.bin/golangci-lint-%:
	GOBIN=$(abspath .bin) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
	mv .bin/golangci-lint $@
