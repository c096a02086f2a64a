#!/usr/bin/env bash
# Usage: package.sh VERSION FOLDER
# Packs each FOLDER/OS_ARCH/nodeobit, and adds the chart, the krew manifest and the checksums.
#
#   SOURCE_DATE_EPOCH  the time of every packed file
#   IMAGE_REPOSITORY   the image that the packed chart uses by default
#   DOWNLOAD_URL       where the files will be published, for the krew manifest
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
version=${1#v}
cd "$2"

tar=$(command -v gtar || command -v tar)
sha256() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }
chart_field() { sed -n "s/^$1: //p" "$root/deploy/chart/Chart.yaml"; }

# Helm and krew take only a semantic version, which a commit with no tag before it does not have.
semver=$version
[[ $semver =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || semver=$(chart_field version)
download=${DOWNLOAD_URL:-$(chart_field home)/releases/download/v$semver}

# With fixed order, owners and times, one commit always gives the same archive.
pack() {
	local archive=$1 folder=$2
	shift 2
	"$tar" -C "$folder" --sort=name --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX --mtime="@$SOURCE_DATE_EPOCH" -c "$@" |
		gzip -n >"$archive"
}

pack_chart() {
	local stage
	stage=$(mktemp -d)
	cp -R "$root/deploy/chart" "$stage/nodeobit"
	sed -E "s/^(version|appVersion): .*/\1: $semver/" "$root/deploy/chart/Chart.yaml" >"$stage/nodeobit/Chart.yaml"
	if [[ -n ${IMAGE_REPOSITORY:-} ]]; then
		sed "s|^  repository: .*|  repository: $IMAGE_REPOSITORY|" "$root/deploy/chart/values.yaml" >"$stage/nodeobit/values.yaml"
	fi
	pack "nodeobit-$semver.tgz" "$stage" nodeobit
	rm -r "$stage"
}

cat >obit.yaml <<EOF
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: obit
spec:
  version: v$semver
  homepage: $(chart_field home)
  shortDescription: Tell why a node went, and who was hurt
  description: |
    Says why a node left the cluster, what happened in which order, and which
    workloads were hurt. It also says what will go wrong in the next drain.
  caveats: |
    "check" and "audit" work by themselves. "list" and "why" need nodeobit to
    be installed in the cluster.
  platforms:
EOF

for binary in */nodeobit; do
	platform=${binary%/*}
	ln -sf nodeobit "$platform/kubectl-obit"
	cp "$root/LICENSE" "$platform"
	pack "nodeobit_${version}_$platform.tar.gz" "$platform" LICENSE kubectl-obit nodeobit
	# krew refuses an archive that has a link in it, and makes the link itself.
	plugin=kubectl-obit_${version}_$platform.tar.gz
	pack "$plugin" "$platform" LICENSE nodeobit
	cat >>obit.yaml <<EOF
    - selector:
        matchLabels: {os: ${platform%_*}, arch: ${platform#*_}}
      uri: $download/$plugin
      sha256: "$(sha256 "$plugin" | cut -d' ' -f1)"
      bin: nodeobit
EOF
done

pack_chart
sha256 nodeobit[_-]* kubectl-obit_* obit.yaml >checksums.txt
cat checksums.txt
