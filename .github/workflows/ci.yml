name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run
          - scripts/sanitize --quick address && scripts/fuzz
          - scripts/sanitize --quick thread
          - CMAKE_ARGS=-DGPROF_LITE_UNITY=OFF scripts/build
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # The scripts install what they need, as root. The tests leave orphans for an init to reap.
    container:
      image: debian:12
      options: --init
    steps:
      - run: apt-get update && apt-get install --yes bzip2 ca-certificates git procps
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: ${{ matrix.command }}

  packages:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/release-check --quick
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ runner.arch }}
          path: dist/
          if-no-files-found: error
