#include "cluster/hbase/row_reads.h"

#include <algorithm>
#include <set>

#include "cluster/hbase/wire/exceptions.h"

namespace cellfs::hbase {
namespace {

// What a mutation names.
struct Reach {
  std::vector<ColumnFilter> columns;
  std::set<std::string_view> families;
  std::set<std::string_view> deleted_families;
  std::vector<Millis> timestamps;  // Of its puts.
  bool writes = false;
  bool dates_family_delete = false;

  explicit Reach(const Mutation& mutation) {
    for (const Condition& condition : mutation.conditions) Add(condition.column);
    for (const Operation& operation : mutation.operations) std::visit([this](const auto& it) { Note(it); }, operation);
  }

  void Add(const Column& column) {
    CheckCell({"any row", column.family, column.qualifier});
    columns.push_back({column.family, column.qualifier});
    families.insert(column.family);
  }

  template <typename T>
  void Note(const T& operation) {
    if constexpr (requires { operation.column; }) Add(operation.column);
    if constexpr (std::is_same_v<T, DeleteFamily>) {
      families.insert(*deleted_families.insert(operation.family).first);
      dates_family_delete |= operation.up_to != kEndOfTime;
    }
    if constexpr (std::is_same_v<T, Put>) {
      if (operation.timestamp) timestamps.push_back(ToMillis(*operation.timestamp));
    }
    writes |= std::is_same_v<T, Put> || std::is_same_v<T, cellfs::Add>;
  }

  [[nodiscard]] Query Newest() const {
    Query query{columns};
    // Such a tombstone is dated by what it covers.
    if (writes || dates_family_delete) {
      for (const std::string_view family : deleted_families) query.columns.push_back({std::string(family)});
    }
    // No column at all would ask for every one.
    if (query.columns.empty()) query = {{{std::string(*families.begin()), ""}}};
    return query;
  }

  [[nodiscard]] Query Recent(Millis now) const {
    constexpr size_t kMostFilters = 16;
    Query query{.since = now, .versions = kAllVersions, .raw = true};
    for (const Millis timestamp : timestamps) query.since = std::min(query.since, timestamp);
    for (const std::string_view family : families) query.columns.push_back({std::string(family)});
    if (deleted_families.empty() && columns.size() < kMostFilters) {
      // A family's tombstones have the empty one.
      std::set<std::string_view> qualifiers{""};
      for (const ColumnFilter& column : columns) qualifiers.insert(*column.qualifier);
      query.filters.push_back(QualifiersAmong(std::vector(qualifiers.begin(), qualifiers.end())));
    }
    query.filters.push_back(KeysOnly());
    return query;
  }
};

}  // namespace

Millis TimeToWait(const RowState& row, const Mutation& mutation) {
  Millis wait = 0;
  const auto note = [&](Millis timestamp) {
    if (!row.time.IsFarAhead(timestamp)) wait = std::max(wait, timestamp + 1 - row.time.now);
  };
  for (const KeyValue& entry : row.recent.list) note(entry.timestamp);
  std::ranges::for_each(Reach(mutation).timestamps, note);
  return wait;
}

RowState ReadForWrite(Table& table, ServerClocks& clocks, const Mutation& mutation, Probe probe) {
  const Reach reach(mutation);
  if (reach.families.empty()) return {};
  if (table.IsPlanned()) throw NoSuchFamily(fmt::format("the table has no family {}", Quoted(*reach.families.begin())));
  return table.regions.At({mutation.row}, [&](const Region& region, Deadline deadline) {
    const ServerTime time = clocks.Read(*region.server);
    MultiRequest request(region.name);
    Query newest = reach.Newest();
    if (probe == Probe::kPermission) newest.filters.push_back(KeysOnly());
    request.AddRead(mutation.row, newest);
    request.AddRead(mutation.row, reach.Recent(time.now));
    if (probe == Probe::kPermission) {
      const Column column{reach.columns.at(0).family, reach.columns.at(0).qualifier.value()};
      const Change put{Change::Kind::kPut, {{mutation.row, column.family, column.qualifier}}};
      request.AddAtomicWrite({&put, 1}, EncodeNever(mutation.row, column));
    }
    const Reply reply = table.regions.Send(region, request, ForOneAttempt(deadline));
    std::vector<StepResult> steps = DecodeMultiReply(reply, probe == Probe::kNone ? 2 : 3);
    for (const StepResult& step : steps) step.Check();
    // The reply may hold what was written while it was on its way.
    const ServerTime later = clocks.Read(*region.server);
    return RowState{{reply.owner, std::move(steps[0].cells)},
                    {reply.owner, std::move(steps[1].cells)},
                    later.now >= time.now ? later : time};
  });
}

}  // namespace cellfs::hbase
