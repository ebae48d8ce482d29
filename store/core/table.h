#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "store/region/table_state.h"

namespace cellfs {

inline constexpr NamespaceId kDefaultNamespace{1};
inline constexpr NamespaceId kSystemNamespace{2};
inline constexpr TableId kMetaTable{3};

constexpr TableId EntryOf(NamespaceId id) { return static_cast<TableId>(id); }

using TableStates = std::map<TableId, std::shared_ptr<const TableState>>;

// A table with one empty region, or a namespace if its parent is the root. It exists from `info.changed` on.
TableState NewEntry(const TableInfo& info);
// What a new store has.
TableStates BuiltInTables();

// What lasts of a table while its state is replaced.
class Table {
 public:
  explicit Table(TableId id) : id_(id) {}

  [[nodiscard]] TableId id() const { return id_; }

  // Held from a mutation's reads to its commit. With all of them, nothing in the table changes, nor do its families.
  std::mutex& RowLock(std::string_view row) { return row_locks_.at(std::hash<std::string_view>()(row) % kRowLocks); }

  // Counts the changes of mode or owner.
  std::atomic<uint64_t> access_changes = 0;

 private:
  friend class Core;
  friend class TableLock;
  static constexpr size_t kRowLocks = 16;

  TableId id_;
  std::array<std::mutex, kRowLocks> row_locks_;

  // Written under both of the core's locks, and read under either.
  std::shared_ptr<const TableState> state_;
  Timestamp last_change_ = 0;
  Timestamp rows_changed_ = 0;
};

// Holds row locks. They are taken in order of address, so any two holders are safe from each other.
class TableLock {
 public:
  TableLock() = default;
  explicit TableLock(Table& table) : TableLock(table, table) {}
  // All rows of both, which may be the same.
  TableLock(Table& first, Table& second);
  // These two, which may be the same.
  TableLock(std::mutex& first, std::mutex& second) { Take({&first, &second}); }

 private:
  void Take(std::vector<std::mutex*> mutexes);

  std::vector<std::unique_lock<std::mutex>> locks_;
};

}  // namespace cellfs
