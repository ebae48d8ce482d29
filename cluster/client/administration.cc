#include "cluster/client/administration.h"

#include "cluster/client/router.h"

namespace cellfs {
namespace {

constexpr size_t kPiece = 1 << 20;

// The master keeps the work with the connection, so only its first call can be repeated.
template <typename Call>
std::pair<RpcLine, typename Call::Answer> BeginWithMaster(Router& router, const Call& call) {
  return Retry(router.options().patience, [&](Deadline) {
    return router.master().Visit([&](RpcLine line) {
      line.set_occupied(true);
      auto answer = Ask<master_call::Any>(line, call);
      return std::pair(std::move(line), std::move(answer));
    });
  });
}

class ImageDisk final : public Disk {
 public:
  explicit ImageDisk(const ClusterOptions& options)
      : router_(options),
        begun_(BeginWithMaster(router_, master_call::BeginBackup())),
        manifest_(Manifest::Decode(begun_.second)) {}

  [[nodiscard]] const Manifest& manifest() const { return manifest_; }

  void Read(const std::string& name, uint64_t offset, std::span<char> out) override {
    const std::optional<FileName> file = FileName::Parse(name);
    if (!file) {
      if (manifest_.root.Encode().copy(out.data(), out.size(), offset) != out.size()) Decoder::Fail();
      return;
    }
    const std::lock_guard lock(mutex_);
    for (uint32_t size = 0; !out.empty(); offset += size, out = out.subspan(size)) {
      size = std::min(out.size(), kPiece);
      if (Ask<master_call::Any>(begun_.first, master_call::ReadFile{*file, offset, size}).copy(out.data(), size) !=
          size) {
        Decoder::Fail();
      }
    }
  }

  std::vector<DiskEntry> List() override {
    std::vector<DiskEntry> files = manifest_.files;
    files.push_back({kRootFileName, manifest_.root.Encode().size()});
    return files;
  }

  std::unique_ptr<AppendableFile> Create(const std::string& /*name*/) override { Refuse(); }
  void Rename(const std::string& /*from*/, const std::string& /*to*/) override { Refuse(); }
  void Remove(const std::string& /*name*/) override { Refuse(); }
  void Sync(const std::string& /*name*/) override {}
  void SyncNames() override {}
  Space GetSpace() override { return {}; }
  [[nodiscard]] std::string Location() const override {
    return std::string(kClusterScheme) + router_.options().zookeeper.ToString();
  }

 private:
  [[noreturn]] static void Refuse() { throw Error(Fault::kReadOnly, "the image of a cluster cannot be changed"); }

  Router router_;
  std::mutex mutex_;
  std::pair<RpcLine, std::string> begun_;
  Manifest manifest_;
};

}  // namespace

ClusterStatus GetClusterStatus(const ClusterOptions& options) {
  Router router(options);
  const auto members = [&](Role role) {
    return Retry(std::chrono::seconds(3), [&](Deadline) { return router.registry().Members(role); });
  };
  ClusterStatus status{members(Role::kMaster)};
  for (Member& member : members(Role::kRegionServer)) {
    ServerStatus& server = status.servers.emplace_back(ServerStatus{std::move(member)});
    try {
      const region_call::Report report = router.Ask(server.member.address, region_call::GetReport());
      server.load = {0, report.bytes, report.requests_a_second};
      for (const auto& [table, regions] : report.regions) server.load->regions += regions;
    } catch (const Error& error) {
      server.trouble = error.what();
    }
  }
  return status;
}

void MoveRegion(const ClusterOptions& options, const std::string& space, const std::string& table,
                const std::string& row, const std::string& server) {
  Router router(options);
  const auto catalog = router.catalog();
  const auto find = [&](NamespaceId parent, const std::string& name) {
    const auto found = catalog->names.find({parent, name});
    if (found == catalog->names.end())
      throw Error(Fault::kNotFound, "there is no table {}", Quoted(space + '/' + table));
    return found->second;
  };
  router.AskMaster(
      master_call::MoveRegion{find(static_cast<NamespaceId>(find(kRootNamespace, space)), table), row, server});
}

ClusterImage OpenClusterImage(const ClusterOptions& options) {
  const auto disk = std::make_shared<ImageDisk>(options);
  return {disk->manifest(), disk};
}

void CopyIntoCluster(const Manifest& manifest, const std::shared_ptr<Disk>& source, const ClusterOptions& options) {
  const Root& root = manifest.root;
  const FileName meta_name{root.meta_file, FileKind::kCells};
  const StoreFile meta({std::make_shared<FileSet>(source, SystemTime, kPiece), meta_name, kMetaTable},
                       {.size = root.meta_size});
  master_call::BeginCopy begin{root.store_id, ReadMetaFile(meta)};
  std::vector<FileName> names;
  for (const DiskEntry& file : manifest.files) {
    const FileName name = FileName::Parse(file.name).value();
    if (name.id == root.meta_file) continue;
    names.push_back(name);
    begin.files[name.id] = file.size;
  }

  Router router(options);
  RpcLine line = BeginWithMaster(router, begin).first;
  std::string piece;
  for (const FileName& name : names) {
    const uint64_t size = begin.files[name.id];
    for (uint64_t offset = 0; offset < size; offset += piece.size()) {
      piece.resize(std::min(kPiece, size - offset));
      source->Read(name.ToString(), offset, piece);
      Ask<master_call::Any>(line, master_call::WriteFile{name, piece, offset + piece.size() == size});
    }
  }
  Ask<master_call::Any>(line, master_call::EndCopy{root.checkpoint});
}

}  // namespace cellfs
