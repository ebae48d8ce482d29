#include "cluster/hbase/regions.h"

#include <algorithm>

#include "cluster/hbase/wire/exceptions.h"
#include "cluster/hbase/wire/fields.h"
#include "cluster/hbase/wire/multi.h"

namespace cellfs::hbase {
namespace {

bool Holds(const Region& region, RowPlace place) {
  if (!place.before) return region.start <= place.row && (region.stop.empty() || place.row < region.stop);
  if (place.row.empty()) return region.stop.empty();
  return region.start < place.row && (region.stop.empty() || place.row <= region.stop);
}

}  // namespace

const KeyValue* Cells::Find(const Column& column) const {
  const auto key = [](const KeyValue& cell) { return std::pair(cell.family, cell.qualifier); };
  const auto found =
      std::ranges::lower_bound(list, key({.family = column.family, .qualifier = column.qualifier}), {}, key);
  return found != list.end() && found->IsIn(column) ? &*found : nullptr;
}

std::optional<Cells> Regions::Get(std::string_view row, const Query& query) {
  return At({row}, [&](const Region& region, Deadline deadline) -> std::optional<Cells> {
    try {
      return GetOnce(region, row, query, deadline);
    } catch (const NoSuchFamily&) {
      return std::nullopt;
    }
  });
}

bool Regions::Exists() {
  return !meta_ || Retry(servers_.patience(), [&](Deadline deadline) { return StateOnce(deadline); }) != State::kAbsent;
}

// Meta sorts its keys, TABLE,START,ID, by each part in turn. No table's name has a space.
RowRange Regions::RowsInMeta() const { return {.start = table_.ToString() + ",,", .stop = table_.ToString() + " ,,"}; }

Cells Regions::GetOnce(const Region& region, std::string_view row, const Query& query, Deadline deadline) {
  Message request;
  request.Add(pb::GetRequest::kRegion, RegionNamed(region.name)).Add(pb::GetRequest::kGet, EncodeGet(row, query));
  Reply reply = servers_.Call(*region.server, Service::kClient, "Get", request, ForOneAttempt(deadline));
  Cells cells{std::move(reply.owner)};
  DecodeCells(reply.cells, cells.list);
  // A server that takes no notice of the codec must not pass for an empty table.
  if (Fields(reply.message).Inner(pb::Wrapper::kOnly).FindBytes(pb::Result::kCell)) ThrowMalformed("reply");
  return cells;
}

Region Regions::LookUp(RowPlace place, Deadline deadline) {
  if (!meta_) return {.name = "hbase:meta,,1", .server = servers_.FindMeta(deadline)};
  // Regions that have split stay in meta for a while, and may stand in the way.
  constexpr uint64_t kCandidates = 16;
  const RowRange all = RowsInMeta();
  // Ids are digits, which sort before a colon. A start key that fills a row key leaves no room for the rest.
  const std::string_view row = place.row.substr(0, kMaxKeySize - all.start.size() - 1);
  const bool before = place.before && row.size() == place.row.size();
  const RowRange rows{
      .start = before && row.empty() ? all.stop : fmt::format("{},{},{}", table_.ToString(), row, before ? "" : ":"),
      .stop = all.start,
      .reverse = true};
  for (const uint64_t limit : {uint64_t{1}, kCandidates}) {
    const Reply reply = meta_->Visit({}, deadline, [&](const Region& meta) {
      Message request;
      request.Add(pb::ScanRequest::kRegion, RegionNamed(meta.name))
          .Add(pb::ScanRequest::kScan, EncodeScan(rows, {.columns = {{"info"}}}))
          .Number(pb::ScanRequest::kResults, limit)
          .Number(pb::ScanRequest::kClose, 1);
      return servers_.Call(*meta.server, Service::kClient, "Scan", request, ForOneAttempt(deadline));
    });
    std::vector<KeyValue> cells;
    DecodeCells(reply.cells, cells);
    for (Region& region : DecodeRegions(cells)) {
      if (region.open && region.server && Holds(region, place)) return std::move(region);
    }
  }
  const std::string name = Quoted(table_.ToString());
  const State state = StateOnce(deadline);
  if (state == State::kAbsent) throw Error(Fault::kNotFound, "the table {} no longer exists", name);
  if (state == State::kEnabled) throw Error(Fault::kTryAgain, "no server has the row {} of {}", Quoted(row), name);
  throw Error(Fault::kBusy, "the table {} is disabled", name).WithRemedy("enable it in the hbase shell");
}

Regions::State Regions::StateOnce(Deadline deadline) {
  constexpr uint64_t kDisabled = 1;
  const Cells cells = meta_->Visit({}, deadline, [&](const Region& meta) {
    return GetOnce(meta, table_.ToString(), {.columns = {{"table", "state"}}}, deadline);
  });
  if (cells.list.empty()) return State::kAbsent;
  return Fields(cells.list.front().value).Number(pb::Wrapper::kOnly) == kDisabled ? State::kDisabled : State::kEnabled;
}

}  // namespace cellfs::hbase
