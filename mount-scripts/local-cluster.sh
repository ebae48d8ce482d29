#!/usr/bin/env bash
# Runs a whole cluster on loopback: ZooKeeper, a master, three region servers and a mount. Installs and builds first.
set -euo pipefail

usage() {
  cat >&2 <<END
usage: $0 start [--hdfs] [DIR]
       $0 stop [DIR]
DIR, by default ~/cellfs-cluster, keeps the data and the logs. The mount is DIR/mnt.
With --hdfs the root is in an HDFS of its own, which believes any user of this machine.
CELLFS names a binary to use instead of building one.
END
  exit 2
}

fail() {
  echo "$0: $*" >&2
  exit 1
}

command=${1:-}
[[ $command == start || $command == stop ]] || usage
shift
hdfs=false
if [[ $command == start && ${1:-} == --hdfs ]]; then
  hdfs=true
  shift
fi
[[ $# -le 1 && ${1:-} != -* ]] || usage

dir=$(realpath -m "${1:-$HOME/cellfs-cluster}")
repository=$(dirname "$(realpath "$0")")/..
cellfs=$(realpath -m "${CELLFS:-$repository/build/cellfs}")
members=(master regionserver{1..3})

services() { "$repository/mount-scripts/services.sh" "$dir/services" "$@"; }
is_running() { [[ -s $dir/$1.pid ]] && grep -qsF "$zookeeper" "/proc/$(<"$dir/$1.pid")/cmdline"; }

build() {
  "$repository/mount-scripts/install-packages.sh" build
  CMAKE_GENERATOR=Ninja cmake -S "$repository" -B "$repository/build"
  cmake --build "$repository/build" --target cellfs --parallel "$(nproc)"
}

await_members() {
  local name deadline=$((SECONDS + 120))
  until (($("$cellfs" status "zk://$zookeeper" 2>/dev/null | grep -cE '^(master|server) ') == ${#members[@]})); do
    sleep 0.2
    for name in "${members[@]}"; do is_running "$name" || fail "$name has ended: $(tail -n 3 "$dir/$name.log")"; done
    ((SECONDS < deadline)) || fail "the cluster has not come up: see the logs in $dir"
  done
}

start() {
  local name root=$dir/root variables=()
  # A cluster keeps the kind of root that it began with.
  [[ ! -d $dir/services/namenode ]] || hdfs=true
  if $hdfs; then
    [[ ! -d $root ]] || fail "$dir already has a cluster with a local root"
    services start zookeeper namenode datanode1
    root=hdfs://$(services address namenode)/cellfs
    mapfile -t variables < <(services environment)
  else
    services start zookeeper
  fi
  for name in "${members[@]}"; do
    is_running "$name" && continue
    nohup env "${variables[@]}" "$cellfs" "${name%[0-9]}" --zk "$zookeeper" --root "$root" &>>"$dir/$name.log" </dev/null &
    echo $! >"$dir/$name.pid"
  done
  await_members
  mountpoint -q "$dir/mnt" || "$cellfs" mount "zk://$zookeeper" "$dir/mnt"
  "$cellfs" status "zk://$zookeeper"
  cat <<END

The cluster zk://$zookeeper is mounted on $dir/mnt.
  Stop it:  ${0@Q} stop ${dir@Q}
END
}

# The master goes first, so that the servers hand their regions to nobody.
stop() {
  local name
  if findmnt --mountpoint "$dir/mnt" >/dev/null; then "$cellfs" unmount "$dir/mnt"; fi
  for name in "${members[@]}"; do
    if is_running "$name"; then kill "$(<"$dir/$name.pid")"; fi
    while is_running "$name"; do sleep 0.05; done
    rm -f "$dir/$name.pid"
  done
  services stop
}

if [[ $command == start ]]; then
  [[ -v CELLFS ]] || build
  mkdir -p "$dir"
elif [[ ! -d $dir/services ]]; then
  fail "$dir holds no cluster"
fi
zookeeper=$(services address zookeeper)/cellfs
"$command"
