#!/usr/bin/env bash
# The tarball, the .deb and `cmake --install` each give a program that works far from the checkout.
set -euo pipefail
# shellcheck source=tests/deploy/roots.sh
source "$(dirname "$0")/roots.sh"

scripts/package >"$work/log" 2>&1 || fail "$(tail "$work/log")"
tarball=$(tarball_for "$(uname -m)")
check_tarball "$tarball"

expect_results() {
  "$@" >"$work/log" 2>&1 || fail "$(cat "$work/log")"
  expect_in "$work/log" 'cpu +events_per_second +[0-9]'
  expect_in "$work/log" 'disk-random +read_iops +[0-9]'
}

make_root bare
cp "$tarball" "$work/bare/wattmark.tar.gz"
cp "build/dist/wattmark_${version}_$(dpkg --print-architecture).deb" "$work/bare/wattmark.deb"
inside bare useradd --create-home scientist
as_user() { inside bare setpriv --reuid scientist --regid scientist --clear-groups env HOME=/home/scientist sh -ec "cd; $1"; }

# Nothing at all is installed yet.
as_user 'mkdir "my tools"; tar -xf /wattmark.tar.gz -C "my tools"; my\ tools/*/bin/wattmark run -- sleep 0.1' 2>"$work/log"
expect_in "$work/log" '^sleep: ok'

inside bare sh -c 'apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y /wattmark.deb' >"$work/log" 2>&1 ||
  fail "$(tail "$work/log")"
expect_results as_user 'wattmark bench --quick'
as_user 'cd /usr/share; ls man/man1/wattmark-run.1* bash-completion/completions/wattmark zsh/vendor-completions/_wattmark \
  doc/wattmark/licences/libre2-dev wattmark/schemas/summary.schema.json; iris-gpubench --help' >/dev/null
expect_client_to_run() {
  ! "$@" >"$work/log" 2>&1 || fail 'serve gave a result with no server'
  expect_in "$work/log" 'does not answer'
}
expect_client_to_run as_user 'wattmark bench serve --set url=http://127.0.0.1:1'
expect_client_to_run as_user 'my\ tools/*/bin/wattmark bench serve --set url=http://127.0.0.1:1'
inside bare dpkg --purge wattmark >/dev/null
expect_results as_user 'my\ tools/*/bin/wattmark bench --quick'

git clone --quiet "file://$PWD" "$work/clone"
{ "$work/clone/scripts/build" && cmake --install "$work/clone/build" --prefix "$work/installed"; } >"$work/log" 2>&1 ||
  fail "$(tail "$work/log")"
rm -rf "$work/clone"
"$work/installed/bin/wattmark" --version >"$work/log"
expect_in "$work/log" "\\($(git rev-parse --short=10 HEAD)\\)"
expect_results env --chdir "$work" installed/bin/wattmark bench --quick
expect_client_to_run env --chdir "$work" installed/bin/wattmark bench serve --set url=http://127.0.0.1:1
