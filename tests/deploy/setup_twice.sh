#!/usr/bin/env bash
# Each route runs twice in a fresh root. The second run changes nothing, and both end alike.
set -euo pipefail
# shellcheck source=tests/deploy/roots.sh
source "$(dirname "$0")/roots.sh"

scripts/package >"$work/log" 2>&1 || fail "$(tail "$work/log")"
tarball=$(tarball_for "$(uname -m)")

state_of() {
  inside "$1" sh -c 'dpkg-query --show; getent group energy | cut -d: -f1
    find /opt /usr/local /etc/udev/rules.d -printf "%p %y %m %u %g %l\n" | sort
    find /opt /etc/udev/rules.d -type f | sort | xargs sha1sum'
}

by_script() {
  inside script /root/deploy/setup.sh --package /root/wattmark.tar.gz --rapl --slurm-hooks
}

by_playbook() {
  LC_ALL=C.UTF-8 ANSIBLE_HOME=$work/.ansible ansible-playbook deploy/site.yml --inventory "$work/playbook," \
    --connection community.general.chroot --extra-vars '{"wattmark_rapl": true, "wattmark_slurm_hooks": true, "ansible_become": false}' "$@" </dev/null
}

for route in script playbook; do
  # Ansible needs Python on a node.
  make_root $route python3,python3-apt
  cp -r deploy "$work/$route/root"
  cp "$tarball" "$work/$route/root/wattmark.tar.gz"
  "by_$route" >"$work/first" 2>&1 || fail "$(tail -n 40 "$work/first")"
  expect_in "$work/first" 'sysbench, fio, iperf3, tmux and gnuplot are installed'
  state_of $route >"$work/$route.state"
  "by_$route" >"$work/second" 2>&1 || fail "$(tail -n 40 "$work/second")"
  expect_in "$work/second" 'fit to benchmark'
  if grep -E '^\+ |changed=[1-9]' "$work/second"; then fail "the $route changed something again"; fi
  state_of $route | diff "$work/$route.state" -
done
diff "$work/script.state" "$work/playbook.state"
for name in podman uidmap slirp4netns fuse-overlayfs; do expect_in "$work/script.state" "^$name"; done
inside script sh -c 'ldd /usr/bin/hpcc' >"$work/log"
expect_in "$work/log" 'libopenblas'
expect_in "$work/script.state" '^energy$'
for hook in "$work"/{script,playbook}/etc/slurm/{prolog,epilog}.d/60-wattmark; do
  [[ -x $hook ]] || fail "$hook is missing"
  cmp deploy/slurm-hook.sh "$hook"
done

echo 'gpu_count: 99' >"$work/node.yaml"
if by_playbook --tags doctor --extra-vars "wattmark_expect=$work/node.yaml" >"$work/log" 2>&1; then
  fail 'a node that does not meet its specification passed'
fi
expect_in "$work/log" 'should be 99'
