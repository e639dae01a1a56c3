# shellcheck shell=bash
# Shared by the scripts beside it: what each of them needs, and how to get it.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

cache=${XDG_CACHE_HOME:-$HOME/.cache}/wattmark-build

# Each entry is a Debian package and a sign that it is there: a program, or a header in <>.
needs_build=(g++:c++ cmake:cmake ninja-build:ninja pkg-config:pkg-config ccache:ccache
  'libcli11-dev:<CLI/CLI.hpp>' 'libabsl-dev:<absl/time/time.h>'
  'libyaml-cpp-dev:<yaml-cpp/yaml.h>' 'libfmt-dev:<fmt/core.h>'
  'libre2-dev:<re2/re2.h>' 'libboost-dev:<boost/math/distributions/students_t.hpp>'
  'libcurl4-openssl-dev:<curl/curl.h>' 'rapidjson-dev:<rapidjson/reader.h>' 'opencl-c-headers:<CL/cl.h>' npm:npm)
# shellcheck disable=SC2034
needs_test=('libgtest-dev:<gtest/gtest.h>' 'libgmock-dev:<gmock/gmock.h>'
  'librapidcheck-dev:<rapidcheck.h>' sysbench:sysbench tmux:tmux time:/usr/bin/time
  tzdata:/usr/share/zoneinfo/Europe/London mount:mount fio:fio iperf3:iperf3
  'libcpp-httplib-dev:<httplib.h>' 'libssl-dev:<openssl/ssl.h>' 'zlib1g-dev:<zlib.h>'
  'libbrotli-dev:<brotli/decode.h>' openssl:openssl strace:strace faketime:faketime
  gnuplot-nox:gnuplot libxml2-utils:xmllint cmark-gfm:cmark-gfm
  pocl-opencl-icd:/etc/OpenCL/vendors/pocl.icd ocl-icd-opencl-dev:/usr/share/doc/ocl-icd-opencl-dev)

fail() {
  echo "error: $*" >&2
  exit 1
}

is_there() {
  case $1 in
    '<'*)
      [[ -e /usr/include/${1:1:-1} ]] ||
        c++ -E -x c++ - <<<"#include $1" >/dev/null 2>&1
      ;;
    /*) [[ -e $1 ]] ;;
    *) PATH=$PATH:/usr/sbin:/sbin command -v "$1" >/dev/null ;;
  esac
}

# Installs what is missing on Debian and Ubuntu, and elsewhere lists it and stops.
require() {
  local entry packages=() signs=() as_root=()
  for entry in "$@"; do
    if ! is_there "${entry#*:}"; then
      packages+=("${entry%%:*}")
      signs+=("  ${entry#*:} (on Debian: ${entry%%:*})")
    fi
  done
  ((${#packages[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  if ! is_there apt-get || { ((EUID != 0)) && ! is_there sudo; }; then
    fail "install these, then run this again:$(printf '\n%s' "${signs[@]}")"
  fi
  echo "Installing ${packages[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
}

# Prints the folder of a cached environment that holds a conda-forge package. Further words are more
# packages, or options.
from_conda_forge() {
  local prefix=$cache/conda/${1//[^a-zA-Z0-9.-]/_} client
  if [[ ! -e $prefix/.complete ]]; then
    client=$(command -v micromamba || command -v mamba || command -v conda) ||
      fail "$1 comes from conda-forge, which needs micromamba, mamba or conda on PATH"
    rm -rf "$prefix"
    "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "$@" >&2 || fail "could not install $1 from conda-forge"
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

nvml_include() {
  local prefix
  prefix=$(from_conda_forge cuda-nvml-dev=13.2.51) || exit
  dirname "$(find "$prefix/targets" -name nvml.h -print -quit)"
}

# NVRTC 12, which still knows the V100, and the headers and the driver's stub. cuBLASLt itself is
# half a gigabyte, and of no use without a GPU.
cuda_toolkit() {
  local prefix
  prefix=$(from_conda_forge cuda-nvrtc=12.9.86 --no-deps cuda-nvrtc-dev=12.9.86 libcublas-dev=12.9 \
    cuda-{cudart-dev,crt-dev,driver-dev,cccl}_linux-64=12.9) || exit
  echo "$prefix/targets/x86_64-linux"
}

# Sets `for_all` to the CMake options of a build that has every test.
prepare_all_tests() {
  local nvml cuda
  require "${needs_build[@]}" "${needs_test[@]}" oclgrind:oclgrind python3:python3 \
    'aoflagger-dev:<aoflagger.h>' 'libclblast-dev:<clblast_c.h>'
  nvml=$(nvml_include)
  cuda=$(cuda_toolkit)
  # shellcheck disable=SC2034
  for_all=(-DWATTMARK_TESTS=ON "-DWATTMARK_NVML_INCLUDE=$nvml" "-DWATTMARK_CUDA=$cuda")
}

# The linters for JavaScript, and the browser's driver.
node_modules() {
  require npm:npm
  cmp -s package-lock.json node_modules/.installed && return
  npm ci --silent --ignore-scripts || fail 'npm could not install what package.json lists'
  cp package-lock.json node_modules/.installed
}

# configure PRESET [CMAKE OPTION...]
configure() {
  require "${needs_build[@]}"
  local log
  log=$(cmake --preset "$@" 2>&1) || fail "CMake could not configure the build:"$'\n'"$log"
}

# unpack_debs ARCH FOLDER PACKAGE...: unpacks this distribution's packages, and installs nothing.
unpack_debs() {
  local arch=$1 folder=$2 deb
  local options=(-qq -o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o Dir::Cache="$folder/apt"
    -o Dir::State::Lists="$folder/apt" -o Dir::State::status=/dev/null -o APT::Sandbox::User="$(id -un)")
  mkdir -p "$folder/apt/partial"
  apt-get "${options[@]}" update
  (cd "$folder/apt" && apt-get "${options[@]}" download "${@:3}") || fail "could not download ${*:3}"
  for deb in "$folder"/apt/*.deb; do dpkg-deb --extract "$deb" "$folder"; done
  rm -r "$folder/apt"
}

portable_compiler() {
  from_conda_forge "gxx_linux-${1#x86_}=14.3" "sysroot_linux-${1#x86_}=2.28"
}

# build_portable ARCH TARGET [CMAKE OPTION...]: builds in build/ARCH, with cmake/Portable.cmake.
build_portable() {
  local arch=$1 compiler libraries=$cache/debian-$1 debian
  local packages=(lib{cli11,yaml-cpp,fmt,absl,re2,boost1.74,curl4-openssl,gtest,gmock,rapidcheck}-dev
    rapidjson-dev opencl-c-headers libfmt9)
  case $arch in
    x86_64) debian=amd64 ;;
    aarch64) debian=arm64 ;;
    *) fail "'$arch' is neither x86_64 nor aarch64" ;;
  esac
  # Later releases' archives need a later glibc.
  grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release || fail 'packages are made on Debian 12, or in its container image'
  require "${needs_build[@]}" file:file
  [[ $arch == "$(uname -m)" ]] || require "qemu-user:qemu-$arch"
  compiler=$(portable_compiler "$arch")
  if [[ $(cat "$libraries/packages" 2>/dev/null) != "${packages[*]}" ]]; then
    rm -rf "$libraries"
    unpack_debs "$debian" "$libraries" "${packages[@]}"
    # conda-forge's own would write its folder into every program.
    "$compiler/bin/$arch-conda-linux-gnu-gcc" -dumpspecs >"$libraries/no-rpath.specs"
    "$compiler/bin/$arch-conda-linux-gnu-gcc" -x c -c -o "$libraries/single_threaded.o" - <<<'char __libc_single_threaded;'
    echo "${packages[*]}" >"$libraries/packages"
  fi
  configure release -B "build/$arch" --toolchain "$PWD/cmake/Portable.cmake" "-DPORTABLE_ARCH=$arch" \
    "-DPORTABLE_COMPILER=$compiler" "-DPORTABLE_LIBRARIES=$libraries" "${@:3}"
  cmake --build "build/$arch" --target "$2"
}
