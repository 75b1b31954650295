name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      matrix:
        # The older Ubuntu, since the program needs the glibc that it was built with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build the archive
        run: |
          cargo build --locked --release
          test "$(target/release/mmr-hooks --version)" = "mmr-hooks ${GITHUB_REF_NAME#v}"
          install/archive.sh target/release/mmr-hooks dist
      - name: Build the wheel
        working-directory: install
        run: pipx run maturin build --release --out ../dist
      - name: Install both, and run the demo outside the checkout
        run: |
          install/install.sh --from dist --to "$RUNNER_TEMP/bin"
          cd "$RUNNER_TEMP"
          bin/mmr-hooks demo --checks-only
          pipx run --spec "$GITHUB_WORKSPACE"/dist/*.whl mmr-hooks demo --checks-only
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.runner }}
          path: dist

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - name: Give the install script this release's address
        run: |
          address=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME
          sed "s|^release=''|release='$address'|" install/install.sh >dist/install.sh
          grep -qF "$address" dist/install.sh
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
