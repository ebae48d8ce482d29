#pragma once

#include "store/model/database.h"

namespace cellfs {

// A database that keeps each namespace as it keeps a table: as an entry, whose parent is the root.
class EntryDatabase : public Database {
 public:
  std::vector<NamespaceInfo> Namespaces(std::optional<Timestamp> at) final;
  std::optional<NamespaceInfo> GetNamespace(NamespaceId id, std::optional<Timestamp> at) final;
  std::optional<NamespaceId> FindNamespace(std::string_view name, std::optional<Timestamp> at) final;
  NamespaceId CreateNamespace(std::string_view name, const Attributes& attributes) final;
  void RemoveNamespace(NamespaceId id) final;
  void RenameNamespace(NamespaceId id, std::string_view name, IfExists if_exists) final;
  void SetNamespaceAttributes(NamespaceId id, const Attributes& changes) final;

 private:
  virtual std::optional<TableInfo> GetEntry(TableId id, std::optional<Timestamp> at) = 0;
  virtual void SetEntryAttributes(TableId id, const Attributes& changes) = 0;
};

}  // namespace cellfs
