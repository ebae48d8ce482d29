#!/usr/bin/env bash
# Installs what the build needs, builds build/cellfs, mounts a store and shows a short tour.
# usage: quickstart.sh [STORE [DIR]]    By default ~/cellfs-data and ~/cellfs-mnt.
set -euo pipefail

store=$(realpath -m "${1:-$HOME/cellfs-data}")
dir=$(realpath -m "${2:-$HOME/cellfs-mnt}")
cd "$(dirname "$0")/.."
cellfs=$PWD/build/cellfs

mount-scripts/install-packages.sh build
CMAKE_GENERATOR=Ninja cmake -B build
cmake --build build --target cellfs --parallel "$(nproc)"

mountpoint -q "$dir" || "$cellfs" mount "$store" "$dir"
mount-scripts/tour.sh "$dir"

cat <<TEXT

The store in $store stays mounted on $dir.
  Learn more:  cat ${dir@Q}/@help
  Unmount:     ${cellfs@Q} unmount ${dir@Q}
TEXT
