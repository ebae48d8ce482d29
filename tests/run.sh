#!/usr/bin/env bash
# Installs what the tests need, builds, and runs the unit tests and then the end-to-end tests.
# usage: run.sh [MODE] [PYTEST_ARGUMENT...]
#   --strict   with compiler warnings as errors
#   --address  under AddressSanitizer and UBSan, without the heavy end-to-end tests
#   --thread   the concurrent tests under ThreadSanitizer
set -euo pipefail
cd "$(dirname "$0")/.."

build=build
options=(-DCELLFS_TESTS=ON)
selection=()
launcher=()
packages=(build test)

sanitize() {
  build=build-${1%,*}
  options+=(-DCELLFS_SANITIZE="$1" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O1)
  selection=(-m "$2")
  # The sanitizers of g++ 12 cannot place their shadow memory under the address randomisation of newer kernels.
  launcher=(setarch --addr-no-randomize)
}

case ${1:-} in
  --strict)
    options+=(-DCELLFS_WERROR=ON -DCELLFS_BENCHMARKS=ON)
    packages+=(bench)
    shift
    ;;
  --address)
    sanitize address,undefined 'not heavy'
    shift
    ;;
  --thread)
    sanitize thread 'concurrent and not heavy'
    export GTEST_FILTER='*Concurren*'
    shift
    ;;
esac

mount-scripts/install-packages.sh "${packages[@]}"
CMAKE_GENERATOR=Ninja cmake -B "$build" "${options[@]}"
cmake --build "$build" --parallel "$(nproc)"
"${launcher[@]}" ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(nproc)"

# The end-to-end tests mount file systems and act as other users.
((EUID == 0)) || launcher=(sudo "${launcher[@]}")
"${launcher[@]}" env CELLFS="$build/cellfs" /usr/bin/python3 -B -m pytest tests/e2e "${selection[@]}" "$@"
