#!/usr/bin/env bash
# acpi_meter.sh WATTMARK: the real kernel's acpi_power_meter driver, over made-up firmware that gives
# a planted power. Setting the meter's averaging interval chooses how that firmware behaves.
set -euo pipefail
wattmark=$(realpath "$1")
# shellcheck source=tests/support/guest.sh
source "$(dirname "$0")/../support/guest.sh"
require acpica-tools:iasl

cp "$wattmark" "$root/opt/"
carry "$root/opt/wattmark"
add_modules acpi_power_meter

cat >"$work/meter.asl" <<'END'
DefinitionBlock ("", "SSDT", 2, "WATTMK", "METER", 1) {
  Device (\_SB.PMTR) {
    Name (_HID, "ACPI000D")
    Name (_UID, 0)
    Name (MEAN, 100)
    // It measures input power in milliwatts, to 95%, every 50 ms, as a mean over 50 ms to 5 minutes.
    Method (_PMC) { Return (Package () { 1, 0, 0, 95000, 50, 50, 300000, 0, 0, 0, 0, "Made up", "1", "Tests" }) }
    Method (_PMD) { Return (Package () { \_SB }) }
    Method (_GAI) { Return (MEAN) }
    Method (_PAI, 1) {
      MEAN = Arg0
      Return (0)
    }
    Method (_PMM) {
      If (MEAN == 101) { Return (0xFFFFFFFF) }
      While (MEAN == 102) { Sleep (1000) }
      Return (437500)
    }
  }
}
END
iasl -vs -p "$work/meter" "$work/meter.asl" >/dev/null

boot -acpitable "file=$work/meter.aml" <<'END'
measure() { wattmark run --quiet --out "$1" -- sleep 3; wattmark show "$1" --json | say "$1"; }
behave() { echo "$1" >"$(find /sys/devices -name power1_average_interval)"; }
measure planted
wattmark show planted
behave 300000; measure averaged
behave 101; measure broken
behave 102; measure hung
END

check() { said "$1" | jq -e "$2" >/dev/null || fail "$1: $(said "$1")"; }
check planted '.metrics | (.node_power_mean.value - 437.5 | fabs) < 1e-6 and (.node_energy.partial | not) and
  (.node_energy.value - 437.5 * .wall_time.value | fabs) < 0.01'
no_figure='.status == "ok" and .metrics.node_energy == null and .metrics.cpu_time != null'
check averaged "$no_figure"' and any(.warnings[]; .message | contains("averages over 300 s"))'
check broken "$no_figure"' and any(.warnings[]; .message | contains("answers with an error"))'
check hung "$no_figure"' and (.metrics.energy.partial | not) and any(.warnings[]; .code == "sensor_hung")'
