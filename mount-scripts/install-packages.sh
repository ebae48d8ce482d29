#!/usr/bin/env bash
# Installs the Debian 12 or 13 packages that the given purposes need, as root or through sudo.
set -euo pipefail

usage() {
  echo "usage: $0 {build|test|zookeeper|lint|fuzz|bench}..." >&2
  exit 2
}

# Debian 12's own Boost, 1.74, is too old.
boost=libboost-dev
if grep -qx 'VERSION_ID="12"' /etc/os-release; then boost=libboost1.81-dev; fi

declare -A packages=(
  [build]="g++ cmake make ninja-build pkgconf ccache fuse3 libfuse3-dev libzstd-dev libxxhash-dev libfmt-dev
           libcli11-dev libsimdjson-dev libcsv-dev libssl-dev libzookeeper-mt-dev $boost file dpkg-dev
           libcpp-httplib-dev libprotozero-dev"
  [test]="libgtest-dev libgmock-dev python3-pytest vim emacs-nox nano perl rsync fio jq sqlite3 unicode-data
          ieee-data e2fsprogs mount procps libfaketime openssl zsh groff-base systemd util-linux"
  [zookeeper]="libzookeeper-java default-jre-headless"
  [lint]="git librocksdb-dev clang-19 clang-format-19 clang-tidy-19 shellcheck"
  [fuzz]="clang-19 libclang-rt-19-dev"
  [bench]="librocksdb-dev ieee-data python3 python3-pytest sqlite3 bindfs e2fsprogs mount"
)

(($# > 0)) || usage
missing=()
for purpose in "$@"; do
  [[ -v packages[$purpose] ]] || usage
  for package in ${packages[$purpose]}; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
done
((${#missing[@]} > 0)) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
((EUID == 0)) || apt=(sudo "${apt[@]}")
"${apt[@]}" update
"${apt[@]}" install -y --no-install-recommends "${missing[@]}"
