#!/usr/bin/env bash
# Runs the tests of what has threads, which is the guard against stalls, the reading of large sets and the
# GPU benchmarks, on programs built with ThreadSanitizer.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../../scripts/lib.sh"

configure threads
cmake --build build/threads --target wattmark wattmark-gpu
reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT
export PROGRAM_UNDER_TEST=$PWD/build/threads/bin/wattmark
# A helper may be forked while that guard runs, and starts no thread of its own.
export TSAN_OPTIONS=log_path=$reports/tsan:die_after_fork=0:handle_segv=0

# ThreadSanitizer needs fixed addresses on newer kernels. It also raises the floor of a job's peak memory.
status=0
setarch --addr-no-randomize build/tests/wattmark_tests --gtest_brief=1 \
  --gtest_filter='Job.*:Signals.*:Terminal.*:Faults.*:RootStalls.*:Format.*:Cuda.*-Job.TimeAndMemory*' || status=$?
if compgen -G "$reports/*" >/dev/null; then
  cat "$reports"/*
  fail 'ThreadSanitizer found a fault'
fi
exit "$status"
