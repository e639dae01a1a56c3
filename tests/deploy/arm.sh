#!/usr/bin/env bash
# Cross-compiles for aarch64, and runs the tests that start no program, and then a job, under qemu.
set -euo pipefail
# shellcheck source=tests/deploy/roots.sh
source "$(dirname "$0")/roots.sh"

{ scripts/package aarch64 && build_portable aarch64 wattmark_tests -DWATTMARK_TESTS=ON; } >"$work/log" 2>&1 ||
  fail "$(tail -n 40 "$work/log")"
check_tarball "$(tarball_for aarch64)"

compiler=$(portable_compiler aarch64)
export QEMU_LD_PREFIX=$compiler/aarch64-conda-linux-gnu/sysroot RC_PARAMS=seed=20261225
# The tests use the shared C++ library. The program must do without it.
library=$("$compiler/bin/aarch64-conda-linux-gnu-g++" -print-file-name=libstdc++.so.6)
suites=$(sed -n 's/^TEST(\([A-Za-z0-9]*\),.*/\1.*/p' tests/*/*_test.cpp | sort -u | paste -sd:)
qemu-aarch64 -E "LD_LIBRARY_PATH=${library%/*}" build/aarch64/tests/wattmark_tests --gtest_brief=1 \
  "--gtest_filter=$suites-Slow*"

qemu-aarch64 "$work"/unpacked/*/bin/wattmark run --out "$work/run" -- sleep 0.1
expect_in "$work/run/summary.json" '"architecture": "aarch64"'
