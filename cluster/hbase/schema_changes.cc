#include "cluster/hbase/schema_changes.h"

#include <algorithm>

#include "cluster/hbase/admin.h"
#include "cluster/hbase/cell_stream.h"
#include "cluster/hbase/wire/fields.h"
#include "store/model/interruption.h"

namespace cellfs::hbase {
namespace {

bool HasAnyCell(Table& table, std::vector<ColumnFilter> columns) {
  return !table.IsPlanned() &&
         CellStream(table.regions, {}, {std::move(columns), {FirstCellOnly()}}, {1, ScanDetail::kRowKeys}).Peek();
}

Message About(const Table& table) { return Message().Add(pb::TableRequest::kTable, table.name().Encode()); }

// Whether or not that succeeds, the schema may have changed.
void ChangeSchema(Table& table, Procedure procedure, const Message& request) {
  try {
    RunProcedure(table.regions.servers(), procedure, request);
  } catch (const Error&) {
    table.ForgetSchema();
    throw;
  }
  table.ForgetSchema();
}

// The master's procedure goes on when its caller is killed, and the mount must learn how it ends.
bool Never() { return false; }

void AddFamilyLocked(Table& table, const Family& family) {
  CheckNewFamily(family);
  const Message schema = FamilySchema::EncodeNew(family);
  if (!table.IsPlanned()) {
    ChangeSchema(table, kAddFamily, About(table).Add(pb::TableRequest::kFamily, schema));
    return;
  }
  Message descriptor;
  descriptor.Add(pb::TableSchema::kName, table.name().Encode()).Add(pb::TableSchema::kFamily, schema);
  const Interruption finish(Never);
  ChangeSchema(table, kCreateTable, Message().Add(pb::Wrapper::kOnly, descriptor));
  table.origin = Table::Origin::kOwn;
}

}  // namespace

void RemoveTable(Table& table) {
  const std::lock_guard lock(table.schema_change);
  if (table.origin == Table::Origin::kForeign) throw NotInHBase("remove a table that it did not create");
  if (table.directories.FirstRowFrom({}) || HasAnyCell(table, {})) throw Error(Fault::kNotEmpty, "the table has rows");
  if (!table.IsPlanned()) {
    const Interruption finish(Never);
    ChangeSchema(table, kDisableTable, About(table));
    ChangeSchema(table, kDeleteTable, About(table));
  }
  table.origin = Table::Origin::kForeign;
}

void AddFamily(Table& table, const Family& family) {
  const std::lock_guard lock(table.schema_change);
  if (table.HasFamily(family.name)) throw Error(Fault::kExists, "the family {} exists", Quoted(family.name));
  AddFamilyLocked(table, family);
}

void DeclareFamily(Table& table, const Family& family) {
  CheckFamiliesAreOpen(table, family.name);
  const std::lock_guard lock(table.schema_change);
  if (!table.HasFamily(family.name)) AddFamilyLocked(table, family);
}

void AlterFamily(Table& table, std::string_view family, const std::function<void(FamilySettings&)>& change) {
  const std::lock_guard lock(table.schema_change);
  table.ForgetSchema();
  const auto schema = table.Schema();
  if (!schema) throw Error(Fault::kDenied, "HBase does not let this user change the table's schema");
  const FamilySchema* old = schema->Find(family);
  if (!old) throw Error(Fault::kNotFound, "the table has no family {}", Quoted(family));
  FamilySettings settings = old->settings;
  change(settings);
  if (settings == old->settings) return;
  ChangeSchema(table, kModifyFamily, About(table).Add(pb::TableRequest::kFamily, old->Encode(settings)));
}

void RemoveFamily(Table& table, std::string_view family) {
  const std::lock_guard lock(table.schema_change);
  if (table.origin == Table::Origin::kForeign) throw NotInHBase("remove a family from a table that it did not create");
  if (table.directories.AnyRowHas(family) || HasAnyCell(table, {{std::string(family)}})) {
    throw Error(Fault::kNotEmpty, "rows have the family {}", Quoted(family));
  }
  ChangeSchema(table, kDeleteFamily, About(table).Bytes(pb::TableRequest::kFamily, family));
}

void CheckNewFamily(const Family& family) {
  CheckFamilyName(family.name);
  CheckSettings(family.settings);
  const auto is_refused = [](unsigned char byte) { return std::iscntrl(byte) != 0 || byte == '/' || byte == '\\'; };
  if (family.name.size() > INT8_MAX || family.name.starts_with('.') || std::ranges::any_of(family.name, is_refused)) {
    throw Error(Fault::kInvalid, "HBase allows no family named {}", Quoted(family.name))
        .WithRemedy(R"(use at most 127 bytes, no leading '.', and no '/', '\' or control byte)");
  }
}

void CheckFamiliesAreOpen(const Table& table, std::string_view family) {
  if (table.HasOpenFamilies()) return;
  throw Error(Fault::kNotPermitted, "the table has no family {}, and its families are fixed", Quoted(family))
      .WithRemedy("declare it with mkdir TABLE/@families/NAME");
}

Error NotInHBase(std::string_view action) {
  return Error(Fault::kNotSupported, "a mount of HBase does not {}", action).WithRemedy("use HBase's own tools");
}

}  // namespace cellfs::hbase
