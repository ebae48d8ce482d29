#!/usr/bin/env bash
# Installs what the tests need, builds, and runs the unit tests and then the end-to-end tests: on an embedded
# store, and on a cluster with real ZooKeeper.
# usage: run.sh [MODE] [--store-only] [--build-only | PYTEST_ARGUMENT...]
#   --strict   with compiler warnings as errors
#   --address  under AddressSanitizer and UBSan, without the heavy end-to-end tests
#   --thread   the concurrent tests under ThreadSanitizer
#   --hdfs     instead, the tests on a cluster with real HDFS, and a short round of tests/chaos
#   --hbase    instead, the tests on real Apache HBase
# --store-only keeps to the unit tests of the engine.
set -euo pipefail
cd "$(dirname "$0")/.."

build=build
options=(-DCELLFS_TESTS=ON)
selection=()
launcher=()
targets=()
packages=(build test zookeeper)
unit_tests=(--label-exclude hdfs)
suites=("tests/e2e --store=embedded" "tests/e2e --store=cluster")
chaos=false

sanitize() {
  build=build-${1%,*}
  options+=(-DCELLFS_SANITIZE="$1" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O1)
  selection=(-m "$2")
  suites=("tests/e2e --store=embedded" "$(echo tests/e2e/test_cluster_*.py) --store=cluster")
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
  --hdfs)
    unit_tests=(--label-regex hdfs)
    # Each test of faults or access would start four JVMs. On HDFS, tests/chaos stands in for them.
    suites=("tests/e2e --store=hdfs --ignore-glob=*/test_cluster_[af]*")
    (($# > 1)) || chaos=true
    shift
    ;;
  --hbase)
    unit_tests=(--tests-regex hbase_tests)
    suites=(tests/hbase)
    shift
    ;;
esac

mount-scripts/install-packages.sh "${packages[@]}"
CMAKE_GENERATOR=Ninja cmake -B "$build" "${options[@]}"
if [[ ${1:-} == --store-only ]]; then
  shift
  targets=(--target store_tests)
  unit_tests=(--tests-regex store_tests)
  suites=()
fi
cmake --build "$build" --parallel "$(nproc)" "${targets[@]}"
[[ ${1:-} != --build-only ]] || exit 0
"${launcher[@]}" ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(nproc)" "${unit_tests[@]}"

# The end-to-end tests mount file systems and act as other users.
((EUID == 0)) || launcher=(sudo "${launcher[@]}")
launcher+=(env CELLFS="$build/cellfs")
empty=0
for suite in "${suites[@]}"; do
  read -ra arguments <<<"$suite"
  # Status 5 means that the caller's selection has left nothing of this suite.
  "${launcher[@]}" /usr/bin/python3 -B -m pytest "${arguments[@]}" "${selection[@]}" "$@" ||
    (($? == 5 && ++empty < ${#suites[@]}))
done
if $chaos; then "${launcher[@]}" tests/chaos/run.py; fi
