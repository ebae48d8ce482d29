#include "cluster/hbase/import_batch.h"

#include <algorithm>
#include <set>
#include <thread>

#include "cluster/hbase/cell_stream.h"

namespace cellfs::hbase {
namespace {

constexpr size_t kMostNamed = 10;

// Sends each again until it is done. Patience runs out only while none is.
void SendPuts(Table& table, std::vector<Change> puts) {
  const auto row_of = [](const Change& put) { return put.cells.front().row; };
  while (!puts.empty()) {
    table.regions.At({row_of(puts.front())}, [&](const Region& region, Deadline deadline) {
      const auto end = region.stop.empty() ? puts.end() : std::ranges::lower_bound(puts, region.stop, {}, row_of);
      const std::span sent(puts.begin(), end);
      MultiRequest request(region.name);
      request.AddWrites(sent);
      const Reply reply = table.regions.Send(region, request, deadline);
      const StepResult step = std::move(DecodeMultiReply(reply, 1).front());
      if (step.done.empty()) step.Check();
      for (const uint64_t index : step.done) {
        if (index < sent.size()) sent[index].cells.clear();
      }
      if (std::erase_if(puts, [](const Change& put) { return put.cells.empty(); }) == 0) ThrowMalformed("reply");
    });
  }
}

bool AreRepeats(const KeyValue& one, const KeyValue& next) {
  return one.timestamp == kServerTime && std::is_eq(CompareKeys(one, next));
}

// The second value of each column goes out a millisecond after the first, and so on.
void Send(Table& table, std::span<const SpooledCell> cells) {
  std::vector<std::vector<Change>> rounds;
  size_t round = 0;
  for (size_t index = 0; index < cells.size(); ++index) {
    const SpooledCell& cell = cells[index];
    round = index > 0 && AreRepeats(cells[index - 1], cell) ? round + 1 : 0;
    if (round == rounds.size()) rounds.emplace_back();
    std::vector<Change>& puts = rounds[round];
    if (puts.empty() || puts.back().cells.front().row != cell.row || puts.back().ttl != cell.ttl) {
      puts.push_back({.ttl = cell.ttl});
    }
    puts.back().cells.push_back(cell);
  }
  for (std::vector<Change>& puts : rounds) {
    SendPuts(table, std::move(puts));
    std::this_thread::sleep_for(kMillisecond);
  }
}

Query QueryFor(std::span<const SpooledCell> cells) {
  constexpr size_t kMostColumns = 64;
  Query query{.since = kServerTime};
  std::vector<std::string_view> rows;
  std::set<std::string_view> families;
  std::set<std::pair<std::string_view, std::string_view>> columns;
  for (const SpooledCell& cell : cells) {
    if (rows.empty() || rows.back() != cell.row) rows.push_back(cell.row);
    families.insert(cell.family);
    if (columns.size() <= kMostColumns) columns.emplace(cell.family, cell.qualifier);
    query.since = std::min(query.since, cell.timestamp == kServerTime ? 0 : cell.timestamp);
    if (cell.timestamp != kServerTime) query.versions = kAllVersions;
  }
  query.filters.push_back(RowsAmong(rows));
  if (columns.size() > kMostColumns) {
    for (const std::string_view family : families) query.columns.push_back({std::string(family)});
  } else {
    for (const auto& [family, qualifier] : columns)
      query.columns.push_back({std::string(family), std::string(qualifier)});
  }
  return query;
}

bool HasExpired(const SpooledCell& cell, const TableSchema* schema, Millis now) {
  const FamilySchema* family = schema ? schema->Find(cell.family) : nullptr;
  const auto has_passed = [&](std::optional<Duration> ttl) {
    return ttl && std::min(cell.timestamp, now) + FloorToMillis(ttl->count()) <= now + 1000;
  };
  return has_passed(cell.ttl) || (family && has_passed(family->settings.ttl));
}

}  // namespace

void HiddenVersions::Add(const KeyValue& cell) {
  if (++count > kMostNamed) return;
  first_few.push_back(fmt::format("{} {}{}", Quoted(cell.row), NameOfColumn(cell.family, cell.qualifier),
                                  cell.timestamp == kServerTime ? "" : fmt::format(" at {}", cell.timestamp)));
}

void HiddenVersions::Add(HiddenVersions more) {
  count += more.count;
  std::ranges::move(more.first_few, std::back_inserter(first_few));
  first_few.resize(std::min(first_few.size(), kMostNamed));
}

HiddenVersions StoreBatch(Table& table, ServerClocks& clocks, std::span<const SpooledCell> cells) {
  Send(table, cells);

  const auto time_at = [&](std::string_view row) {
    return table.regions.At({row},
                            [&](const Region& region, Deadline /*deadline*/) { return clocks.Read(*region.server); });
  };
  CellStream stored(table.regions, {std::string(cells.front().row), true, std::string(cells.back().row), true},
                    QueryFor(cells), {});
  HiddenVersions hidden;
  for (size_t index = 0; index < cells.size(); ++index) {
    const SpooledCell& cell = cells[index];
    if (index + 1 < cells.size() && AreRepeats(cell, cells[index + 1])) continue;
    const KeyValue* found = stored.Peek();
    for (; found && std::is_lt(CompareKeys(*found, cell)); found = stored.Peek()) stored.Pop();
    if (found && std::is_eq(CompareColumns(*found, cell))) {
      if (cell.timestamp == kServerTime ? found->value == cell.value : found->timestamp == cell.timestamp) continue;
      // Another application has written it since.
      if (cell.timestamp == kServerTime && !time_at(cell.row).IsFuture(found->timestamp)) continue;
    }
    if (!HasExpired(cell, table.Schema().get(), time_at(cell.row).now)) hidden.Add(cell);
  }
  return hidden;
}

}  // namespace cellfs::hbase
