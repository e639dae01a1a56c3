name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  shellcheck:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: scripts/lint shell

  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: lint
            command: scripts/lint ansible workflows javascript python format tidy
          - name: test
            command: scripts/test --all
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: /tmp/cache
          key: ${{ matrix.name }}-${{ github.sha }}
          restore-keys: ${{ matrix.name }}-
      - name: Run as root
        run: |
          sudo git config --system --add safe.directory "$PWD"
          sudo env "PATH=$PATH" XDG_CACHE_HOME=/tmp/cache ${{ matrix.command }}
          sudo chown -R "$USER" /tmp/cache
