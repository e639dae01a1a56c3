#!/usr/bin/env bash
# Sets one machine up for benchmarking. Running it again changes nothing.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")

usage='usage: sudo deploy/setup.sh [OPTION...]
  --package FILE  the tarball from scripts/package; default: the one in build/dist
  --driver WHICH  auto (the default), none, or a branch such as 580. An installed driver is kept
  --engine WHICH  auto (the default: podman, or docker on Ubuntu 22.04), podman, docker or none
  --rapl          let the group "energy" read the energy counters of the CPU
  --slurm-hooks   install the prolog and epilog that measure every Slurm job
  --expect FILE   fail unless the machine is fit, and meets this specification
  --reboot        reboot if a new driver needs it
  --dry-run       print the commands that would change something, and run none'

fail() {
  echo "error: $*" >&2
  exit 2
}

export SETUP_DRIVER=auto SETUP_ENGINE=auto DEBIAN_FRONTEND=noninteractive
package='' expect='' rapl='' slurm_hooks='' reboot='' dry_run=''
while (($# > 0)); do
  case $1 in
    --package | --driver | --engine | --expect) (($# > 1)) || fail "$1 needs a value" ;;&
    --package) package=$2 && shift ;;
    --driver) SETUP_DRIVER=$2 && shift ;;
    --engine) SETUP_ENGINE=$2 && shift ;;
    --expect) expect=$2 && shift ;;
    --rapl) rapl=yes ;;
    --slurm-hooks) slurm_hooks=yes ;;
    --reboot) reboot=yes ;;
    --dry-run) dry_run=yes ;;
    -h | --help) echo "$usage" && exit ;;
    *) fail "unknown option '$1'. See --help" ;;
  esac
  shift
done
if [[ -z $package ]]; then
  for package in "$here"/../build/dist/wattmark-*-"$(uname -m)".tar.gz; do :; done
  [[ -f $package ]] || package=''
  [[ -n $package || -n $dry_run ]] || fail 'there is no tarball. Run scripts/package, or give --package'
fi
if [[ -n $package ]]; then
  [[ -f $package ]] || fail "there is no file $package"
  # A bare Rocky gets tar only further down.
  ! command -v tar >/dev/null || tar --list --file "$package" --wildcards '*/bin/wattmark' &>/dev/null ||
    fail "$package is not a whole tarball from scripts/package"
fi
[[ -z $expect || -f $expect ]] || fail "there is no file $expect"
[[ -n $dry_run ]] || ((EUID == 0)) || fail 'this needs root. --dry-run shows what it would do'

declare -A plan
lines=$("$here/plan.sh")
while read -r key words; do plan[${key%:}]=$words; done <<<"$lines"

# Every change goes through this.
change() {
  printf '+'
  printf ' %q' "$@"
  echo
  [[ -n $dry_run ]] || "$@"
}

is_installed() {
  if [[ ${plan[family]} == apt ]]; then
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
  else
    rpm --quiet --query --whatprovides "$1" 2>/dev/null || rpm --quiet --query "$1" 2>/dev/null
  fi
}

# install_packages WORDS [OPTION OF APT...]: installs those that are missing, and leaves them in `missing`.
install_packages() {
  local name names
  missing=()
  read -ra names <<<"$1"
  for name in "${names[@]}"; do is_installed "$name" || missing+=("$name"); done
  ((${#missing[@]} > 0)) || return 0
  if [[ ${plan[family]} == apt ]]; then
    change apt-get update -qq
    change apt-get install -y -qq --no-install-recommends "${@:2}" "${missing[@]}"
  else
    change dnf install -y -q "${missing[@]}"
  fi
}

# add_line FILE LINE: at the end, on a line of its own.
add_line() {
  printf '+ echo %q >>%q\n' "$2" "$1"
  [[ -z $dry_run ]] || return 0
  mkdir -p "${1%/*}"
  [[ ! -s $1 || -z $(tail -c 1 "$1") ]] || echo >>"$1"
  echo "$2" >>"$1"
}

add_apt_repositories() {
  local preferences=/etc/apt/preferences.d/00-wattmark-keep-driver
  # This goes in before the repository, so that no upgrade sees the repository without it.
  [[ -z ${plan[protect]:-} ]] || change install -D --mode 0644 "$here/keep-driver.pref" $preferences
  if [[ -n ${plan[repository]:-} ]]; then
    change curl -fsSL -o "/var/cache/apt/${plan[repository]##*/}" "${plan[repository]}"
    change dpkg --install "/var/cache/apt/${plan[repository]##*/}"
  fi
  if [[ -n ${plan[toolkit_repository]:-} ]]; then
    local key=/usr/share/keyrings/nvidia-container-toolkit.asc
    change curl -fsSL -o $key "${plan[toolkit_repository]}/gpgkey"
    add_line /etc/apt/sources.list.d/nvidia-container-toolkit.list \
      "deb [signed-by=$key] ${plan[toolkit_repository]}/stable/deb/\$(ARCH) /"
  fi
  [[ -n ${plan[branch]:-} ]] || return 0
  [[ ! -e $preferences ]] || change rm $preferences
  # apt reads a pin only as it starts, so this cannot go in with the driver.
  install_packages "${plan[branch]}"
}

add_dnf_repository() {
  [[ -z ${plan[repository]:-} ]] ||
    change curl -fsSL -o "/etc/yum.repos.d/${plan[repository]##*/}" "${plan[repository]}"
  [[ -z ${plan[protect]:-} ]] || change dnf module disable -y -q nvidia-driver
  [[ -n ${plan[branch]:-} ]] || return 0
  # dnf refuses to go straight from one stream to another.
  change dnf module reset -y -q nvidia-driver
  change dnf module enable -y -q "${plan[branch]}"
}

install_nvidia() {
  local service modules=/etc/modules-load.d/wattmark.conf
  if [[ ${plan[family]} == apt ]]; then add_apt_repositories; else add_dnf_repository; fi
  install_packages "${plan[driver]:-}"
  ((${#missing[@]} == 0)) || needs_reboot=yes

  # From here on, apt must stop rather than remove any part of the driver.
  install_packages "${plan[libraries]:-}" --no-remove
  [[ -z ${plan[cdi_setting]:-} ]] ||
    add_line /etc/nvidia-container-toolkit/nvidia-cdi-refresh.env "${plan[cdi_setting]}"
  for service in ${plan[restart]:-}; do change systemctl restart "$service"; done

  install_packages "${plan[fabric]:-}" --no-remove
  [[ -z ${plan[module]:-} ]] || grep -qsx "${plan[module]}" $modules || add_line $modules "${plan[module]}"
  [[ -z ${plan[load]:-} ]] || change modprobe "${plan[load]}"
  for service in ${plan[services]:-}; do
    systemctl --quiet is-enabled "$service" 2>/dev/null || change systemctl enable "$service"
  done
  for service in ${plan[start]:-}; do
    systemctl --quiet is-active "$service" 2>/dev/null || change systemctl start "$service"
  done
}

allow_rapl() {
  local counter rules=/etc/udev/rules.d/60-wattmark-rapl.rules
  getent group energy >/dev/null || change groupadd --system energy
  cmp -s "$here/rapl.rules" $rules || change install -D --mode 0644 "$here/rapl.rules" $rules
  for counter in /sys/class/powercap/*/energy_uj; do
    [[ -e $counter && $(stat -c '%G %a' "$counter") != 'energy 440' ]] || continue
    change chgrp energy "$counter"
    change chmod 0440 "$counter"
  done
}

# Each build has a folder of its own, so a job that is running keeps its programs.
install_wattmark() {
  local name folder
  if [[ -z $package ]]; then
    echo 'There is no tarball yet, so the commands that install wattmark are left out.'
    return
  fi
  folder=/opt/wattmark/$(sha1sum <"$package" | head -c 12)
  if [[ ! -e $folder/bin/wattmark ]]; then
    change install -d --mode 0755 /opt/wattmark "$folder"
    change tar --extract --file "$package" --strip-components=1 --no-same-owner --directory "$folder"
  fi
  for name in wattmark wattmark-gpu iris-gpubench; do
    [[ $(readlink "/usr/local/bin/$name") == "$folder/bin/$name" ]] ||
      change ln -sf "$folder/bin/$name" "/usr/local/bin/$name"
  done
}

# slurm.conf is the whole cluster's, and may name other hooks, so it is left to its administrator.
install_slurm_hooks() {
  local hook
  for hook in /etc/slurm/{prolog,epilog}.d/60-wattmark; do
    cmp -s "$here/slurm-hook.sh" "$hook" || change install -D --mode 0755 "$here/slurm-hook.sh" "$hook"
  done
  echo 'To measure every job, slurm.conf needs Prolog=/etc/slurm/prolog.d/* and Epilog=/etc/slurm/epilog.d/*'
}

umask 022
needs_reboot=''
install_packages "${plan[first]}"
install_packages "${plan[tools]}"
[[ -z ${plan[kept]:-} ]] || echo "Keeping NVIDIA's driver ${plan[kept]}."
[[ -z ${plan[kept]:-}${plan[branch]:-} ]] || install_nvidia
[[ -z $rapl ]] || allow_rapl
install_wattmark
[[ -z $slurm_hooks ]] || install_slurm_hooks
[[ -z $expect ]] || cmp -s "$expect" /etc/wattmark/expect.yaml ||
  change install -D --mode 0644 "$expect" /etc/wattmark/expect.yaml

# These come last, where the package manager's output does not bury them.
sed -n 's/^warning_[a-z_]*:/warning:/p' <<<"$lines" >&2
if [[ -n $needs_reboot && -n $reboot ]]; then
  echo 'Run this again after the reboot, for the check.'
  change systemctl reboot
  exit
fi
[[ -z $needs_reboot ]] || echo 'The new driver needs a reboot.'
check=(/usr/local/bin/wattmark doctor ${expect:+--expect /etc/wattmark/expect.yaml})
echo "${check[*]}"
status=0
[[ -n $dry_run ]] || "${check[@]}" || status=$?
# Without a specification, what doctor finds is advice.
[[ $status == 1 && -z $expect ]] || exit $status
