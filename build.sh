#!/bin/sh
# Usage: ./build.sh [demo | test] [CMAKE_OPTION...]
#
# Installs the Debian packages that are missing, then builds into build/.
set -eu
cd "$(dirname "$0")"

goal=build
case ${1-} in
demo | test) goal=$1 && shift ;;
"" | -*) ;;
*) echo "usage: ./build.sh [demo | test] [CMAKE_OPTION...]" >&2 && exit 1 ;;
esac

packages="ninja-build python3 clang-22 lld-22 llvm-22-dev
  llvm-22-tools libclang-22-dev libclang-cpp22-dev libclang-rt-22-dev
  liblld-22-dev libclc-22 libomp-22-dev
  libzstd-dev zlib1g-dev libbpf-dev libgtest-dev rapidjson-dev bpftool
  libfast-float-dev liblmdb-dev liburing-dev libzbd-dev"
if [ "$goal" = test ]; then
  packages="$packages gdb qemu-system-x86 busybox-static cpio iproute2 xz-utils
    ccache clangd-22 meson pkgconf openmpi-bin libopenmpi-dev"
fi
# shellcheck disable=SC2086 # One word for each package.
cmake/install-packages.sh $packages
cmake/point-clang-at-gcc.sh

cmake -S . -B build -G Ninja --log-level=WARNING "$@"
cmake --build build

case $goal in
demo)
  echo "+ hetcc -O2 --offload-arch=all examples/wordcount/wordcount.cpp"
  build/bin/hetcc -O2 --offload-arch=all examples/wordcount/wordcount.cpp \
    -o build/wordcount
  build/bin/het devices | while read -r device state; do
    case $state in
    unusable:*) echo "$device: $state" ;;
    *) printf '%s: ' "$device" && HET_DEVICE=$device build/wordcount LICENSE ;;
    esac
  done
  ;;
test)
  test/guest/fetch-kernel.sh build ||
    echo "No kernel for the QEMU guest, so that test will be skipped."
  python3 test/run.py build/test
  ;;
esac
