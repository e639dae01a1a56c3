# shellcheck shell=bash
# Fresh Debian roots, for the slow tests beside this file. They fetch from this machine's mirror.

# Mounts and processes then end with the test, however it ends.
[[ $$ == 1 ]] || exec unshare --mount --pid --fork --kill-child --mount-proc "$0" "$@"

# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/../../scripts/lib.sh"
work=$(mktemp -d)
trap 'umount --recursive "$work"/*/ 2>/dev/null || true; rm -rf --one-file-system "$work"' EXIT

# make_root NAME [PACKAGE,...]: makes $work/NAME.
make_root() {
  local root=$work/$1
  mkdir -p "$cache/debootstrap"
  debootstrap --variant=minbase --cache-dir="$cache/debootstrap" ${2:+"--include=$2"} bookworm "$root" >"$work/log" 2>&1 ||
    fail "debootstrap failed: $(tail "$work/log")"
  cp /etc/hosts /etc/resolv.conf "$root/etc"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
  mount --bind "$root" "$root"
  mount -t proc proc "$root/proc"
  mount -t sysfs -o ro sysfs "$root/sys"
  mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
}

version=$(sed -n 's/^project(wattmark VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
tarball_for() { echo "$PWD/build/dist/wattmark-$version-$1.tar.gz"; }

# inside NAME COMMAND...
inside() {
  env -i PATH=/usr/local/bin:/usr/bin:/usr/sbin HOME=/root "$(command -v chroot)" "$work/$1" "${@:2}"
}

# expect_in FILE TEXT
expect_in() {
  grep -qE -- "$2" "$1" || fail "'$2' is not in this:"$'\n'"$(tail -n 60 "$1")"
}

# It is small, needs glibc 2.28 at most and no other library, and names no folder of this machine.
check_tarball() {
  local newest folder=$work/unpacked
  (($(stat -c %s "$1") < 20 << 20)) || fail 'the tarball is 20 MiB or more'
  mkdir "$folder"
  tar -xf "$1" -C "$folder"
  readelf --dynamic --version-info "$folder"/*/bin/wattmark{,-gpu,-serve} >"$work/elf"
  newest=$(grep -oE 'GLIBC_[0-9.]+' "$work/elf" | cat - <(echo GLIBC_2.28) | sort -V | tail -n 1)
  [[ $newest == GLIBC_2.28 ]] || fail "it needs $newest"
  if grep -E 'NEEDED|R(UN)?PATH' "$work/elf" | grep -vE '\[(lib(c|m|dl|rt|util|pthread)\.so|ld-linux)' ||
    grep -rlF -e "$PWD" -e "$cache" "$folder"; then
    fail 'it depends on this machine'
  fi
}
