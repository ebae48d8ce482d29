#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "store/model/import.h"
#include "store/model/metric.h"
#include "store/model/mutation.h"
#include "store/model/schema.h"
#include "store/model/table_view.h"

namespace cellfs {

struct Present {};
struct PastTime {
  Timestamp time = 0;
};
struct SnapshotName {
  std::string name;
};
// Which state of a table to read.
using Moment = std::variant<Present, PastTime, SnapshotName>;

struct CellAddress {
  TableId table{};
  std::string row;
  Column column;
};

struct DirectoryAddress {
  TableId table{};
  std::string row;
  std::optional<std::string> family;  // None for the row itself.
};

// What a move does when its destination exists. Only an empty directory can be replaced.
enum class IfExists : uint8_t { kFail, kReplace };

struct Space {
  uint64_t total = 0;
  uint64_t available = 0;
  uint64_t free = 0;  // With what is kept for root.
};

// A consistent copy of a store, in files that stay in place and unchanged for as long as this object lives.
class BackupImage {
 public:
  virtual ~BackupImage() = default;
  // What the program that does the copying needs to know.
  [[nodiscard]] virtual std::string Manifest() const = 0;
};

// How a back end differs from the embedded store.
struct Traits {
  // Others change it too, and it does not tell. A view of the present is consistent within each row.
  // Any call may wait on a network.
  bool shared = false;
  // Otherwise it accepts modes, owners and times, and stores none.
  bool keeps_attributes = true;
  // Every version's timestamp is a multiple of this, and users see and give timestamps in this unit.
  Duration timestamp_unit{1};
  // A listing of a whole table fails past this many rows.
  std::optional<uint64_t> most_listed_rows;
  uint64_t largest_value = kMaxValueSize;
};

// What a back end provides. Any thread may call any function at any time. Failures are thrown as Error,
// and a back end that lacks a capability throws kNotSupported.
// A write that has returned survives the death of the process, and after Sync or one second a power cut.
class Database {
 public:
  virtual ~Database() = default;

  [[nodiscard]] virtual Traits traits() const { return {}; }

  // A time later than every commit so far, and than every time that it returned before.
  virtual Timestamp Now() = 0;

  // Namespaces and tables, by name. A time asks for them as they were then.
  virtual std::vector<NamespaceInfo> Namespaces(std::optional<Timestamp> at) = 0;
  virtual std::optional<NamespaceInfo> GetNamespace(NamespaceId id, std::optional<Timestamp> at) = 0;
  virtual std::optional<NamespaceId> FindNamespace(std::string_view name, std::optional<Timestamp> at) = 0;
  virtual std::vector<TableInfo> Tables(NamespaceId parent, std::optional<Timestamp> at) = 0;
  virtual std::optional<TableId> FindTable(NamespaceId parent, std::string_view name, std::optional<Timestamp> at) = 0;

  virtual NamespaceId CreateNamespace(std::string_view name, const Attributes& attributes) = 0;
  virtual void RemoveNamespace(NamespaceId id) = 0;
  virtual void RenameNamespace(NamespaceId id, std::string_view name, IfExists if_exists) = 0;
  virtual void SetNamespaceAttributes(NamespaceId id, const Attributes& changes) = 0;

  virtual TableId CreateTable(NamespaceId parent, std::string_view name, const Attributes& attributes) = 0;
  // kNotEmpty while it has rows. This and DropTable give kBusy while it has snapshots.
  virtual void RemoveTable(TableId id) = 0;
  virtual void DropTable(TableId id) = 0;
  virtual void TruncateTable(TableId id) = 0;
  virtual void MoveTable(TableId id, NamespaceId parent, std::string_view name, IfExists if_exists) = 0;
  virtual void SetTableAttributes(TableId id, const Attributes& changes) = 0;
  virtual void AlterTable(TableId id, const std::function<void(TableSettings&)>& change) = 0;

  virtual void AddFamily(TableId id, const Family& family) = 0;
  virtual void AlterFamily(TableId id, std::string_view family, const std::function<void(FamilySettings&)>& change) = 0;
  // kNotEmpty while any row has it.
  virtual void RemoveFamily(TableId id, std::string_view family) = 0;
  virtual void DropFamily(TableId id, std::string_view family) = 0;

  // kNotFound if the table did not exist at that moment; kOutOfRange if that time is no longer kept.
  virtual std::shared_ptr<const TableView> Read(TableId id, const Moment& moment = Present{}) = 0;
  virtual MutationResult Mutate(TableId id, const Mutation& mutation) = 0;
  // Stores part of a large value ahead of the put that will name it.
  virtual Extent WriteChunk(TableId id, std::string_view bytes) = 0;
  // New cells get `attributes`. The import must not outlive the database.
  virtual std::unique_ptr<Import> BeginImport(TableId id, const Attributes& attributes) = 0;
  // Throws now if there is no room for a write of this size.
  virtual void CheckRoom(uint64_t bytes) = 0;
  // Throws now if a put to this cell would be refused. For an open, since shells ignore a failed close.
  virtual void CheckPut(const CellAddress& /*cell*/, std::optional<Timestamp> /*timestamp*/) {}
  virtual void Sync() = 0;

  // Atomically puts the newest value of `from` at `to`, after the operations in `first`, and deletes `from`.
  virtual MutationResult MoveCell(const CellAddress& from, const CellAddress& to, IfExists if_exists,
                                  std::vector<Operation> first) = 0;
  // Atomically moves a row or a row's family, with every version.
  virtual void MoveDirectory(const DirectoryAddress& from, const DirectoryAddress& to, IfExists if_exists) = 0;

  virtual void Flush(TableId id) = 0;
  virtual void Compact(TableId id) = 0;
  // At `row`, or else every region at its middle.
  virtual void Split(TableId id, std::optional<std::string_view> row) = 0;
  // Joins the region that begins at `row` to the one before it, or else the region that holds `row` to the next.
  virtual void Merge(TableId id, std::string_view row) = 0;

  virtual std::vector<SnapshotInfo> Snapshots(TableId id) = 0;
  virtual void CreateSnapshot(TableId id, std::string_view name) = 0;
  virtual void RemoveSnapshot(TableId id, std::string_view name) = 0;
  // Returns the rows that begin with `prefix` to their state at that moment, in one commit.
  virtual void Restore(TableId id, const Moment& moment, std::string_view prefix) = 0;
  // Ends the rewind window now and erases all that is not live. kBusy names whatever still holds such values.
  virtual void Purge(TableId id) = 0;
  virtual std::unique_ptr<BackupImage> Backup() = 0;

  virtual Space GetSpace() = 0;
  virtual std::vector<Metric> Metrics() = 0;
};

}  // namespace cellfs
