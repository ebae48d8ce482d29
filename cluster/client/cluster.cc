#include "cluster/client/cluster.h"

#include "cluster/client/remote_import.h"
#include "cluster/client/remote_metrics.h"
#include "cluster/client/remote_view.h"
#include "store/engine/entry_database.h"
#include "store/format/manifest.h"

namespace cellfs {
namespace {

// The program that makes the backup asks the master itself, so this only says where that is.
class Signpost final : public BackupImage {
 public:
  explicit Signpost(const Router& router)
      : manifest_{fmt::format("{}{}{}{}", kClusterScheme, router.options().zookeeper.ToString(), kCredentialSuffix,
                              router.credential().file().native())} {}
  [[nodiscard]] std::string Manifest() const override { return manifest_.Encode(); }

 private:
  cellfs::Manifest manifest_;
};

// Rows go straight to their region servers. Only changes of the catalog and commands go to the master.
class Cluster final : public EntryDatabase {
 public:
  explicit Cluster(const ClusterOptions& options) : router_(std::make_shared<Router>(options)), writer_(router_) {
    router_->catalog();
  }

  [[nodiscard]] Traits traits() const override { return {.shared = true}; }
  Timestamp Now() override { return router_->Now(); }

  std::vector<TableInfo> Tables(NamespaceId parent, std::optional<Timestamp> at) override {
    if (at) return router_->AskAnyServer(region_call::GetPastEntries{parent, *at});
    const auto catalog = router_->catalog();
    std::vector<TableInfo> tables;
    for (auto it = catalog->names.lower_bound({parent, ""}); it != catalog->names.end() && it->first.first == parent;
         ++it) {
      tables.push_back(catalog->entries.at(it->second));
    }
    return tables;
  }

  std::optional<TableId> FindTable(NamespaceId parent, std::string_view name, std::optional<Timestamp> at) override {
    if (at) {
      const std::vector<TableInfo> tables = Tables(parent, at);
      const auto found = std::ranges::find(tables, name, &TableInfo::name);
      return found == tables.end() ? std::nullopt : std::optional(found->id);
    }
    const auto catalog = router_->catalog();
    const auto found = catalog->names.find({parent, std::string(name)});
    return found == catalog->names.end() ? std::nullopt : std::optional(found->second);
  }

  TableId CreateTable(NamespaceId parent, std::string_view name, const Attributes& attributes) override {
    return Change(master_call::CreateEntry{parent, std::string(name), attributes});
  }

  void RemoveTable(TableId id) override { Change(master_call::RemoveEntry{id, false}); }
  void DropTable(TableId id) override { Change(master_call::RemoveEntry{id, true}); }
  void TruncateTable(TableId id) override { Change(master_call::Truncate{id}); }

  void MoveTable(TableId id, NamespaceId parent, std::string_view name, IfExists if_exists) override {
    Change(master_call::MoveEntry{id, parent, std::string(name), if_exists});
  }

  void SetTableAttributes(TableId id, const Attributes& changes) override {
    // The master does not know when a row last came or went.
    Attributes all{.mtime_ns = Read(id, Present{})->AsDirectory().WithMtime().mtime_ns};
    all.Update(changes);
    SetEntryAttributes(id, all);
  }

  void AlterTable(TableId id, const std::function<void(TableSettings&)>& change) override {
    for (bool done = false; !done;) {
      const TableSettings before = Read(id, Present{})->info().settings;
      master_call::AlterTable call{id, before, before};
      change(call.after);
      done = Change(call);
    }
  }

  void AddFamily(TableId id, const Family& family) override { Change(master_call::AddFamily{id, family}); }

  void AlterFamily(TableId id, std::string_view family, const std::function<void(FamilySettings&)>& change) override {
    for (bool done = false; !done;) {
      const Family before = TableSchema{.info = Read(id, Present{})->info()}.FamilyNamed(family);
      master_call::AlterFamily call{id, before, before.settings};
      change(call.after);
      done = Change(call);
    }
  }

  void RemoveFamily(TableId id, std::string_view family) override {
    Change(master_call::RemoveFamily{id, std::string(family), false});
  }

  void DropFamily(TableId id, std::string_view family) override {
    Change(master_call::RemoveFamily{id, std::string(family), true});
  }

  std::shared_ptr<const TableView> Read(TableId id, const Moment& moment) override {
    if (id != kMetaTable) return ReadRemote(router_, id, moment);
    // A walk through it reads it once for each file.
    std::unique_lock lock(mutex_);
    if (!HasPassed(meta_good_until_)) return meta_;
    lock.unlock();
    auto meta = ReadRemoteMeta(*router_);
    lock.lock();
    meta_good_until_ = Within(std::chrono::milliseconds(250));
    return meta_ = std::move(meta);
  }

  MutationResult Mutate(TableId id, const Mutation& mutation) override { return writer_.Mutate(id, mutation); }
  Extent WriteChunk(TableId /*id*/, std::string_view bytes) override { return writer_.spool().Write(bytes); }

  std::unique_ptr<Import> BeginImport(TableId id, const Attributes& attributes) override {
    if (id == kMetaTable) throw Error(Fault::kReadOnly, "the namespace {} is read-only", kSystemNamespaceName);
    return MakeRemoteImport(writer_, Read(id, Present{})->info(), attributes);
  }

  // Only the row's server can tell, when the write comes.
  void CheckRoom(uint64_t /*bytes*/) override {}
  void Sync() override { writer_.Sync(); }

  MutationResult MoveCell(const CellAddress& from, const CellAddress& to, IfExists if_exists,
                          std::vector<Operation> first) override {
    MutationResult result = writer_.MoveCell(from, to, if_exists, std::move(first));
    if (!result.written) result.written = Read(to.table, Present{})->Get(to.row, to.column);
    return result;
  }

  void MoveDirectory(const DirectoryAddress& from, const DirectoryAddress& to, IfExists if_exists) override {
    writer_.MoveDirectory(from, to, if_exists);
  }

  void Flush(TableId id) override { Change(TableCommand{id, command::Flush()}); }
  void Compact(TableId id) override { Change(TableCommand{id, command::Compact()}); }

  void Split(TableId id, std::optional<std::string_view> row) override {
    if (Change(TableCommand{id, command::Split{std::optional<std::string>(row)}})) return;
    throw Error(Fault::kInvalid, "no region has two rows to split between").WithRemedy("name a row: split ROW");
  }

  void Merge(TableId id, std::string_view row) override { Change(TableCommand{id, command::Merge{std::string(row)}}); }

  std::vector<SnapshotInfo> Snapshots(TableId id) override {
    return router_->AskAnyServer(region_call::GetSnapshots{id});
  }

  void CreateSnapshot(TableId id, std::string_view name) override {
    Change(master_call::SetSnapshot{id, std::string(name), true});
  }

  void RemoveSnapshot(TableId id, std::string_view name) override {
    Change(master_call::SetSnapshot{id, std::string(name), false});
  }

  void Restore(TableId id, const Moment& moment, std::string_view prefix) override {
    Change(TableCommand{id, command::Restore{moment, std::string(prefix)}});
  }

  void Purge(TableId id) override { Change(TableCommand{id, command::Purge()}); }
  std::unique_ptr<BackupImage> Backup() override { return std::make_unique<Signpost>(*router_); }
  Space GetSpace() override { return router_->AskAnyServer(region_call::GetSpace()); }

  std::vector<Metric> Metrics() override { return SumMetrics(*router_); }

 private:
  std::optional<TableInfo> GetEntry(TableId id, std::optional<Timestamp> at) override {
    if (at) {
      const auto entries = router_->AskAnyServer(region_call::GetPastEntries{id, *at});
      return entries.empty() ? std::nullopt : std::optional(entries.front());
    }
    const auto catalog = router_->catalog();
    const auto found = catalog->entries.find(id);
    return found == catalog->entries.end() ? std::nullopt : std::optional(found->second);
  }

  void SetEntryAttributes(TableId id, const Attributes& changes) override {
    Change(master_call::SetEntryAttributes{id, changes});
  }

  template <typename Call>
  typename Call::Answer Change(const Call& call) {
    auto answer = router_->AskMaster(call);
    const std::lock_guard lock(mutex_);
    meta_good_until_ = {};
    return answer;
  }

  std::shared_ptr<Router> router_;
  RowWriter writer_;
  std::mutex mutex_;
  std::shared_ptr<const TableView> meta_;
  Deadline meta_good_until_;
};

}  // namespace

std::unique_ptr<Database> OpenCluster(const ClusterOptions& options) { return std::make_unique<Cluster>(options); }

}  // namespace cellfs
