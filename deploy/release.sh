#!/usr/bin/env bash
# Builds dist/: the binary and a CycloneDX SBOM for each platform, which package.sh then packs. Needs Go, git and GNU tar.
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty)}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}
export CGO_ENABLED=0

rm -rf dist
for platform in $platforms; do
	dir=dist/${platform/\//_}
	name=nodeobit_${version#v}_${platform/\//_}
	echo "building $name"
	GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -o "$dir/nodeobit" \
		-ldflags "-s -w -X $(go list -m)/internal/version.release=$version" ./cmd/nodeobit
	go run -trimpath github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod@v1.10.0 \
		bin -json -std -noserial -notimestamp -version "$version" -output "dist/$name.cdx.json" "$dir/nodeobit"
done

SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) deploy/package.sh "$version" dist
