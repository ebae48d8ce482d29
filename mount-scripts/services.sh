#!/usr/bin/env bash
# Runs Debian's ZooKeeper, and HDFS and Apache HBase from Maven's jars, on free ports of loopback.
set -euo pipefail

usage() {
  cat >&2 <<END
usage: $0 DIR COMMAND
  start NAME...      returns when they are ready. NAME is zookeeper, namenode, datanodeN, hbase-masterN or
                     hbase-serverN, with N from 1 to 9. Each has DIR/NAME.pid and DIR/NAME.log
  stop [NAME...]     kills them, or all
  set KEY=VALUE...   changes settings of HDFS and HBase for later starts, such as dfs.replication=3
  address NAME       prints HOST:PORT, also of webhdfs
  environment        prints the variables with which a client finds Hadoop
  java ARGUMENT...   runs a client of HDFS or HBase
  install            only fetches the jars
SERVICES_JAVA_OPTIONS replaces the options of java, which favour a quick start and a small heap.
SERVICES_OWNER names a process with whose end the services stop, however that comes.
HDFS and HBase need Java 25 and Maven 3.10. They run without Kerberos, so they believe any user of this machine.
END
  exit 2
}

fail() {
  echo "$0: $*" >&2
  exit 1
}

(($# >= 2)) || usage
here=$(dirname "$(realpath "$0")")
dir=$(realpath -m "$1")
command=$2
shift 2

jars=${XDG_CACHE_HOME:-$HOME/.cache}/cellfs/jars-$(sha256sum "$here/hadoop/pom.xml" | head -c 12)
read -ra java <<<"java ${SERVICES_JAVA_OPTIONS:--Xms32m -Xmx768m -XX:+UseSerialGC -XX:TieredStopAtLevel=1}"
java+=(-XX:-UsePerfData -Djava.net.preferIPv4Stack=true)
hadoop=("${java[@]}" -cp "$dir/conf:$jars/*" -Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true)
hadoop+=(-XX:+UseCompactObjectHeaders --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow)
# HBase reaches into these.
for package in java.io java.lang java.lang.reflect java.nio java.util java.util.concurrent jdk.internal.misc \
  jdk.internal.ref sun.net.dns sun.net.util sun.nio.ch; do
  hadoop+=("--add-opens=java.base/$package=ALL-UNNAMED")
done

install_jars() {
  [[ ! -d $jars ]] || return 0
  command -v mvn >/dev/null || fail "HDFS and HBase need Java 25 and Maven 3.10, and there is no mvn on the path"
  mkdir -p "${jars%/*}"
  local fetched
  fetched=$(mktemp -d "$jars.XXXX")
  mvn --batch-mode --quiet --file "$here/hadoop/pom.xml" enforcer:enforce dependency:copy-dependencies \
    -DoutputDirectory="$fetched" >&2
  mv --no-target-directory "$fetched" "$jars" 2>/dev/null || rm -r "$fetched"
}

listening_ports() {
  local address state
  while read -r _ address _ state _; do
    [[ $state != 0A ]] || echo $((16#${address#*:}))
  done < <(grep -hs ' 0A ' /proc/net/tcp /proc/net/tcp6)
}

# DIR keeps a run of 40 ports, below those that the kernel hands out.
choose_ports() {
  local first
  while [[ ! -s $dir/first-port ]]; do
    first=$((10000 + SRANDOM % 500 * 40))
    grep -qxFf <(seq "$first" $((first + 39))) <(listening_ports) || echo "$first" >"$dir/first-port"
  done
}

port() {
  local offset
  case $1 in
    zookeeper) offset=0 ;;
    namenode) offset=1 ;;
    webhdfs) offset=2 ;;
    datanode[1-9]) offset=1${1: -1} ;;
    hbase-master[1-9]) offset=2${1: -1} ;;
    hbase-server[1-9]) offset=3${1: -1} ;;
    *) fail "there is no service $1" ;;
  esac
  echo $(($(<"$dir/first-port") + offset))
}

is_listening() { grep -qx "$(port "$1")" <(listening_ports); }
is_service() { grep -qsF -- "-Dservice=$dir/$1" "/proc/$2/cmdline"; }
is_running() { [[ -s $dir/$1.pid ]] && is_service "$1" "$(<"$dir/$1.pid")"; }

settings() {
  local hdfs
  hdfs=hdfs://127.0.0.1:$(port namenode)
  cat <<END
fs.defaultFS=$hdfs
hadoop.tmp.dir=$dir/tmp
dfs.replication=1
dfs.heartbeat.interval=1
dfs.namenode.name.dir=$dir/namenode
dfs.namenode.http-address=127.0.0.1:$(port webhdfs)
dfs.namenode.safemode.min.datanodes=1
dfs.namenode.safemode.extension=1000
dfs.namenode.redundancy.considerLoad=false
dfs.datanode.hostname=localhost
dfs.datanode.http.address=127.0.0.1:0
dfs.datanode.ipc.address=127.0.0.1:0
hbase.cluster.distributed=true
hbase.rootdir=$hdfs/hbase
hbase.tmp.dir=$dir/tmp
hbase.zookeeper.quorum=127.0.0.1:$(port zookeeper)
hbase.master.hostname=localhost
hbase.master.ipc.address=127.0.0.1
hbase.master.info.port=-1
hbase.unsafe.regionserver.hostname=localhost
hbase.regionserver.ipc.address=127.0.0.1
hbase.regionserver.info.port=-1
zookeeper.session.timeout=6000
END
  # With replicas to fall back on, give up on a data node within seconds.
  if grep -qx 'dfs.replication=[2-9]' "$dir/settings"; then
    cat <<END
dfs.client.socket-timeout=2000
dfs.namenode.stale.datanode.interval=3000
dfs.namenode.avoid.read.stale.datanode=true
dfs.namenode.avoid.write.stale.datanode=true
dfs.namenode.heartbeat.recheck-interval=1000
END
  fi
  cat "$dir/settings"
}

# Of two settings with one name, the later counts.
configure() {
  # HDFS insists on folders for its web pages.
  mkdir -p "$dir"/conf/webapps/{datanode,hdfs,static}
  touch "$dir/settings"
  choose_ports
  cp "$here/hadoop/log4j2.properties" "$dir/conf"
  {
    echo '<configuration>'
    settings | sed -E 's|&|\&amp;|g; s|<|\&lt;|g; s|([^=]*)=(.*)|<property><name>\1</name><value>\2</value></property>|'
    echo '</configuration>'
  } >"$dir/conf/site.$$"
  mv "$dir/conf/site.$$" "$dir/conf/core-site.xml"
  ln -sf core-site.xml "$dir/conf/hdfs-site.xml"
  ln -sf core-site.xml "$dir/conf/hbase-site.xml"
  cat >"$dir/conf/zoo.cfg" <<END
dataDir=$dir/zookeeper
clientPortAddress=127.0.0.1
clientPort=$(port zookeeper)
tickTime=500
maxSessionTimeout=120000
maxClientCnxns=0
admin.enableServer=false
# cellfs keeps nothing here that must outlast a power cut, and a busy disk would end sessions.
forceSync=no
END
}

end_with_owner() {
  while sleep 2 && is_service "$1" "$2"; do
    [[ -d /proc/$SERVICES_OWNER ]] || kill -KILL "$2"
  done
}

launch() {
  local name=$1 port hdfs=org.apache.hadoop.hdfs.server hbase=org.apache.hadoop.hbase
  local line=("${hadoop[@]}" "-Dservice=$dir/$name" -Dservices.log=INFO)
  port=$(port "$name")
  ! is_running "$name" || return 0
  [[ $name == zookeeper ]] || install_jars
  case $name in
    zookeeper)
      "$here/install-packages.sh" zookeeper >&2
      line=("${java[@]}" "-Dservice=$dir/$name" -cp /usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar
        org.apache.zookeeper.server.ZooKeeperServerMain "$dir/conf/zoo.cfg")
      ;;
    namenode)
      line+=("$hdfs.namenode.NameNode")
      [[ -d $dir/namenode ]] || "${line[@]}" -format &>"$dir/format.log" || fail "see $dir/format.log"
      ;;
    datanode?)
      line+=("$hdfs.datanode.DataNode" "-Ddfs.datanode.address=127.0.0.1:$port" "-Ddfs.datanode.data.dir=$dir/$name"
        -Dipc.client.connect.max.retries=0)
      ;;
    hbase-master?) line+=("$hbase.master.HMaster" "-Dhbase.master.port=$port" start) ;;
    hbase-server?) line+=("$hbase.regionserver.HRegionServer" "-Dhbase.regionserver.port=$port" start) ;;
  esac
  [[ ! -e $dir/$name.log ]] || cat "$dir/$name.log" >>"$dir/$name.earlier.log"
  : >"$dir/$name.log"
  nohup "${line[@]}" &>>"$dir/$name.log" </dev/null &
  echo $! >"$dir/$name.pid"
  if [[ -v SERVICES_OWNER ]]; then end_with_owner "$name" $! &>/dev/null </dev/null & fi
}

is_ready() {
  case $1 in
    zookeeper) is_listening zookeeper ;;
    namenode) grep -q 'NameNode RPC up' "$dir/$1.log" ;;
    datanode?) grep -q 'Successfully sent block report' "$dir/$1.log" ;;
    hbase-master?) grep -qE 'Registered as active master|Another master is the active' "$dir/$1.log" ;;
    hbase-server?)
      grep -q 'Serving as' "$dir/$1.log" && grep -qs 'Master has completed initialization' "$dir"/hbase-master*.log
      ;;
  esac
}

await() {
  local deadline=$((SECONDS + 600))
  until is_ready "$1"; do
    [[ -d /proc/$(<"$dir/$1.pid") && $SECONDS -lt $deadline ]] || fail "$1 did not start: see $dir/$1.log"
    sleep 0.2
  done
}

# Those of one stage start side by side.
start() {
  local name stage names
  for name in "$@"; do port "$name" >/dev/null; done
  for stage in 'zookeeper|namenode' 'datanode.' 'hbase-.*'; do
    mapfile -t names < <(printf '%s\n' "$@" | grep -xE "$stage")
    for name in "${names[@]}"; do launch "$name"; done
    for name in "${names[@]}"; do await "$name"; done
  done
}

stop() {
  local name file
  if (($# == 0)); then
    for file in "$dir"/*.pid; do [[ ! -e $file ]] || set -- "$@" "$(basename "$file" .pid)"; done
  fi
  for name in "$@"; do
    if is_running "$name"; then
      kill -KILL "$(<"$dir/$name.pid")"
      while is_running "$name" || is_listening "$name"; do sleep 0.05; done
    fi
    rm -f "$dir/$name.pid"
  done
}

case $command in
  start)
    configure
    start "$@"
    ;;
  stop) stop "$@" ;;
  set)
    (($# > 0)) || usage
    mkdir -p "$dir"
    printf '%s\n' "$@" >>"$dir/settings"
    configure
    ;;
  address)
    (($# == 1)) || usage
    [[ -s $dir/first-port ]] || configure
    number=$(port "$1")
    echo "127.0.0.1:$number"
    ;;
  environment) printf '%s\n' "HADOOP_CONF_DIR=$dir/conf" "CLASSPATH=$jars/*" ;;
  java)
    install_jars
    exec "${hadoop[@]}" "$@"
    ;;
  install) install_jars ;;
  *) usage ;;
esac
