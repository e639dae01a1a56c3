#!/bin/sh
# Says what this machine needs, as lines of "key: words", and changes nothing. setup.sh and the
# playbook both act on it, which is why they give one result.
#
#   SETUP_DRIVER  auto (the default), none, or a branch such as 580
#   SETUP_ENGINE  podman (the default), docker or none
set -eu
driver=${SETUP_DRIVER:-auto} engine=${SETUP_ENGINE:-podman}

# The newest long-term branch, and the last for cards before Turing. wattmark doctor has the dates.
newest=620 last_for_volta=580

fail() {
  echo "error: $*" >&2
  exit 2
}

# Cards' PCI numbers rise with each generation: Maxwell's begin at 0x1340, and Turing's at 0x1e00.
oldest=0 has_switch=''
for device in "${WATTMARK_SYSFS:-/sys}"/bus/pci/devices/*; do
  [ "$(cat "$device/vendor" 2>/dev/null)" = 0x10de ] || continue
  number=$(($(cat "$device/device")))
  case $(cat "$device/class") in
    0x03*) [ "$oldest" -gt 0 ] && [ "$oldest" -le "$number" ] || oldest=$number ;;
    0x0680*) has_switch=yes ;;
  esac
done
modules=open
[ "$oldest" -eq 0 ] || [ "$oldest" -ge $((0x1e00)) ] || modules=proprietary newest=$last_for_volta

case $driver in
  auto) if [ "$oldest" -gt 0 ]; then driver=$newest; else driver=''; fi ;;
  none) driver='' ;;
  [5-9][0-9][0-9]) ;;
  *) fail "the driver must be auto, none or a branch such as 580, and not '$driver'" ;;
esac
if [ -n "$driver" ]; then
  [ "$oldest" -eq 0 ] || [ "$oldest" -ge $((0x1340)) ] || fail 'no supported driver serves a Kepler card'
  [ "$driver" -ge 580 ] || fail "R$driver is out of support. Choose 580 or later"
  [ $modules = open ] || [ "$driver" -le $last_for_volta ] ||
    fail "R$driver does not serve this card. Its last branch is R$last_for_volta"
fi

# shellcheck source=/dev/null
. /etc/os-release
major=${VERSION_ID:-unknown}
major=${major%%.*}
case $ID-$major in
  debian-1[23]) family=apt name=debian$major headers=linux-headers-$(uname -r) ;;
  ubuntu-2[246]) family=apt name=ubuntu${major}04 headers=linux-headers-$(uname -r) ;;
  rocky-[89]) family=dnf name=rhel$major headers=kernel-devel-$(uname -r) ;;
  *) fail "${PRETTY_NAME:-$ID} is not Debian 12 or 13, Ubuntu 22.04 to 26.04, or Rocky 8 or 9" ;;
esac

case $family-$engine in
  *-podman) ;;
  *-none) engine='' ;;
  apt-docker) engine=docker.io ;;
  *) fail "the engine must be podman, none, or on Debian and Ubuntu docker, and not '$engine'" ;;
esac

echo "family: $family"
if [ $family = apt ]; then
  echo "first: ca-certificates curl"
  echo "tools: sysbench fio iperf3 hpcc tmux gnuplot-nox $engine"
else
  echo "first: ca-certificates epel-release tar"
  echo "tools: sysbench fio iperf3 tmux gnuplot-minimal $engine"
fi
[ -n "$driver" ] || exit 0

case $(uname -m) in
  aarch64) arch=sbsa ;;
  *) arch=x86_64 ;;
esac
folder=https://developer.download.nvidia.com/compute/cuda/repos/$name/$arch
if [ $modules = open ]; then
  package=nvidia-open stream=open cuda=13-1
else
  package=cuda-drivers stream=dkms cuda=12-9
fi
if [ $family = apt ]; then
  echo "repository: $folder/cuda-keyring_1.1-1_all.deb"
  echo "branch: nvidia-driver-pinning-$driver"
else
  echo "repository: $folder/cuda-$name.repo"
  echo "branch: nvidia-driver:$driver-$stream"
fi
echo "driver: $headers $package${has_switch:+ nvidia-fabricmanager}"
echo "libraries: cuda-nvrtc-$cuda libcublas-$cuda${engine:+ nvidia-container-toolkit}"
echo "services: nvidia-persistenced${has_switch:+ nvidia-fabricmanager}"
