GOLANGCI := .bin/golangci-lint-v2.12.2
# These two come from their makers as binaries.
BUF      := npx --yes @bufbuild/buf@1.75.0
BIOME    := npx --yes @biomejs/biome@2.3.8

# The tests use this client of the MCP server.
MCP_SDK  := .bin/mcp-sdk-1.32.2

# The tests run these, from conda-forge.
SERVERS  := .bin/servers-1
SERVER_PACKAGES := etcd=3.4 kubernetes-client=1.34 kubernetes-server=1.34 seaweedfs=4.18

# The public test data that `make conformance` reads, in the checkout or in a folder beside it. docs/development.md says what it holds.
CORPUS   ?= $(firstword $(wildcard corpus ../*/corpus))
FUZZTIME ?= 20s

# The site that `make bench` crawls, and one of the crawlers that it runs beside ours.
JDK_DOCS ?= /usr/share/doc/openjdk-17-jre-headless/api
SPIDER   := .bin/spider-rs-0.0.157
# A second site for `make bench-walk`.
PYTHON_DOCS ?= /usr/share/doc/python3/html

VERSION   ?= $(shell sed -n 's/^var Number = "\(.*\)"/\1/p' internal/version/version.go)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

# The end-to-end tests take longest, so they start first.
PACKAGES := ./test/... ./...
# Linking the tests of the others would take longer than running these.
CONFORMANCE_PACKAGES = $(sort $(dir $(shell grep -rl --include='*_test.go' '^//go:build .*conformance' ./pkg ./internal)))

# The product needs no C compiler, and one setting lets every target share the build cache.
export CGO_ENABLED = 0
# Google's storage client is used over HTTP.
export GOFLAGS += -tags=disable_grpc_modules

.PHONY: build browser nginx promtool test-tools test chaos bench race conformance fuzz tools lint checks protobuf generate golden dist
.PHONY: bench-field bench-news bench-latency bench-scale bench-archive bench-limits bench-dashboard bench-logs bench-robots
.PHONY: bench-watch bench-links bench-walk bench-sweep bench-directory

build:
	GOWORK=off go build -o crawlsight ./cmd/crawlsight

browser:
	@.ci/install chromium-headless-shell chromium-headless-shell chrome-headless-shell chromium chromium-browser google-chrome "$$CRAWLSIGHT_CHROME"

nginx:
	@.ci/install nginx-light nginx

promtool:
	@.ci/install prometheus promtool

test-tools: browser nginx promtool $(if $(shell command -v npm),$(MCP_SDK)) $(if $(shell command -v micromamba),$(SERVERS))

# The tests start their own broker and database, and download the database's library if it
# is missing. They mostly wait for those, so more of them run at once than there are cores.
# -count=1 because Go's cache cannot see the binary that the end-to-end tests build. `make lint` does the vetting.
# With GOGC, the linker and the tests spend less time collecting garbage.
test: test-tools
	GOGC=400 go test -count=1 -vet=off -parallel 5 -timeout 20m $(PACKAGES)

# The long tests of a cluster, one at a time. CRAWLSIGHT_TEST_SEED picks other kills.
chaos: browser
	go test -count=1 -parallel 1 -timeout 60m -tags chaos -run Chaos -v ./test

# BENCHFLAGS takes the flags at the top of test/bench/main_test.go, such as -runs 1 -only baseline,crawlsight.
BENCH = CRAWLSIGHT_TEST_CORPUS=$(abspath $(CORPUS)) go test -C test/bench -tags bench -run '^$$' -benchtime 1x -timeout 6h

bench: bench-field bench-news bench-latency

bench-field: nginx $(SPIDER)
	@.ci/install wget wget
	@test -e $(JDK_DOCS)/index.html || .ci/install openjdk-17-doc
	$(BENCH) -bench Field -site $(JDK_DOCS) -spider $(abspath $(SPIDER)) $(BENCHFLAGS)

bench-news:
	$(BENCH) -bench News $(BENCHFLAGS)

bench-latency: browser
	$(BENCH) -bench '^BenchmarkLatency' $(BENCHFLAGS)

bench-scale: browser
	$(BENCH) -bench Scale $(BENCHFLAGS)

bench-archive: browser
	$(BENCH) -bench Archive $(BENCHFLAGS)

bench-sweep:
	$(BENCH) -bench Sweep $(BENCHFLAGS)

bench-directory:
	$(BENCH) -bench Directory $(BENCHFLAGS)

bench-links:
	$(BENCH) -bench Links $(BENCHFLAGS)

bench-walk: nginx
	@test -e $(JDK_DOCS)/index.html || .ci/install openjdk-17-doc
	@test -e $(PYTHON_DOCS)/index.html || .ci/install python3-doc
	$(BENCH) -bench Walk -site $(JDK_DOCS) $(BENCHFLAGS)
	$(BENCH) -bench Walk -site $(PYTHON_DOCS) $(BENCHFLAGS)

bench-watch: browser
	$(BENCH) -bench Watch $(BENCHFLAGS)

bench-limits:
	$(BENCH) -bench 'Limits|Growth' $(BENCHFLAGS)

# The first time takes about half an hour, to store five million pages. CRAWLSIGHT_TEST_BENCH_DATA keeps them.
bench-dashboard:
	go test -run '^$$' -bench Dashboard -benchtime 5x -timeout 2h ./test

bench-logs:
	go test -run '^$$' -bench Logs -benchtime 1x -timeout 2h ./test

bench-robots:
	go test -run '^$$' -bench RobotsLines -benchtime 5x ./test

# The race detector needs a C compiler. The console's own tests make no concurrent requests, and are slow to build.
race:
	CGO_ENABLED=1 go test -race -short -count=1 -vet=off ./internal/bus/... $$(go list ./services/... | grep -v /console)

conformance:
	@test -d "$(CORPUS)" || { echo "No test data: give CORPUS=DIR. docs/development.md says what it holds." >&2; exit 1; }
	CRAWLSIGHT_TEST_CORPUS=$(abspath $(CORPUS)) go test -count=1 -vet=off -tags conformance -run Conformance $(CONFORMANCE_PACKAGES)

fuzz:
	@git grep -Eo '^func Fuzz\w+' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		echo "$$file $$target"; \
		go test "./$$(dirname $$file)" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5s || exit 1; \
	done

tools: $(GOLANGCI)

# The linter's cache holds absolute paths, so one shared with another checkout reports that checkout's files.
lint: export GOLANGCI_LINT_CACHE = $(abspath .bin/lint-cache)
lint: tools
	go vet -tags conformance,chaos,bench,nobuckets $(PACKAGES)
	$(GOLANGCI) run $(PACKAGES)
	$(BUF) lint
	$(BIOME) lint --error-on-warnings --skip=style/noDescendingSpecificity internal/output/webui/static/style.css

# What .ci/run checks beside the tests. A fresh clone has no conformance data.
checks: lint protobuf $(if $(CORPUS),conformance)
	$(if $(CORPUS),,@echo "Skipped for lack of test data: make conformance" >&2)

protobuf:
	$(BUF) generate

generate: protobuf
	go test -count=1 -vet=off ./internal/store -run TestANewDatabase -update
	go run ./cmd/crawlsight rules --format markdown --out docs/rules.md
	go test -count=1 -vet=off ./test -run TestTheViewReference -update

golden: browser
	go test -count=1 -vet=off ./internal/analysis/rules/builtin -update
	go test -count=1 -vet=off ./test -run Golden -update

# The files come from the last commit, so that no filled-in password is packed.
dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		name=crawlsight-$(VERSION)-$$platform; \
		GOWORK=off GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -trimpath -o dist/$$name/crawlsight \
			-ldflags "-s -X github.com/crawlsight/crawlsight/internal/version.Number=$(VERSION)" ./cmd/crawlsight && \
		git ls-files LICENSE README.md CHANGELOG.md docs deploy/k8s | while read -r file; do mkdir -p "dist/$$name/$$(dirname $$file)"; git show "HEAD:$$file" >"dist/$$name/$$file"; done && \
		tar -C dist -czf dist/$$name.tar.gz $$name && rm -r dist/$$name || exit 1; \
	done
	cd dist && shasum -a 256 *.tar.gz >SHA256SUMS

# Building it takes minutes, so conda-forge's build is tried first.
.bin/golangci-lint-v%:
	{ command -v micromamba && micromamba create -qy -p $(abspath .bin/conda) --override-channels -c conda-forge golangci-lint=$* && cp .bin/conda/bin/golangci-lint .bin; } || \
		GOBIN=$(abspath .bin) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$*
	rm -rf .bin/conda
	mv .bin/golangci-lint $@

$(SERVERS):
	micromamba create -qy -p $(abspath $@) --override-channels -c conda-forge $(SERVER_PACKAGES) || { rm -rf $@; exit 1; }

.bin/spider-rs-%:
	npm install --prefix $@ --no-audit --no-fund --ignore-scripts @spider-rs/spider-rs@$* || { rm -rf $@; exit 1; }

.bin/mcp-sdk-%:
	npm install --prefix $@ --no-audit --no-fund --ignore-scripts @modelcontextprotocol/sdk@$* || { rm -rf $@; exit 1; }
