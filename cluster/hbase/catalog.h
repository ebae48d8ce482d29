#pragma once

#include <deque>
#include <map>
#include <shared_mutex>
#include <string>
#include <vector>

#include "cluster/hbase/table.h"

namespace cellfs::hbase {

// Namespaces and tables. HBase knows them by name, so a name keeps its id for as long as the mount lasts.
class Catalog {
 public:
  explicit Catalog(Servers& servers);

  // In order.
  std::vector<std::string> Namespaces();
  std::optional<NamespaceId> FindNamespace(std::string_view name);
  NamespaceId IdOf(std::string_view space);
  std::string NameOf(NamespaceId id);
  NamespaceId CreateNamespace(std::string_view name);
  void RemoveNamespace(NamespaceId id);

  // By name.
  std::vector<Table*> Tables(NamespaceId parent);
  Table* FindTable(NamespaceId parent, std::string_view name);
  Table& TableOf(TableId id);
  // HBase learns of it with its first family.
  Table& PlanTable(NamespaceId parent, std::string_view name);

 private:
  Table& Known(NamespaceId parent, std::string_view name);
  std::vector<Table*> PlannedIn(NamespaceId parent);

  Servers& servers_;
  Remembered<std::vector<std::string>> listed_namespaces_;

  std::shared_mutex mutex_;
  std::map<std::string, NamespaceId, std::less<>> namespace_ids_;
  std::vector<std::string> namespace_names_;  // By id.
  std::map<TableName, Table*> by_name_;
  std::deque<Table> tables_;  // By id, less one. Meta comes first.
};

}  // namespace cellfs::hbase
