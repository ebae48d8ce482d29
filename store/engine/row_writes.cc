#include "store/engine/row_writes.h"

#include <array>

#include "store/core/planner.h"

namespace cellfs {
namespace {

struct Cost {
  uint64_t bytes = 0;
  WriteKind kind = WriteKind::kFrees;
};

Cost CostOf(const Mutation& mutation) {
  constexpr uint64_t kBytesPerEntry = 64;
  Cost cost;
  for (const Operation& operation : mutation.operations) {
    cost.bytes += kBytesPerEntry + mutation.row.size();
    const auto* put = std::get_if<Put>(&operation);
    const auto* make = std::get_if<MakeDirectory>(&operation);
    if (put) cost.bytes += put->column.qualifier.size() + put->value.tail.size();
    if (put || make || std::holds_alternative<Add>(operation)) cost.kind = WriteKind::kAdds;
  }
  return cost;
}

// The family that the operation makes a directory of, if the table lacks it.
const std::string* NewFamilyOf(const Operation& operation, const TableSchema& schema) {
  const auto* make = std::get_if<MakeDirectory>(&operation);
  return make && make->family && !schema.FindLayout(*make->family) ? &*make->family : nullptr;
}

// Returns whether there were any.
bool DeclareFamilies(const Mutation& mutation, TableSchema& schema) {
  const size_t before = schema.layouts.size();
  for (const Operation& operation : mutation.operations) {
    if (const std::string* family = NewFamilyOf(operation, schema)) schema.DeclareFamily({*family});
  }
  return schema.layouts.size() != before;
}

bool NeedsNewFamily(const Mutation& mutation, const TableSchema& schema) {
  return std::ranges::any_of(mutation.operations,
                             [&](const Operation& it) { return NewFamilyOf(it, schema) != nullptr; });
}

MutationResult PlanAndCommit(Core& core, Table& table, const ViewBasis& basis, const Mutation& mutation,
                             const Rider& rider, Batch& batch) {
  Planner planner(core, table, basis, mutation.row, mutation.keep_directories, batch);
  for (const Condition& condition : mutation.conditions) planner.Check(condition);
  planner.Apply(mutation.operations);
  planner.Finish();
  if (rider) rider(batch, planner.counters());
  return std::move(planner).Result(batch.items().empty() ? basis.point.now : core.Commit(batch));
}

}  // namespace

MutationResult Mutate(Core& core, Upkeep& upkeep, TableId table_id, const Mutation& mutation, const Rider& rider) {
  const auto table = core.UserTable(table_id);
  const Cost cost = CostOf(mutation);
  return upkeep.Write(cost.bytes, cost.kind, [&] {
    Batch batch;
    {
      const std::lock_guard lock(table->RowLock(mutation.row));
      const ViewBasis basis = core.Present(table_id);
      if (!NeedsNewFamily(mutation, *basis.schema)) return PlanAndCommit(core, *table, basis, mutation, rider, batch);
    }
    const TableLock lock(*table);
    ViewBasis basis = core.Present(table_id);
    TableSchema schema = *basis.schema;
    basis.schema = &schema;
    if (DeclareFamilies(mutation, schema)) {
      batch.Change(table,
                   [&](TableState& state, Timestamp commit) { DeclareFamilies(mutation, state.EditSchema(commit)); });
    }
    return PlanAndCommit(core, *table, basis, mutation, rider, batch);
  });
}

MutationResult MoveCell(Core& core, const CellAddress& from, const CellAddress& to, IfExists if_exists,
                        std::span<const Operation> first, const Rider& rider) {
  const auto source_table = core.UserTable(from.table);
  const auto target_table = core.UserTable(to.table);
  const TableLock lock(source_table->RowLock(from.row), target_table->RowLock(to.row));
  const ViewBasis source_basis = core.Present(from.table);
  const ViewBasis target_basis = core.Present(to.table);
  Batch batch;
  Planner target(core, *target_table, target_basis, to.row, true, batch);
  std::optional<Planner> other;
  if (from.table != to.table || from.row != to.row)
    other.emplace(core, *source_table, source_basis, from.row, true, batch);
  Planner& source = other ? *other : target;

  std::optional<Version> moved = source.Newest(from.column);
  if (!moved) throw Error(Fault::kNotFound, "the cell does not exist");
  if (if_exists == IfExists::kFail) target.Check({to.column, Condition::Test::kAbsent});
  if (!other && from.column == to.column) return {.commit = moved->commit, .written = moved};

  Put put{.column = to.column,
          .value = std::move(moved->value),
          .attributes = moved->attributes.WithMtime(moved->timestamp),
          .replace_attributes = true};
  // It expires when it would have.
  if (moved->ttl)
    put.ttl = Duration(std::max<Timestamp>(After(moved->timestamp, *moved->ttl) - target_basis.point.now, 1));
  target.Apply(first);
  target.Apply(std::array{Operation(std::move(put))});
  source.Apply(std::array{Operation(DeleteColumn{from.column})});
  source.Finish();
  target.Finish();
  if (rider) rider(batch, {});
  return std::move(target).Result(core.Commit(batch));
}

}  // namespace cellfs
