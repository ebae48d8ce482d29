#include "cluster/hbase/catalog.h"

#include <algorithm>

#include "cluster/hbase/admin.h"
#include "cluster/hbase/wire/fields.h"

namespace cellfs::hbase {
namespace {

// HBase has the last word on letters beyond ASCII.
bool IsSpelledWith(std::string_view name, std::string_view signs) {
  return !name.empty() && std::ranges::all_of(name, [&](unsigned char byte) {
    return byte > 0x7f || std::isalnum(byte) != 0 || signs.find(static_cast<char>(byte)) != std::string_view::npos;
  });
}

bool IsTableName(std::string_view name) {
  return IsSpelledWith(name, "_-.") && !name.starts_with('-') && !name.starts_with('.') && name != "zookeeper";
}

}  // namespace

Catalog::Catalog(Servers& servers) : servers_(servers), namespace_names_(1) {
  const TableName meta = TableName::Meta();
  by_name_[meta] = &tables_.emplace_back(TableId{1}, IdOf(meta.space), servers, meta, nullptr);
}

std::vector<std::string> Catalog::Namespaces() {
  return *listed_namespaces_.Get(servers_.patience(), [&](Deadline deadline) {
    const Reply reply = servers_.CallMaster("ListNamespaces", {}, deadline);
    const std::vector<std::string_view> listed = Fields(reply.message).All(pb::Wrapper::kOnly);
    std::vector<std::string> names(listed.begin(), listed.end());
    std::ranges::sort(names);
    return names;
  });
}

std::optional<NamespaceId> Catalog::FindNamespace(std::string_view name) {
  if (name == kDefaultNamespaceName || name == kSystemNamespaceName) return IdOf(name);
  if (!IsSpelledWith(name, "_")) return std::nullopt;
  if (std::ranges::count(Namespaces(), name) > 0) return IdOf(name);
  // It may be new.
  const Reply reply = servers_.AskMaster("ListNamespaces", {});
  if (std::ranges::count(Fields(reply.message).All(pb::Wrapper::kOnly), name) == 0) return std::nullopt;
  listed_namespaces_.Forget();
  return IdOf(name);
}

NamespaceId Catalog::IdOf(std::string_view space) {
  const std::lock_guard lock(mutex_);
  const auto [found, is_new] = namespace_ids_.try_emplace(std::string(space), NamespaceId{namespace_names_.size()});
  if (is_new) namespace_names_.emplace_back(space);
  return found->second;
}

std::string Catalog::NameOf(NamespaceId id) {
  const std::shared_lock lock(mutex_);
  return namespace_names_.at(static_cast<size_t>(id));
}

NamespaceId Catalog::CreateNamespace(std::string_view name) {
  CheckSchemaName(name);
  if (!IsSpelledWith(name, "_")) {
    throw Error(Fault::kInvalid, "HBase allows only letters, digits and '_' in the name of a namespace");
  }
  RunProcedure(servers_, kCreateNamespace,
               Message().Add(pb::Wrapper::kOnly, Message().Bytes(pb::Wrapper::kOnly, name)));
  listed_namespaces_.Forget();
  return IdOf(name);
}

void Catalog::RemoveNamespace(NamespaceId id) {
  const std::string name = NameOf(id);
  if (name == kDefaultNamespaceName || name == kSystemNamespaceName) {
    throw Error(Fault::kNotPermitted, "the namespace {} always exists", name);
  }
  if (!Tables(id).empty()) throw Error(Fault::kNotEmpty, "the namespace has tables");
  RunProcedure(servers_, kDeleteNamespace, Message().Bytes(pb::Wrapper::kOnly, name));
  listed_namespaces_.Forget();
}

std::vector<Table*> Catalog::Tables(NamespaceId parent) {
  const Reply reply =
      servers_.AskMaster("ListTableNamesByNamespace", Message().Bytes(pb::Wrapper::kOnly, NameOf(parent)));
  std::vector<Table*> tables = PlannedIn(parent);
  for (const std::string_view name : Fields(reply.message).All(pb::Wrapper::kOnly)) {
    Table& table = Known(parent, Fields(name).Bytes(pb::TableName::kQualifier));
    if (!table.IsPlanned()) tables.push_back(&table);
  }
  std::ranges::sort(tables, {}, &Table::name);
  tables.erase(std::ranges::unique(tables).begin(), tables.end());
  return tables;
}

Table* Catalog::FindTable(NamespaceId parent, std::string_view name) {
  if (!IsTableName(name)) return nullptr;
  const TableName full_name{NameOf(parent), std::string(name)};
  std::shared_lock lock(mutex_);
  const auto found = by_name_.find(full_name);
  Table* const table = found == by_name_.end() ? nullptr : found->second;
  Regions& meta = tables_.front().regions;
  lock.unlock();
  if (!table) return Regions(servers_, full_name, &meta).Exists() ? &Known(parent, name) : nullptr;

  const std::unique_lock changing(table->schema_change, std::try_to_lock);
  const bool exists = table->regions.Exists();
  // Another application has made or dropped it, so it is not this mount's to remove.
  if (changing && exists == table->IsPlanned()) table->origin = Table::Origin::kForeign;
  return exists || table->IsPlanned() ? table : nullptr;
}

Table& Catalog::TableOf(TableId id) {
  const std::shared_lock lock(mutex_);
  return tables_.at(static_cast<size_t>(id) - 1);
}

Table& Catalog::PlanTable(NamespaceId parent, std::string_view name) {
  CheckSchemaName(name);
  if (!IsTableName(name)) {
    throw Error(Fault::kInvalid, "HBase allows no table named {}", Quoted(name))
        .WithRemedy("use letters, digits, '_', and after the first also '-' and '.'");
  }
  if (FindTable(parent, name)) throw Error(Fault::kExists, "the table exists");
  Table& table = Known(parent, name);
  table.open_families = true;
  table.origin = Table::Origin::kPlanned;
  return table;
}

Table& Catalog::Known(NamespaceId parent, std::string_view name) {
  const TableName full_name{NameOf(parent), std::string(name)};
  const std::lock_guard lock(mutex_);
  Table*& table = by_name_[full_name];
  if (!table)
    table = &tables_.emplace_back(TableId{tables_.size() + 1}, parent, servers_, full_name, &tables_.front().regions);
  return *table;
}

std::vector<Table*> Catalog::PlannedIn(NamespaceId parent) {
  const std::shared_lock lock(mutex_);
  std::vector<Table*> planned;
  for (Table& table : tables_) {
    if (table.parent == parent && table.IsPlanned()) planned.push_back(&table);
  }
  return planned;
}

}  // namespace cellfs::hbase
