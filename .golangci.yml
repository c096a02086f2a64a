version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocognit, misspell, nilerr, revive, testifylint, unconvert, unparam, usetesting]
  settings:
    gocognit:
      min-complexity: 30
    misspell:
      ignore-rules: [cancelled, colour]
    testifylint:
      disable: [float-compare] # the floats that tests compare are counts, scraped from /metrics
    depguard:
      # Data moves one way: internal -> lifecycle -> rules -> tracing, alerts -> enforcer -> cmd.
      rules:
        pure:
          files: ["**/lifecycle/**", "**/rules/**", "**/cmd/internal/check/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - k8s.io/api
            - k8s.io/component-helpers/resource
            - sigs.k8s.io/yaml
            - go.yaml.in/yaml/v3
            - golang.org/x/text
            - github.com/cespare/xxhash/v2
            - github.com/go-logfmt/logfmt
            - github.com/robfig/cron/v3
            - github.com/nodeobit/nodeobit/internal/parallel
            - github.com/nodeobit/nodeobit/internal/phrase
            - github.com/nodeobit/nodeobit/internal/tight
            - github.com/nodeobit/nodeobit/lifecycle
            - github.com/nodeobit/nodeobit/rules
          deny:
            - {pkg: net/http, desc: the model and the rules have no client}
        model:
          files: ["**/lifecycle/**", "!$test"]
          deny:
            - {pkg: github.com/nodeobit/nodeobit/rules, desc: data moves one way}
        outputs:
          files: ["**/tracing/**", "**/alerts/**", "**/grafana/**", "!$test"]
          deny:
            - {pkg: github.com/nodeobit/nodeobit/enforcer, desc: data moves one way}
        shared:
          files: ["${config-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/nodeobit/nodeobit/lifecycle, desc: internal is the lowest floor}
            - {pkg: github.com/nodeobit/nodeobit/rules, desc: internal is the lowest floor}
            - {pkg: github.com/nodeobit/nodeobit/tracing, desc: internal is the lowest floor}
            - {pkg: github.com/nodeobit/nodeobit/alerts, desc: internal is the lowest floor}
            - {pkg: github.com/nodeobit/nodeobit/enforcer, desc: internal is the lowest floor}
  exclusions:
    presets: [std-error-handling]
    rules:
      # The first dashboard schema is the one that every Grafana reads.
      - {path: grafana/, linters: [staticcheck], text: "SA1019: dashboard\\."}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
