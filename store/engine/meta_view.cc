#include "store/engine/meta_view.h"

#include <fmt/core.h>

namespace cellfs {

ViewBasis MetaView::Read() {
  const std::lock_guard lock(mutex_);
  const uint64_t changes = core_.meta_changes();
  ViewBasis basis = core_.Present(kMetaTable);
  if (!built_ || built_for_ != changes) built_ = Build(*basis.state);
  built_for_ = changes;
  basis.state = built_;
  basis.schema = &built_->schema();
  basis.last_change = basis.point.commit = basis.point.now = core_.clock().Peek();
  return basis;
}

std::shared_ptr<const TableState> MetaView::Build(const TableState& stored) const {
  auto memstore = std::make_shared<MemStore>(FileId{}, 0);
  const FamilyId family = stored.schema().layouts.front().id;
  Encoder body;
  for (const auto& [table, state] : core_.AllTables()) {
    const TableInfo& info = state->schema().info;
    const auto parent = core_.FindTable(EntryOf(info.parent));
    if (state->regions.empty() || state->schema().dropped || table->id() == kMetaTable || !parent) continue;
    const std::string name = parent->state->schema().info.name + ':' + info.name;
    const std::vector<RegionInfo> regions = MakeView({core_.files(), state, &state->schema()})->Regions();
    for (size_t index = 0; index < regions.size(); ++index) {
      const RegionRecord& record = *state->regions[index]->record;
      // A region's id is the time at which it was made.
      const auto made = static_cast<Timestamp>(record.id);
      const std::string row = fmt::format("{},{},{}", name, record.rows.start, made);
      const auto put = [&](std::string_view qualifier, const auto& value) {
        const std::string text = fmt::format("{}", value);
        Entry entry = Entry::Of(EntryType::kPut, row, qualifier);
        entry.marked = true;
        entry.value = text;
        body.Clear();
        EncodeBody(entry, body);
        memstore->Add(family, row, body.view(), std::max(made, record.clock_floor));
      };
      put("table", name);
      put("start", record.rows.start);
      put("end", record.rows.stop);
      put("server", regions[index].server);
      put("epoch", record.epoch);
      put("files", regions[index].files);
      put("bytes", regions[index].bytes);
    }
  }
  auto state = std::make_shared<TableState>(stored);
  state->EditRegion(*stored.regions.front()->record).first.memstores = {memstore};
  return state;
}

}  // namespace cellfs
