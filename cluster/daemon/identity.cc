#include "cluster/daemon/identity.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "cluster/replica/server_disk.h"
#include "cluster/rpc/credential.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr const char* kClusterFolder = "cluster";
constexpr const char* kIdentityFile = "IDENTITY";
constexpr std::string_view kMasterPrefix = "master-";
constexpr std::string_view kServerPrefix = "server-";
constexpr uint32_t kClusterFormat = 1;

// What a founder leaves before its last step.
bool IsOfFounder(const std::string& name) {
  return name == kDataFolder || name.starts_with(kClusterFolder) || name.starts_with(kMasterPrefix);
}

bool IsSamePlace(const ZooKeeperPath& one, const ZooKeeperPath& other) {
  return one.path == other.path && std::ranges::find_first_of(one.servers, other.servers) != one.servers.end();
}

}  // namespace

std::optional<std::string> ReadClusterId(SharedRoot& root, const ZooKeeperPath& zookeeper) {
  const std::vector<std::string> names = root.List();
  if (std::ranges::count(names, kClusterFolder) == 0) {
    for (const std::string& name : names) {
      if (name == "lost+found" ||
          (IsOfFounder(name) && (name != kDataFolder || root.OpenFolder(name)->List().empty()))) {
        continue;
      }
      throw Error(Fault::kNotEmpty, "{} is not a cluster's root, and is not empty: it holds {}", root.Location(),
                  Quoted(name))
          .WithRemedy("name an empty or new directory; 'cellfs copy' brings an embedded store into a cluster");
    }
    return std::nullopt;
  }
  const auto disk = root.OpenFolder(kClusterFolder);
  const std::vector<DiskEntry> files = disk->List();
  const auto file = std::ranges::find(files, kIdentityFile, &DiskEntry::name);
  std::istringstream text(file == files.end() ? "" : disk->ReadAll(*file));
  std::string label;
  uint32_t format = 0;
  std::string id;
  std::string place;
  text >> label >> format >> label >> id >> label >> place;
  const std::string path = fmt::format("{}/{}", disk->Location(), kIdentityFile);
  if (format > kClusterFormat) throw Error(Fault::kNotSupported, "{} is of a newer cellfs", root.Location());
  if (!text) throw Error(Fault::kIo, "{} is missing or damaged", path);
  if (!IsSamePlace(ZooKeeperPath::Parse(place), zookeeper)) {
    throw Error(Fault::kBusy, "the root {} belongs to the cluster at {}", root.Location(), place)
        .WithRemedy(fmt::format("name another root; if ZooKeeper has moved, stop all servers and edit {}", path));
  }
  return id;
}

void FoundCluster(SharedRoot& root, const ZooKeeperPath& zookeeper) {
  const std::string id = RandomName();
  const std::string draft = fmt::format("{}-{}", kClusterFolder, id);
  // The master's folder is made here alone, so one that is missing later is never taken for that of a new cluster.
  const std::string first_master = MasterFolderPrefix(id);
  for (const std::string& folder : {std::string(kDataFolder), first_master, draft}) root.MakeFolder(folder);
  {
    const auto disk = root.OpenFolder(draft);
    const auto file = disk->Create(kIdentityFile);
    file->Append(fmt::format("format {}\ncluster {}\nzookeeper {}\n", kClusterFormat, id, zookeeper.ToString()));
    file->Sync();
    disk->SyncNames();
  }
  try {
    root.TakeOver(draft, kClusterFolder);
  } catch (const Error& error) {
    if (error.fault() != Fault::kExists) throw;
    root.RemoveFolder(draft);
    root.RemoveFolder(first_master);
  }
}

void CheckSameCluster(SharedRoot& root, const ZooKeeperPath& zookeeper, Registry& registry) {
  std::vector<Member> members = registry.Members(Role::kMaster);
  std::ranges::copy(registry.Members(Role::kRegionServer), std::back_inserter(members));
  // After the members, since a member's cluster was founded before it joined.
  const std::optional<std::string> id = ReadClusterId(root, zookeeper);
  if (std::ranges::all_of(members, [&](const Member& member) { return member.cluster == id; })) return;
  throw Error(Fault::kBusy, "the cluster at {} has another root than {}", zookeeper.ToString(), root.Location())
      .WithRemedy("give all servers of a cluster the same --root, and each cluster its own path in ZooKeeper");
}

std::string MasterFolderPrefix(const std::string& cluster) { return fmt::format("{}{}-", kMasterPrefix, cluster); }

std::string ServerFolder(uint32_t server) { return fmt::format("{}{}", kServerPrefix, server); }

std::optional<uint32_t> ServerOfFolder(std::string_view folder) {
  if (!folder.starts_with(kServerPrefix)) return std::nullopt;
  uint32_t server = 0;
  const auto fault = std::from_chars(folder.data() + kServerPrefix.size(), folder.data() + folder.size(), server).ec;
  return fault == std::errc() ? std::optional(server) : std::nullopt;
}

}  // namespace cellfs
