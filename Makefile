GOLANGCI_LINT_VERSION := v2.12.2
GOLANGCI_LINT ?= $(shell command -v golangci-lint || echo go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION))
BENCH ?= .
IMAGE ?= localhost/nodeobit:$(shell sed -n 's/^appVersion: //p' deploy/chart/Chart.yaml)

.PHONY: build test unit cluster race bench bench-page screenshot chromium lint lint-page vet generate verify release image push

build: ## The binary, in bin/
	go build -o bin/nodeobit ./cmd/nodeobit

test: unit cluster ## Every test. The first run fetches or builds the programs that the cluster tests need

unit: ## The tests that need only Go
	go test ./...

# Go's test cache cannot see that the binary under test changed.
cluster: chromium ## The tests against real programs
	go -C test test -count=1 -timeout 60m ./...

race: chromium ## Every test, with the race detector
	go test -race ./...
	go -C test test -race -count=1 -timeout 60m ./...

# A release is built without cgo too.
bench: ## The figures of docs/performance.md. BENCH picks some, and FLAGS changes their sizes
	CGO_ENABLED=0 go -C test test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h ./scale $(FLAGS)

bench-page: chromium ## The page's figures in docs/performance.md
	go -C test test -run '^$$' -bench . -benchtime 1x ./report

screenshot: chromium ## Renews the README's picture of a rotation
	NODEOBIT_SCREENSHOTS=$(CURDIR)/docs/images go -C test test -count=1 -run TestARotationLive ./report

# The one program that neither conda-forge nor a Go module has.
chromium:
	@if ! command -v chromium >/dev/null && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null; fi

vet: ## The type check
	go build ./... && go vet ./...
	go -C test build ./... && go -C test vet ./...

lint: lint-page
	$(GOLANGCI_LINT) run ./...
	cd test && $(GOLANGCI_LINT) run ./...

lint-page: .ci/page/node_modules ## ESLint and the type check of the page's scripts. They need Node.js
	.ci/page/node_modules/.bin/eslint --config .ci/page/eslint.config.js cmd/internal/report/html
	.ci/page/node_modules/.bin/tsc --checkJs --project .ci/page

.ci/page/node_modules: .ci/page/package-lock.json
	npm ci --prefix .ci/page --ignore-scripts && touch $@

generate: ## Every generated file
	go generate ./...
	go run ./deploy/chartgen .
	go -C test test -count=1 ./chart -run TestPlainManifest -update

verify: ## Fails if a generated file, go.mod or go.sum is stale
	go mod tidy -diff && go -C test mod tidy -diff
	@before=$$($(FINGERPRINT)) && $(MAKE) generate && test "$$before" = "$$($(FINGERPRINT))" || \
		{ git status --short; echo "generated files were stale: commit what make generate wrote"; exit 1; }

release: ## In dist/: archives for Linux and macOS with SBOMs, the chart, a krew manifest and checksums
	deploy/release.sh

image: ## The image for amd64 and arm64, with buildah
	PLATFORMS="linux/amd64 linux/arm64" deploy/release.sh
	@if buildah manifest exists $(IMAGE); then buildah manifest rm $(IMAGE); fi
	buildah build --platform linux/amd64,linux/arm64 --timestamp $$(git log -1 --format=%ct) --manifest $(IMAGE) --file deploy/Containerfile dist

push: image ## The same, sent to the registry that IMAGE names
	buildah manifest push --all $(IMAGE) docker://$(IMAGE)

FINGERPRINT = git ls-files -z --cached --others --exclude-standard | xargs -0 git hash-object | git hash-object --stdin
