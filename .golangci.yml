version: "2"

run:
  build-tags: [conformance, chaos, bench, nobuckets]

linters:
  default: standard
  disable: [govet] # `make lint` runs go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - gocyclo
    - lll
    - misspell
    - nilnesserr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        # Each group may import proto, pkg, base, version, itself, and the groups that it lists.
        pkg:
          list-mode: lax
          files: ["**/pkg/**", "!$test"]
          deny: &project
            - pkg: github.com/crawlsight/crawlsight/internal
              desc: it is not among the groups that this one may import; see docs/architecture.md
            - pkg: github.com/crawlsight/crawlsight/services
              desc: only cmd imports a service; services talk over the bus
          allow:
            - github.com/crawlsight/crawlsight/internal/base
        base:
          list-mode: lax
          files: ["**/internal/base/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
        model:
          list-mode: lax
          files: ["**/internal/model/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
        fix:
          list-mode: lax
          files: ["**/internal/fix/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/fix
        analysis:
          list-mode: lax
          files: ["**/internal/analysis/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/fix
            - github.com/crawlsight/crawlsight/internal/analysis
        gather:
          list-mode: lax
          files: ["**/internal/gather/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/gather
        bus:
          list-mode: lax
          files: ["**/internal/bus/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
        store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/fix
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/store
        embedded:
          list-mode: lax
          files: ["**/internal/embedded/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/store
            - github.com/crawlsight/crawlsight/internal/embedded
        logs:
          list-mode: lax
          files: ["**/internal/logs/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/store
            - github.com/crawlsight/crawlsight/internal/logs
        app:
          list-mode: lax
          files: ["**/internal/app/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/internal/store
            - github.com/crawlsight/crawlsight/internal/app
        output:
          list-mode: lax
          files: ["**/internal/output/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/fix
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/store
            - github.com/crawlsight/crawlsight/internal/app
            - github.com/crawlsight/crawlsight/internal/output
        fetcher:
          list-mode: lax
          files: ["**/services/fetcher/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/services/fetcher
        robots:
          list-mode: lax
          files: ["**/services/robots/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/services/robots
        eligibility:
          list-mode: lax
          files: ["**/services/eligibility/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/services/eligibility
        renderer:
          list-mode: lax
          files: ["**/services/renderer/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/services/renderer
        uadiff:
          list-mode: lax
          files: ["**/services/uadiff/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/services/uadiff
        discovery:
          list-mode: lax
          files: ["**/services/discovery/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/services/discovery
        scorer:
          list-mode: lax
          files: ["**/services/scorer/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/internal/store
            - github.com/crawlsight/crawlsight/services/scorer
        watcher:
          list-mode: lax
          files: ["**/services/watcher/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/internal/store
            - github.com/crawlsight/crawlsight/internal/app
            - github.com/crawlsight/crawlsight/services/watcher
        console:
          list-mode: lax
          files: ["**/services/console/**", "!$test"]
          deny: *project
          allow:
            - github.com/crawlsight/crawlsight/internal/base
            - github.com/crawlsight/crawlsight/internal/version
            - github.com/crawlsight/crawlsight/internal/model
            - github.com/crawlsight/crawlsight/internal/analysis
            - github.com/crawlsight/crawlsight/internal/gather
            - github.com/crawlsight/crawlsight/internal/bus
            - github.com/crawlsight/crawlsight/internal/store
            - github.com/crawlsight/crawlsight/internal/app
            - github.com/crawlsight/crawlsight/internal/output
            - github.com/crawlsight/crawlsight/services/console
        # Each of these libraries stays behind one part of the project.
        chromedp:
          files: ["!**/services/renderer/**", "!**/testenv/**", "!**/test/**", "!$test"]
          deny:
            - pkg: github.com/chromedp
              desc: only services/renderer uses it
        nats:
          files: ["!**/internal/bus/**", "!**/internal/embedded/**", "!**/testenv/**", "!**/test/**", "!$test"]
          deny:
            - pkg: github.com/nats-io
              desc: only internal/bus and internal/embedded use it
        clickhouse:
          files: ["!**/internal/store/**", "!**/internal/embedded/**", "!**/testenv/**", "!**/test/**", "!$test"]
          deny:
            - pkg: github.com/ClickHouse
              desc: only internal/store and internal/embedded use it
    gocyclo:
      min-complexity: 25
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/crawlsight/crawlsight]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
