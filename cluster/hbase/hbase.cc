#include "cluster/hbase/hbase.h"

#include "cluster/hbase/admin.h"
#include "cluster/hbase/catalog.h"
#include "cluster/hbase/import.h"
#include "cluster/hbase/rows.h"
#include "cluster/hbase/schema_changes.h"
#include "cluster/hbase/version.h"
#include "cluster/hbase/view.h"
#include "store/io/clock.h"

namespace cellfs::hbase {
namespace {

// HBase takes a value whole, so its parts wait here.
class MemoryChunk final : public ChunkSource {
 public:
  MemoryChunk(std::string_view bytes, std::shared_ptr<std::atomic<uint64_t>> total)
      : bytes_(bytes), total_(std::move(total)) {
    *total_ += bytes_.size();
  }
  ~MemoryChunk() override { *total_ -= bytes_.size(); }

  void Read(const Chunk& /*chunk*/, uint64_t offset, std::span<char> out) const override {
    bytes_.copy(out.data(), out.size(), offset);
  }

 private:
  std::string bytes_;
  std::shared_ptr<std::atomic<uint64_t>> total_;
};

void CheckPresent(std::optional<Timestamp> at) {
  if (at) throw NotInHBase("show the past");
}

class HBase final : public Database {
 public:
  explicit HBase(const HBaseOptions& options) : most_listed_rows_(options.most_listed_rows), servers_(options) {
    if (!options.read_only) CheckWritable(AskVersion(servers_));
  }

  [[nodiscard]] Traits traits() const override {
    // With room for a usual key, so that a value too large fails as it is written.
    constexpr uint64_t kLargestValue = kMaxCellSize - 1024;
    return {.shared = true,
            .keeps_attributes = false,
            .timestamp_unit = kMillisecond,
            .most_listed_rows = most_listed_rows_,
            .largest_value = kLargestValue};
  }

  Timestamp Now() override { return clock_.Tick(); }

  std::vector<NamespaceInfo> Namespaces(std::optional<Timestamp> at) override {
    CheckPresent(at);
    std::vector<NamespaceInfo> infos;
    std::ranges::transform(catalog_.Namespaces(), std::back_inserter(infos), [&](const std::string& name) {
      return NamespaceInfo{catalog_.IdOf(name), name, {}, mounted_};
    });
    return infos;
  }

  std::optional<NamespaceInfo> GetNamespace(NamespaceId id, std::optional<Timestamp> at) override {
    CheckPresent(at);
    std::string name = catalog_.NameOf(id);
    if (id != kRootNamespace && !catalog_.FindNamespace(name)) return std::nullopt;
    return NamespaceInfo{id, std::move(name), {}, mounted_};
  }

  std::optional<NamespaceId> FindNamespace(std::string_view name, std::optional<Timestamp> at) override {
    CheckPresent(at);
    return catalog_.FindNamespace(name);
  }

  std::vector<TableInfo> Tables(NamespaceId parent, std::optional<Timestamp> at) override {
    CheckPresent(at);
    std::vector<TableInfo> infos;
    std::ranges::transform(catalog_.Tables(parent), std::back_inserter(infos), [&](const Table* table) {
      return TableInfo{.id = table->id, .parent = parent, .name = table->name().name, .changed = mounted_};
    });
    return infos;
  }

  std::optional<TableId> FindTable(NamespaceId parent, std::string_view name, std::optional<Timestamp> at) override {
    CheckPresent(at);
    const Table* table = catalog_.FindTable(parent, name);
    return table ? std::optional(table->id) : std::nullopt;
  }

  NamespaceId CreateNamespace(std::string_view name, const Attributes& /*attributes*/) override {
    return catalog_.CreateNamespace(name);
  }
  void RemoveNamespace(NamespaceId id) override { catalog_.RemoveNamespace(id); }
  void RenameNamespace(NamespaceId /*id*/, std::string_view /*name*/, IfExists /*if_exists*/) override {
    throw NotInHBase("rename a namespace");
  }
  void SetNamespaceAttributes(NamespaceId /*id*/, const Attributes& /*changes*/) override {}

  TableId CreateTable(NamespaceId parent, std::string_view name, const Attributes& /*attributes*/) override {
    return catalog_.PlanTable(parent, name).id;
  }
  void RemoveTable(TableId id) override { hbase::RemoveTable(Writable(id)); }
  void DropTable(TableId /*id*/) override { throw NotInHBase("drop a table"); }
  void TruncateTable(TableId /*id*/) override { throw NotInHBase("truncate a table"); }
  // Not kCrossDevice, after which mv would copy the newest values and delete every row.
  void MoveTable(TableId /*id*/, NamespaceId /*parent*/, std::string_view /*name*/, IfExists /*if_exists*/) override {
    throw NotInHBase("rename a table");
  }
  void SetTableAttributes(TableId /*id*/, const Attributes& /*changes*/) override {}

  void AlterTable(TableId id, const std::function<void(TableSettings&)>& change) override {
    Table& table = Writable(id);
    const TableSettings old = Read(id, Present{})->info().settings;
    TableSettings settings = old;
    change(settings);
    if (settings.region_size != old.region_size) throw NotInHBase("set the size of regions");
    if (settings.rewind != old.rewind) throw NotInHBase("keep the past");
    if (settings.open_families && table.origin == Table::Origin::kForeign) {
      throw NotInHBase("open the families of a table that it did not create");
    }
    table.open_families = settings.open_families;
  }

  void AddFamily(TableId id, const Family& family) override { hbase::AddFamily(Writable(id), family); }
  void AlterFamily(TableId id, std::string_view family, const std::function<void(FamilySettings&)>& change) override {
    hbase::AlterFamily(Writable(id), family, change);
  }
  void RemoveFamily(TableId id, std::string_view family) override { hbase::RemoveFamily(Writable(id), family); }
  void DropFamily(TableId /*id*/, std::string_view /*family*/) override { throw NotInHBase("drop a family"); }

  std::shared_ptr<const TableView> Read(TableId id, const Moment& moment) override {
    if (!std::holds_alternative<Present>(moment)) throw NotInHBase("show the past");
    return OpenView(catalog_.TableOf(id), Now(), mounted_);
  }

  MutationResult Mutate(TableId id, const Mutation& mutation) override {
    return hbase::Mutate(Writable(id), writer_, mutation);
  }

  Extent WriteChunk(TableId /*id*/, std::string_view bytes) override {
    constexpr uint64_t kMostWaiting = 256 << 20;
    if (*chunk_bytes_ + bytes.size() > kMostWaiting) {
      throw Error(Fault::kTooLarge, "256 MiB of values wait to be sent, and a cell holds at most 10 MiB in HBase");
    }
    return {std::make_shared<MemoryChunk>(bytes, chunk_bytes_), {0, bytes.size()}, 0, bytes.size()};
  }

  std::unique_ptr<Import> BeginImport(TableId id, const Attributes& /*attributes*/) override {
    return hbase::BeginImport(Writable(id), clocks_);
  }

  void CheckRoom(uint64_t /*bytes*/) override {}
  void CheckPut(const CellAddress& cell, std::optional<Timestamp> timestamp) override {
    writer_.CheckPut(Writable(cell.table), cell, timestamp);
  }
  // A write returns when it is as durable as its table asks.
  void Sync() override {}

  // HBase would hide the old versions in `first` behind the tombstone of the rename that took them away.
  MutationResult MoveCell(const CellAddress& from, const CellAddress& to, IfExists if_exists,
                          std::vector<Operation> /*first*/) override {
    return hbase::MoveCell(Writable(from.table), from, Writable(to.table), to, if_exists, writer_);
  }
  void MoveDirectory(const DirectoryAddress& /*from*/, const DirectoryAddress& /*to*/,
                     IfExists /*if_exists*/) override {
    throw Error(Fault::kCrossDevice, "HBase cannot move a row or a family")
        .WithRemedy("mv goes on to copy the newest values; to keep every version, export and import @cells.jsonl");
  }

  void Flush(TableId id) override { FlushRegions(RegionsOf(id)); }
  void Compact(TableId id) override { CompactRegions(RegionsOf(id)); }
  void Split(TableId id, std::optional<std::string_view> row) override { SplitRegions(RegionsOf(id), row); }
  void Merge(TableId id, std::string_view row) override { MergeRegions(RegionsOf(id), row); }

  std::vector<SnapshotInfo> Snapshots(TableId /*id*/) override { throw NotInHBase("keep snapshots"); }
  void CreateSnapshot(TableId /*id*/, std::string_view /*name*/) override { throw NotInHBase("keep snapshots"); }
  void RemoveSnapshot(TableId /*id*/, std::string_view /*name*/) override { throw NotInHBase("keep snapshots"); }
  void Restore(TableId /*id*/, const Moment& /*moment*/, std::string_view /*prefix*/) override {
    throw NotInHBase("restore");
  }
  void Purge(TableId /*id*/) override { throw NotInHBase("purge"); }
  std::unique_ptr<BackupImage> Backup() override { throw NotInHBase("make backups"); }

  Space GetSpace() override { return {}; }
  std::vector<Metric> Metrics() override { return servers_.Metrics(); }

 private:
  Table& Writable(TableId id) {
    Table& table = catalog_.TableOf(id);
    if (table.name().space == kSystemNamespaceName) throw Error(Fault::kReadOnly, "the namespace hbase is read-only");
    return table;
  }

  Regions& RegionsOf(TableId id) {
    Table& table = Writable(id);
    if (table.IsPlanned()) throw Error(Fault::kInvalid, "the table has no region until it has a family");
    return table.regions;
  }

  uint64_t most_listed_rows_;
  HybridClock clock_{SystemTime};
  Timestamp mounted_ = clock_.Tick();
  Servers servers_;
  Catalog catalog_{servers_};
  ServerClocks clocks_{servers_};
  RowWriter writer_{clocks_};
  std::shared_ptr<std::atomic<uint64_t>> chunk_bytes_ = std::make_shared<std::atomic<uint64_t>>(0);
};

}  // namespace
}  // namespace cellfs::hbase

std::unique_ptr<cellfs::Database> cellfs::OpenHBase(const HBaseOptions& options) {
  return std::make_unique<hbase::HBase>(options);
}
