#!/usr/bin/env bash
# Tries the last commit on a clean Debian, which debootstrap makes in the directory ROOT unless it is there. Needs root,
# debootstrap and git.
# usage: clean-debian.sh bookworm|trixie ROOT [PYTEST_ARGUMENT...]   clones, builds and tests, then tries the package
#        clean-debian.sh bookworm|trixie ROOT PACKAGE.deb            only installs that package, and runs the README's tour
set -euo pipefail

if (($# < 2)); then
  sed -n 's/^# //; 4,5p' "$0" >&2
  exit 2
fi
suite=$1
root=$(realpath -m "$2")
shift 2
repository=$(realpath "$(dirname "$0")/..")

[[ -e $root/etc/debian_version ]] || debootstrap --variant=minbase "$suite" "$root"
[[ -d $root/cellfs ]] || git clone --quiet "file://$repository" "$root/cellfs"
git -C "$root/cellfs" fetch --quiet origin HEAD
git -C "$root/cellfs" checkout --quiet --detach FETCH_HEAD

# Its mounts and processes end with it.
inside() {
  # shellcheck disable=SC2016  # The inner shell expands these.
  unshare --mount --pid --fork --kill-child bash -euc '
    mount --bind "$0" "$0"
    mount -t proc proc "$0/proc"
    mount --rbind /dev "$0/dev"
    mount --rbind /sys "$0/sys"
    chroot "$0" env -i -C /cellfs HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
    exit' "$root" "$@"
}

if [[ ${1:-} == *.deb ]]; then
  cp "$1" "$root/tmp/cellfs.deb"
else
  inside tests/run.sh --strict "$@"
  rm -f "$root"/cellfs/build/cellfs_*.deb
  inside cmake --build build --target package
  cp "$root"/cellfs/build/cellfs_*.deb "$root/tmp/cellfs.deb"
fi
inside apt-get -q update
inside apt-get -q install -y --reinstall --no-install-recommends /tmp/cellfs.deb
# shellcheck disable=SC2016  # The backquotes are Markdown's.
tour=$(sed -n '/^```sh$/,/^```$/ { /^```/!p }' "$root/cellfs/README.md")
inside bash -euxc "HOME=\$(mktemp -d); cd; $tour"
echo "passed on $suite"
