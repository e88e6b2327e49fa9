# Builds and tests the wheel, the command and the C library on each system. A tag also drafts a release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUST: "1.95"

jobs:
  build:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
    env:
      TARGET: ${{ matrix.target }}
      BUILT: target/${{ matrix.target }}/release
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ env.RUST }}
          targets: ${{ matrix.target }}

      - name: Build the command and the C library
        run: |
          cargo build --release --locked --target "$TARGET" -p estrin
          cargo build --release --locked --target "$TARGET" -p estrin-c

      - name: Test them
        run: |
          if [[ $RUNNER_OS == Windows ]]; then export CC=clang CXX=clang++; fi
          scripts/test-command "$BUILT/estrin"
          scripts/test-c-library "$BUILT"
          cargo test --locked --target "$TARGET" -p estrin --test conformance -- jit limits

      - name: Test the JIT under the hardened runtime
        if: runner.os == 'macOS'
        run: |
          cp "$BUILT/estrin" hardened
          /usr/libexec/PlistBuddy -c 'Add :com.apple.security.cs.allow-jit bool true' jit.plist
          codesign --force --sign - --options runtime --entitlements jit.plist hardened
          scripts/test-command hardened

      - name: Pack them
        run: |
          name=estrin-$TARGET
          mkdir -p dist "$name"/{bin,include,lib}
          cp README.md LICENSE-* "$name"
          cp crates/c/include/estrin.h "$name/include"
          if [[ $RUNNER_OS == Windows ]]; then
            cp "$BUILT"/{estrin.exe,estrin_c.dll} "$name/bin"
            cp "$BUILT"/estrin_c.{lib,dll.lib} "$name/lib"
            python -m zipfile -c "dist/$name.zip" "$name"
          else
            cp "$BUILT/estrin" "$name/bin"
            if [[ $RUNNER_OS == macOS ]]; then shared=dylib; else shared=so; fi
            cp "$BUILT"/libestrin_c.{a,"$shared"} "$name/lib"
            tar -czf "dist/$name.tar.gz" "$name"
          fi

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUST }}
          manylinux: "2_28"
          args: --release --locked --out dist --target-dir target/wheel

      # The other test files need fork, /proc or packages that some systems have no wheels of.
      - name: Test the wheel
        run: |
          python -m pip install pytest scipy dist/*.whl
          scripts/test-command "$(command -v estrin)"
          python -m pytest -q crates/python/tests/test_{api,numbers,numpy,random,scalar,trace}.py

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          rust-toolchain: ${{ env.RUST }}
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [build, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes
