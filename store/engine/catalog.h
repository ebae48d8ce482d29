#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "store/model/database.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {

// The names of namespaces and tables, now and in the past. Both are entries: a namespace is one of the root's.
class Catalog {
 public:
  Catalog(Core& core, Upkeep& upkeep) : core_(core), upkeep_(upkeep) {}

  [[nodiscard]] std::optional<TableInfo> Get(TableId id, std::optional<Timestamp> at) const;
  // By name.
  [[nodiscard]] std::vector<TableInfo> List(NamespaceId parent, std::optional<Timestamp> at) const;
  [[nodiscard]] std::optional<TableId> Find(NamespaceId parent, std::string_view name,
                                            std::optional<Timestamp> at) const;

  TableId Create(NamespaceId parent, std::string_view name, const Attributes& attributes);
  enum class Contents : uint8_t { kMustBeEmpty, kDiscard };
  void Drop(TableId id, Contents contents);
  void Move(TableId id, NamespaceId parent, std::string_view name, IfExists if_exists);
  void SetAttributes(TableId id, const Attributes& changes);

  // Throws kOutOfRange if `time` has not come yet. Otherwise no commit at or before it is still to appear.
  void Settle(Timestamp time) const;

 private:
  void CheckReadable(Timestamp time) const;
  // Throws unless the entry exists and users may change it.
  [[nodiscard]] Core::TableAndState Changeable(TableId id) const;
  void CheckRemovable(const Table& table, Contents contents) const;
  // Notes that the namespace's entries changed.
  void Touch(NamespaceId parent, Batch& batch) const;

  Core& core_;
  Upkeep& upkeep_;
  std::mutex mutex_;  // Held by whatever changes a name.
};

}  // namespace cellfs
