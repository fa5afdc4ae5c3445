name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, os: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, os: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, os: macos-15-intel }
          - { target: aarch64-apple-darwin, os: macos-15 }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag is the version
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Build for glibc 2.17
        if: runner.os == 'Linux'
        run: |
          python3 -m venv target/zig
          target/zig/bin/pip install cargo-zigbuild ziglang
          PATH="$PWD/target/zig/bin:$PATH" cargo zigbuild --release --locked --target "$TARGET.2.17"
      - name: Build
        if: runner.os == 'macOS'
        run: cargo build --release --locked --target "$TARGET"
      - run: packaging/build dist --target "$TARGET" --binary "target/$TARGET/release/editgate"
      - run: packaging/test dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          # Without the launcher, which has only this platform.
          path: |
            dist/*
            !dist/editgate-[0-9]*.tgz

  draft:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: packaging/build dist --complete "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: gh release create "$GITHUB_REF_NAME" --draft --prerelease="$IS_PRERELEASE" --verify-tag --generate-notes dist/*
        env:
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
          GH_TOKEN: ${{ github.token }}
