#include "cli/cluster_commands.h"

#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "cli/cluster_metrics.h"
#include "cluster/client/administration.h"
#include "cluster/master/master.h"
#include "cluster/regionserver/region_server.h"
#include "fs/text/names.h"
#include "fs/text/units.h"
#include "store/engine/engine.h"
#include "store/engine/store_lock.h"
#include "store/io/local_disk.h"

namespace cellfs {
namespace {

ZooKeeperPath ParseZooKeeper(std::string_view text) {
  return ZooKeeperPath::Parse(IsCluster(text) ? text.substr(kClusterScheme.size()) : text);
}

ServerOptions OptionsOf(const ServerRequest& request) {
  constexpr uint64_t kLeastMemory = 8 << 20;
  ServerOptions options{ParseZooKeeper(request.zookeeper), request.root, Address::Parse(request.listen, 0)};
  options.session_timeout = ParseDuration(request.session_timeout);
  if (options.session_timeout < std::chrono::seconds(1) || options.session_timeout > std::chrono::hours(1)) {
    throw Error(Fault::kInvalid, "--zk-timeout is between 1s and 1h");
  }
  options.memory = ParseSize(request.memory);
  if (options.memory < kLeastMemory) throw Error(Fault::kInvalid, "--memory is at least {}", FormatSize(kLeastMemory));
  options.sync = request.sync;
  options.skip_damage = request.skip_damage;
  options.credential = request.credential;
  options.log = [](std::string_view line) {
    std::fputs(fmt::format("{} {}\n", FormatTime(SystemTime()), line).c_str(), stderr);
  };
  return options;
}

// A server has a descriptor for each connection.
void AllowManyDescriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void RunServer(Role role, const ServerRequest& request) {
  ServerOptions options = OptionsOf(request);
  AllowManyDescriptors();
  // Before any thread starts, so that all leave these to the one that waits for them.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);

  MetricsEndpoint endpoint(Address::Parse(request.metrics, 0));
  options.metrics = endpoint.address();
  const std::unique_ptr<Server> server = (role == Role::kMaster ? MakeMaster : MakeRegionServer)(std::move(options));
  const std::jthread serving = endpoint.Serve([&] { return server->Metrics(); });
  std::stop_source stop;
  const std::jthread waiting([&](const std::stop_token& over) {
    const std::stop_callback wake(over, [self = pthread_self()] { pthread_kill(self, SIGHUP); });
    int signal = 0;
    sigwait(&signals, &signal);
    stop.request_stop();
  });
  server->Run(stop.get_token());
}

ClusterOptions ClusterAt(std::string_view store) {
  if (!IsCluster(store)) {
    throw Error(Fault::kInvalid, "{} is not a cluster", Quoted(store)).WithRemedy("name zk://HOST:PORT/PATH");
  }
  const size_t suffix = store.find(kCredentialSuffix);
  ClusterOptions options{ParseZooKeeper(store.substr(0, suffix))};
  if (suffix != std::string_view::npos) options.credential = store.substr(suffix + kCredentialSuffix.size());
  return options;
}

void RunClusterStatus(const ClusterOptions& cluster) {
  const ClusterStatus status = GetClusterStatus(cluster);
  const auto show = [](std::string_view role, const Member& member, std::string_view rest) {
    fmt::print("{:<8} {:<13} {:<21} {}{}\n", role, member.name, member.address.ToString(), member.metrics.ToString(),
               rest);
  };
  if (status.masters.empty()) fmt::print("no master is up\n");
  for (const Member& master : status.masters) show(&master == status.masters.data() ? "master" : "standby", master, "");
  for (const auto& [member, load, trouble] : status.servers) {
    show("server", member,
         load
             ? fmt::format("  {} regions  {} bytes  {} requests/s", load->regions, load->bytes, load->requests_a_second)
             : "  not serving: " + trouble);
  }
}

void RunCopy(const std::filesystem::path& store, const ClusterOptions& cluster) {
  const StoreLock lock(store);
  const auto disk = OpenLocalDisk(store);
  // It must be a store already.
  std::ignore = Engine::Open(disk, {.read_only = true});
  const auto engine = Engine::Open(disk, {.background = false});
  const std::unique_ptr<BackupImage> image = engine->Backup();
  CopyIntoCluster(Manifest::Decode(image->Manifest()), disk, cluster);
  fmt::print("copied {} into {}{}\n", store.native(), kClusterScheme, cluster.zookeeper.ToString());
}

void RunMove(const ClusterOptions& cluster, const std::string& table, const std::string& row,
             const std::string& server) {
  const auto key_of = [](std::string_view name) {
    auto key = KeyOfName(name, KeyKind::kRow);
    if (!std::holds_alternative<std::string>(key)) throw Error(Fault::kInvalid, "{} is a shortened name", Quoted(name));
    return std::get<std::string>(std::move(key));
  };
  const size_t slash = table.find('/');
  if (slash == std::string::npos) throw Error(Fault::kInvalid, "{} is not NAMESPACE/TABLE", Quoted(table));
  MoveRegion(cluster, key_of(table.substr(0, slash)), key_of(table.substr(slash + 1)), row.empty() ? row : key_of(row),
             server);
}

}  // namespace cellfs
