#include "cluster/protocol/layout.h"

#include <algorithm>

namespace cellfs {
namespace {

void JoinNeighbours(std::vector<Holding>& holdings) {
  std::vector<Holding> joined;
  for (Holding& holding : holdings) {
    if (!joined.empty() && joined.back().server == holding.server && !joined.back().parcel && !holding.parcel) {
      joined.back().rows.stop = std::move(holding.rows.stop);
    } else {
      joined.push_back(std::move(holding));
    }
  }
  holdings = std::move(joined);
}

}  // namespace

void Legacy::Add(const Legacy& other) {
  clock = std::max(clock, other.clock);
  for (const auto& [slot, receipt] : other.receipts) {
    if (Receipt& known = receipts[slot]; known.number < receipt.number) known = receipt;
  }
}

void Layout::Assign(TableId table, Holding holding) {
  const RowRange rows = holding.rows;
  std::vector<Holding> holdings;
  holdings.push_back(std::move(holding));
  for (Holding& old : tables[table]) {
    if (!Overlap(old.rows, rows)) {
      holdings.push_back(std::move(old));
      continue;
    }
    if (old.rows.start < rows.start) holdings.push_back({{old.rows.start, rows.start}, old.server, old.parcel});
    if (!rows.stop.empty() && !old.rows.EndsBy(rows.stop)) {
      holdings.push_back({{rows.stop, old.rows.stop}, old.server, old.parcel});
    }
  }
  std::ranges::sort(holdings, {}, [](const Holding& it) { return std::string_view(it.rows.start); });
  tables[table] = std::move(holdings);
}

bool Layout::NoteDelivered(ServerId server, Timestamp version) {
  bool any = false;
  for (auto& [table, holdings] : tables) {
    for (Holding& holding : holdings) {
      if (holding.server != server || !holding.parcel || holding.parcel->epoch > version) continue;
      holding.parcel.reset();
      any = true;
    }
    if (any) JoinNeighbours(holdings);
  }
  if (!HasParcels()) legacy = {};
  return any;
}

bool Layout::HasParcels() const {
  return std::ranges::any_of(tables, [](const auto& table) {
    return std::ranges::any_of(table.second, [](const Holding& it) { return it.parcel.has_value(); });
  });
}

Layout Layout::For(ServerId server) const {
  Layout copy{next_series, servers};
  for (const auto& [table, holdings] : tables) {
    for (const Holding& it : holdings) {
      copy.tables[table].push_back({it.rows, it.server, it.server == server ? it.parcel : std::nullopt});
    }
    JoinNeighbours(copy.tables[table]);
  }
  if (copy.HasParcels()) copy.legacy = legacy;
  return copy;
}

std::vector<RowRange> Layout::RowsOf(ServerId server, TableId table) const {
  std::vector<RowRange> ranges;
  const auto found = tables.find(table);
  if (found == tables.end()) return ranges;
  for (const Holding& holding : found->second) {
    if (holding.server != server) continue;
    if (!ranges.empty() && ranges.back().stop == holding.rows.start) {
      ranges.back().stop = holding.rows.stop;
    } else {
      ranges.push_back(holding.rows);
    }
  }
  return ranges;
}

Timestamp SteadyTime() {
  return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

RowRange RowsOf(const ScanSpec& spec) { return {spec.start, spec.stop.value_or("")}; }

bool Overlap(const RowRange& one, const RowRange& other) {
  return !one.EndsBy(other.start) && !other.EndsBy(one.start);
}

bool Covers(const RowRange& outer, const RowRange& inner) {
  return outer.start <= inner.start && (outer.stop.empty() || inner.EndsBy(outer.stop));
}

bool Covers(std::span<const RowRange> ranges, const RowRange& inner) {
  return std::ranges::any_of(ranges, [&](const RowRange& outer) { return Covers(outer, inner); });
}

RowRange RangeOfRow(std::string_view row) { return {std::string(row), std::string(row) + '\0'}; }

}  // namespace cellfs
