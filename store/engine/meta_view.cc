#include "store/engine/meta_view.h"

#include <fmt/core.h>

namespace cellfs {

ViewBasis MetaView::Read() {
  const std::lock_guard lock(mutex_);
  const uint64_t changes = core_.meta_changes();
  ViewBasis basis = core_.Present(kMetaTable);
  if (!built_ || built_for_ != changes) built_ = WithSummaries(*basis.state, SummarizeRegions(core_));
  built_for_ = changes;
  basis.state = built_;
  basis.schema = &built_->schema();
  basis.last_change = basis.point.commit = basis.point.now = core_.clock().Peek();
  return basis;
}

std::vector<RegionSummary> SummarizeRegions(const ViewBasis& basis) {
  std::vector<RegionSummary> summaries;
  std::vector<RegionInfo> regions = MakeView(basis)->Regions();
  for (size_t index = 0; index < regions.size(); ++index) {
    const RegionRecord& record = *basis.state->regions[index]->record;
    if (record.elsewhere()) continue;
    // A region's id is the time at which it was made.
    const Timestamp changed = std::max(static_cast<Timestamp>(record.id), record.clock_floor);
    summaries.push_back({"", std::move(regions[index]), record.id, record.epoch, changed});
  }
  return summaries;
}

std::vector<RegionSummary> SummarizeRegions(const Core& core) {
  std::vector<RegionSummary> summaries;
  for (const auto& [table, state] : core.AllTables()) {
    const TableInfo& info = state->schema().info;
    const auto parent = core.FindTable(EntryOf(info.parent));
    if (state->regions.empty() || state->schema().dropped || table->id() == kMetaTable || !parent) continue;
    for (RegionSummary& summary : SummarizeRegions({core.files(), state, &state->schema()})) {
      summary.table = parent->state->schema().info.name + ':' + info.name;
      summaries.push_back(std::move(summary));
    }
  }
  return summaries;
}

std::shared_ptr<const TableState> WithSummaries(const TableState& stored, std::span<const RegionSummary> regions) {
  auto memstore = std::make_shared<MemStore>(FileId{}, 0);
  const FamilyId family = stored.schema().layouts.front().id;
  Encoder body;
  for (const RegionSummary& region : regions) {
    const std::string row = fmt::format("{},{},{}", region.table, region.info.start, static_cast<uint64_t>(region.id));
    const auto put = [&](std::string_view qualifier, const auto& value) {
      const std::string text = fmt::format("{}", value);
      Entry entry = Entry::Of(EntryType::kPut, row, qualifier);
      entry.marked = true;
      entry.value = text;
      body.Clear();
      EncodeBody(entry, body);
      memstore->Add(family, row, body.view(), region.changed);
    };
    put("table", region.table);
    put("start", region.info.start);
    put("end", region.info.stop);
    put("server", region.info.server);
    put("epoch", region.epoch);
    put("files", region.info.files);
    put("bytes", region.info.bytes);
  }
  auto state = std::make_shared<TableState>(stored);
  state->EditRegion(*stored.regions.front()->record).first.memstores = {memstore};
  return state;
}

}  // namespace cellfs
