#!/usr/bin/env bash
# Builds the fuzzer, and runs each of its targets for a time. What they learn stays in build-fuzz for the next run.
# usage: [CXXFLAGS=-O1] [CELLFS_FUZZ_SEED=N] run.sh SECONDS [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:?usage: $0 SECONDS [TARGET...]}
shift
build='build-fuzz'
fuzzer=$build/tests/fuzz/cellfs_fuzz

cmake -B $build -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 -DCELLFS_FUZZ=ON -DCELLFS_SANITIZE=address,undefined \
  -DCMAKE_BUILD_TYPE=None "-DCMAKE_CXX_FLAGS=${CXXFLAGS:-} -fsanitize=fuzzer-no-link"
cmake --build $build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target cellfs_fuzz

targets=("$@")
if (($# == 0)); then
  list=$($fuzzer)
  mapfile -t targets <<<"$list"
fi
for target in "${targets[@]}"; do
  corpus=$build/corpus/$target
  mkdir -p "$corpus"
  # The timeout of one input is by the clock, and CI gives this only the time that the tests leave.
  if ! CELLFS_FUZZ_TARGET=$target CELLFS_FUZZ_SEEDS=$corpus $fuzzer -max_total_time="$seconds" -timeout=300 \
    -seed="${CELLFS_FUZZ_SEED:-0}" \
    -artifact_prefix="$build/$target-" "$corpus" 2>"$corpus.log"; then
    tail -n 60 "$corpus.log"
    echo "to repeat: CELLFS_FUZZ_TARGET=$target $fuzzer $build/$target-*" >&2
    exit 1
  fi
  echo "$target: $(grep DONE "$corpus.log")"
done
