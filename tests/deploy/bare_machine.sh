#!/usr/bin/env bash
# Each of the README's two commands, in a Debian root that has nothing installed.
set -euo pipefail
# shellcheck source=tests/deploy/roots.sh
source "$(dirname "$0")/roots.sh"

# A site's proxy may have a certificate of its own, which npm must know.
try() {
  make_root "$1"
  git clone --quiet "file://$PWD" "$work/$1/wattmark"
  cp /etc/ssl/certs/ca-certificates.crt "$work/$1/site.crt"
  mkdir -p "$cache/ccache-of-roots" "$work/$1/root/.cache/ccache"
  mount --bind "$cache/ccache-of-roots" "$work/$1/root/.cache/ccache"
  inside "$1" env --chdir /wattmark NODE_EXTRA_CA_CERTS=/site.crt "scripts/$1" >"$work/log" 2>&1 </dev/null ||
    fail "$(grep -vE 'Passed|Start +[0-9]' "$work/log" | tail -n 150)"
  expect_in "$work/log" "$2"
}

try start 'cpu +events_per_second +[0-9]'
try test '100% tests passed'
