#include "cluster/hbase/table.h"

#include "cluster/hbase/wire/fields.h"

namespace cellfs::hbase {

std::shared_ptr<const TableSchema> Table::Schema() {
  if (IsPlanned()) return std::make_shared<TableSchema>();
  Servers& servers = regions.servers();
  const auto schema = schema_.Get(servers.patience(), [&](Deadline deadline) -> std::optional<TableSchema> {
    Message request;
    request.Add(pb::DescriptorsRequest::kTable, name().Encode()).Number(pb::DescriptorsRequest::kSystemTables, 1);
    try {
      const Reply reply = servers.CallMaster("GetTableDescriptors", request, deadline);
      if (const auto found = Fields(reply.message).FindBytes(pb::Wrapper::kOnly)) return TableSchema::Decode(*found);
    } catch (const Error& error) {
      if (error.fault() != Fault::kDenied) throw;
      return std::nullopt;
    }
    throw Error(Fault::kNotFound, "the table {} no longer exists", Quoted(name().ToString()));
  });
  return {schema, *schema ? &**schema : nullptr};
}

std::optional<Cells> Table::Get(std::string_view row, const Query& query) {
  if (!IsPlanned()) return regions.Get(row, query);
  return query.columns.empty() ? std::optional(Cells{}) : std::nullopt;
}

std::optional<bool> Table::HasCells(std::string_view row, std::optional<std::string_view> family) {
  Query query{.filters = {FirstCellOnly(), KeysOnly()}};
  if (family) query.columns = {{std::string(*family)}};
  const std::optional<Cells> cells = Get(row, query);
  return cells ? std::optional(!cells->list.empty()) : std::nullopt;
}

// A region knows, and tells a user who may not read the schema too.
bool Table::HasFamily(std::string_view family) { return HasCells(std::string(1, '\0'), family).has_value(); }

bool Table::TombstonesHideLaterPuts(std::string_view family) {
  const auto schema = Schema();
  const FamilySchema* found = schema ? schema->Find(family) : nullptr;
  return !found || !found->new_version_behavior;
}

}  // namespace cellfs::hbase
