# Publishes a release when a tag such as v0.2.0 is pushed. docs/install.md says what the repository must have set.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # the release
      packages: write # the image, if the registry is GitHub's
    env:
      VERSION: ${{ github.ref_name }}
      IMAGE_REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
      DOWNLOAD_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Check the tag and the settings
        run: |
          if ! grep -qxF "version: ${VERSION#v}" deploy/chart/Chart.yaml; then
            echo "::error::The tag $VERSION is not the version in deploy/chart/Chart.yaml."
            exit 1
          fi
          if [ -z "$IMAGE_REPOSITORY" ]; then
            echo "::error::Set the variable IMAGE_REPOSITORY to the image's name, without a tag."
            exit 1
          fi

      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false # a release takes nothing from earlier runs

      - name: Test
        run: make unit

      # The image's build empties dist/, so the files are moved out of it.
      - name: Build the archives, the chart and the krew manifest
        run: |
          make release
          mkdir "$RUNNER_TEMP/release"
          find dist -maxdepth 1 -type f -exec mv {} "$RUNNER_TEMP/release" \;

      - name: Publish the image
        env:
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          buildah login --username "$REGISTRY_USER" --password-stdin "${IMAGE_REPOSITORY%%/*}" <<<"$REGISTRY_PASSWORD"
          make push IMAGE="$IMAGE_REPOSITORY:${VERSION#v}"

      # This comes last, so that no published chart names an image that is not there.
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          prerelease=false
          if [[ $VERSION == *-* ]]; then prerelease=true; fi
          gh release create "$VERSION" "$RUNNER_TEMP"/release/* --verify-tag --prerelease="$prerelease" --title "nodeobit ${VERSION#v}" \
            --notes "See [the changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$VERSION/CHANGELOG.md)."
