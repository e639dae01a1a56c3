#!/usr/bin/env bash
# soft_roce.sh WATTMARK: the rdma benchmark with the real ib_write_bw and the real kernel's RDMA, in an
# emulated machine that has no network. Its figures are those of an emulator.
set -euo pipefail
wattmark=$(realpath "$1")
# shellcheck source=tests/support/guest.sh
source "$(dirname "$0")/../support/guest.sh"
require perftest:ib_write_bw ibverbs-providers:/etc/libibverbs.d/rxe.driver iproute2:rdma

cp "$wattmark" "$(command -v ib_write_bw)" "$(command -v rdma)" "$(command -v ip)" "$root/opt/"
carry "$root"/opt/* /usr/lib/x86_64-linux-gnu/libibverbs/librxe-rdmav*.so /etc/libibverbs.d/rxe.driver
add_modules crc32_generic ib_uverbs rdma_rxe veth

boot -name soft-roce <<'END'
ip=/opt/ip
$ip link set lo up; $ip link add v0 type veth peer name v1; $ip address add 10.77.0.1/24 dev v0
$ip link set v0 up; $ip link set v1 up
rdma link add rxe0 type rxe netdev v0
bench() { name=$1; shift; wattmark bench rdma --repeat 1 --set size=64k --set time=4s --out "$name" --json "$@" | say "$name"; }
printed() { awk '$1 == 65536 {print $4}' "$1/rdma/stdout.log" | say "$1-printed"; }

wattmark doctor --health | say healthy
bench alone; printed alone
wattmark bench rdma --serve --set size=64k --set time=4s &
bench served --set server=10.77.0.1; printed served
kill $!

(until [ -s dropped/rdma/fabric-events.jsonl ]; do sleep 0.2; done; $ip link set v1 down) &
bench dropped --set time=10s --set port=18600
wattmark accept dropped | say judged
bench afterwards
wattmark doctor --health | say down
$ip link set v1 up
echo 'NVRM: Xid (PCI:0000:9b:00): 79, pid=1, GPU has fallen off the bus.' >/dev/kmsg
wattmark doctor --health --checks kernel_xid | say xid
END

expect healthy "ok: checked the kernel's log, 1 RDMA port"
for name in alone served; do
  echo "$name: ib_write_bw printed $(said "$name-printed") Gbit/s"
  said "$name" | jq -e --argjson printed "$(said "$name-printed")" '.runs[0] | .status == "ok" and $printed > 0 and
    (.metrics.bitrate.value / 1e9 - $printed | fabs) < 1e-9 and .metrics["rxe0:1.bitrate"].value == .metrics.bitrate.value and
    all(.warnings[]; .code != "fabric_fault")' >/dev/null || fail "$name: $(said "$name")"
done
said dropped | jq -r '.runs[0].warnings[].message'
said dropped | jq -e '.runs[0] | .fabric[0].rises.link_downed == 1 and
  any(.warnings[]; .code == "fabric_fault" and (.message | contains("port rxe0:1 went down")))' >/dev/null ||
  fail "dropped: $(said dropped)"
expect judged 'port rxe0:1 went down'
[[ $(said judged) == fail:* ]] || fail "a run whose link dropped was accepted: $(said judged)"
expect afterwards 'No result: port rxe0:1: it is DOWN'
expect down 'port_state: Port rxe0:1 is DOWN'
expect xid 'Xid 79'
