name: Nightly
on:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          # With no cache, so that every file meets the linters' present versions.
          - name: lint
            command: scripts/lint
          # The other three are `scripts/test --slow`, in parts that can run side by side.
          - name: sanitize
            command: scripts/test --all --sanitize
          - name: fuzz
            command: scripts/fuzz 60
          - name: slow
            command: scripts/test --slow -E 'SlowSanitizers|SlowFuzz'
    # Packages are made on Debian 12, and the tests make roots and namespaces.
    container:
      image: debian:12
      options: --privileged --init
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --system --add safe.directory '*' && ${{ matrix.command }}
