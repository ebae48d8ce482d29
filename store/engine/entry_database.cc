#include "store/engine/entry_database.h"

#include <algorithm>

#include "store/core/table.h"

namespace cellfs {
namespace {

NamespaceInfo AsNamespace(const TableInfo& entry) {
  return {static_cast<NamespaceId>(entry.id), entry.name, entry.attributes, entry.changed};
}

}  // namespace

std::vector<NamespaceInfo> EntryDatabase::Namespaces(std::optional<Timestamp> at) {
  std::vector<NamespaceInfo> namespaces;
  std::ranges::transform(Tables(kRootNamespace, at), std::back_inserter(namespaces), AsNamespace);
  return namespaces;
}

std::optional<NamespaceInfo> EntryDatabase::GetNamespace(NamespaceId id, std::optional<Timestamp> at) {
  const auto entry = GetEntry(EntryOf(id), at);
  return entry ? std::optional(AsNamespace(*entry)) : std::nullopt;
}

std::optional<NamespaceId> EntryDatabase::FindNamespace(std::string_view name, std::optional<Timestamp> at) {
  const auto entry = FindTable(kRootNamespace, name, at);
  return entry ? std::optional(static_cast<NamespaceId>(*entry)) : std::nullopt;
}

NamespaceId EntryDatabase::CreateNamespace(std::string_view name, const Attributes& attributes) {
  return static_cast<NamespaceId>(CreateTable(kRootNamespace, name, attributes));
}

void EntryDatabase::RemoveNamespace(NamespaceId id) { RemoveTable(EntryOf(id)); }

void EntryDatabase::RenameNamespace(NamespaceId id, std::string_view name, IfExists if_exists) {
  MoveTable(EntryOf(id), kRootNamespace, name, if_exists);
}

void EntryDatabase::SetNamespaceAttributes(NamespaceId id, const Attributes& changes) {
  SetEntryAttributes(EntryOf(id), changes);
}

}  // namespace cellfs
