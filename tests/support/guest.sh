# shellcheck shell=bash
# An emulated machine with Debian's own kernel and no network, for drivers that this one lacks. Its
# files are in $root. Its /init says everything for the test with `say NAME`, a line for each thing.

# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
[[ $(uname -m) == x86_64 ]] || exit 77
require qemu-system-x86:qemu-system-x86_64 busybox-static:/usr/share/doc/busybox-static kmod:depmod jq:jq

kernel=$cache/kernel
if [[ ! -e $kernel/.complete ]]; then
  rm -rf "$kernel"
  apt-get update -qq
  unpack_debs amd64 "$kernel" "$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: //p' | head -1)"
  depmod --basedir "$kernel" "$(ls "$kernel/lib/modules")"
  touch "$kernel/.complete"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
mkdir -p "$root"/{bin,dev,proc,sys,tmp,modules,opt}
carry() {
  local file
  for file in "$@" $(ldd "$@" 2>/dev/null | grep -o '[[:space:]]/[^ ]*'); do install -D "$file" "$root/$file"; done
}
cp /bin/busybox "$root/bin/"

# add_modules NAME...: they are loaded at boot, after those that they need.
add_modules() {
  local module count=100
  modprobe --dirname "$kernel" --set-version "$(ls "$kernel/lib/modules")" --show-depends --all "$@" |
    awk '$1 == "insmod" && !seen[$2]++ {print $2}' >"$work/modules"
  while read -r module; do cp "$module" "$root/modules/$((count++)).ko"; done <"$work/modules"
}

# boot [OPTION OF QEMU...]: runs the script that is on standard input, with /opt on its PATH.
boot() {
  local script
  script=$(cat)
  cat >"$root/init" <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/opt:/bin HOME=/tmp
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
for module in /modules/*; do insmod "\$module"; done
cd /tmp
say() { echo "\$1 \$(tr -d '\n')" >/dev/ttyS1; }
$script
poweroff -f
END
  chmod +x "$root/init"
  (cd "$root" && find . | busybox cpio -o -H newc 2>/dev/null) >"$work/initrd"
  # With a thread for each CPU, the guest has been seen to hang as it boots.
  timeout 900 qemu-system-x86_64 -accel tcg,thread=single -cpu max -smp 2 -m 1024 -nic none -display none -vga none -no-reboot \
    -serial "file:$work/console" -serial "file:$work/said" -kernel "$kernel"/boot/vmlinuz-* -initrd "$work/initrd" \
    -append 'console=ttyS0 quiet panic=-1' "$@" </dev/null || true
  cat "$work/console"
}

said() { tr -d '\r' <"$work/said" | sed -n "s/^$1 //p"; }
expect() { [[ $(said "$1") == *"$2"* ]] || fail "$1: expected '$2', and got '$(said "$1")'"; }
