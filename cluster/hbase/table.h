#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "cluster/hbase/empty_directories.h"
#include "cluster/hbase/regions.h"
#include "cluster/hbase/remembered.h"
#include "store/model/interruptible_mutex.h"

namespace cellfs::hbase {

// What the mount knows of one table's name. It lasts as long as the mount.
class Table {
 public:
  enum class Origin : uint8_t {
    kForeign,
    kPlanned,  // An empty directory: HBase has no table without a family.
    kOwn,      // This mount made it.
  };

  Table(TableId id, NamespaceId parent, Servers& servers, TableName name, Regions* meta)
      : id(id), parent(parent), regions(servers, std::move(name), meta) {}

  // Null if the user may not read it.
  std::shared_ptr<const TableSchema> Schema();
  void ForgetSchema() { schema_.Forget(); }

  // As Regions::Get, also while it is only planned.
  std::optional<Cells> Get(std::string_view row, const Query& query);
  // Whether the row, or that family of it, has a cell. None without the family.
  std::optional<bool> HasCells(std::string_view row, std::optional<std::string_view> family);
  bool HasFamily(std::string_view family);
  // Unless a tombstone hides only what was put before it.
  bool TombstonesHideLaterPuts(std::string_view family);

  [[nodiscard]] const TableName& name() const { return regions.table(); }
  [[nodiscard]] bool IsPlanned() const { return origin == Origin::kPlanned; }
  [[nodiscard]] bool HasOpenFamilies() const { return origin != Origin::kForeign && open_families; }

  const TableId id;
  const NamespaceId parent;
  Regions regions;
  EmptyDirectories directories;
  std::atomic<uint64_t> deletes_begun = 0;
  std::atomic<Origin> origin = Origin::kForeign;
  std::atomic<bool> open_families = true;
  InterruptibleMutex schema_change;  // This mount makes one at a time.

 private:
  Remembered<std::optional<TableSchema>> schema_;
};

}  // namespace cellfs::hbase
