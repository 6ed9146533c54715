# This workflow has been checked with actionlint, and has never run: see docs/embedding.md.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # Everything on x86-64, where the other targets are emulated, and the suites on a real Arm CPU.
  suites:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: ubuntu-24.04, command: .ci/run}
          - {runner: ubuntu-24.04-arm, command: tools/test aarch64}
    runs-on: ${{ matrix.runner }}
    container: debian:12
    timeout-minutes: 120
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
      - run: ${{ matrix.command }}

  # Each system's own compiler builds, tests and installs the library, and prints its digests.
  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: ubuntu-24.04, cc: gcc, cxx: g++}
          - {runner: ubuntu-24.04-arm, cc: gcc, cxx: g++}
          - {runner: macos-15, cc: clang, cxx: clang++}
          - {runner: windows-2025, cc: gcc, cxx: g++}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      CC: ${{ matrix.cc }}
      CXX: ${{ matrix.cxx }}
      CMAKE_GENERATOR: Ninja
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - name: Build, test and install
        run: |
          cmake -S . -B build
          cmake --build build
          ctest --test-dir build --output-on-failure
          cmake --install build --prefix installed
      - name: Print the digests
        run: |
          cmake -S test/platforms -B user -DCMAKE_PREFIX_PATH="$PWD/installed"
          cmake --build user --target digest
          user/digest | tr -d '\r' | tee ${{ matrix.runner }}.txt
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: ${{ matrix.runner }}.txt

  same-bits:
    needs: native
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      # The first line names the ISA.
      - run: for each in *.txt; do diff <(tail -n +2 ubuntu-24.04.txt) <(tail -n +2 "$each"); done
