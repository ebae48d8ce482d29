#include "cli/back_end.h"

#include <pwd.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>

#include "cli/log.h"
#include "cli/mount_table.h"
#include "cluster/client/cluster.h"
#include "cluster/hbase/hbase.h"
#include "store/engine/engine.h"
#include "store/io/local_disk.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr std::string_view kSchemeEnd = "://";

BackEnd OpenDirectory(const std::filesystem::path& store, const MountSettings& settings) {
  if (!settings.read_only) {
    std::filesystem::create_directories(store.parent_path());
    if (mkdir(store.c_str(), 0700) != 0 && errno != EEXIST) throw Error::FromErrno("create", store.native());
  }
  struct stat status{};
  if (stat(store.c_str(), &status) != 0) throw Error::FromErrno("open", store.native());
  BackEnd back_end{.lock = StoreLock(store), .usual_owner = {status.st_uid, status.st_gid}};

  EngineOptions options = EngineOptions::ForMemory(settings.memory);
  options.read_only = settings.read_only;
  options.sync = settings.sync;
  options.warn = LogWarning;
  auto engine = Engine::Open(OpenLocalDisk(store), options);
  back_end.close = [&engine = *engine] { engine.Close(); };
  back_end.database = std::move(engine);
  back_end.node_bytes = settings.memory - options.memstore_bytes - options.cache_bytes;
  return back_end;
}

// As HBase's own client finds it.
std::string UserName() {
  if (const char* given = secure_getenv("HADOOP_USER_NAME")) return given;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16 << 10> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found ? found->pw_name : std::to_string(geteuid());
}

std::unique_ptr<Database> Connect(const StoreName& store, const MountSettings& settings) {
  const Duration patience = settings.timeout.value_or(kUsualPatience);
  if (store.kind == StoreKind::kCluster) {
    return OpenCluster({ZooKeeperPath::Parse(store.location()), patience, settings.sync, settings.credential});
  }
  HBaseOptions options{.masters = Address::ParseList(store.location(), kHBaseMasterPort),
                       .user = UserName(),
                       .patience = patience,
                       .read_only = settings.read_only};
  options.most_listed_rows = settings.max_list.value_or(options.most_listed_rows);
  return OpenHBase(options);
}

}  // namespace

StoreName StoreName::Parse(const std::string& text) {
  if (text.starts_with(kClusterScheme)) return {StoreKind::kCluster, text};
  if (text.starts_with("hbase://")) return {StoreKind::kHBase, text};
  if (text.empty() || text.find(kSchemeEnd) != std::string::npos) {
    throw Error(Fault::kInvalid, "{} is no store", Quoted(text))
        .WithRemedy("name a directory, zk://HOST:PORT/PATH or hbase://HOST[:PORT]");
  }
  return {StoreKind::kDirectory, ResolveMountPoint(text)};
}

std::string_view StoreName::location() const {
  return std::string_view(text).substr(text.find(kSchemeEnd) + kSchemeEnd.size());
}

BackEnd OpenBackEnd(const StoreName& store, const MountSettings& settings) {
  if (store.kind == StoreKind::kDirectory) return OpenDirectory(store.text, settings);
  return {
      .database = Connect(store, settings), .usual_owner = {geteuid(), getegid()}, .node_bytes = settings.memory / 2};
}

}  // namespace cellfs
