#include "store/upkeep/store_rewrite.h"

#include <algorithm>

#include "store/core/planner.h"
#include "store/model/error.h"
#include "store/region/rewrite.h"

namespace cellfs {
namespace {

// Copies chunks to new packs. Versions of one column that shared a chunk go on sharing it.
class ChunkMover {
 public:
  ChunkMover(Core& core, const StoreRewrite& job) : core_(core), job_(job) {}

  Entry Move(Entry entry) {
    if (entry.row != row_ || entry.qualifier != qualifier_) {
      row_ = entry.row;
      qualifier_ = entry.qualifier;
      moved_.clear();
    }
    std::vector<Extent> stored;
    const ValueView value = LoadValue(*core_.files(), entry.value, stored);
    std::vector<Extent> extents;
    for (const Extent& extent : value.extents) {
      const auto* pack = dynamic_cast<const Pack*>(extent.source.get());
      if (!pack || !job_.vacate(*pack)) {
        extents.push_back(extent);
        continue;
      }
      auto& copy = moved_[{pack->lease().id(), extent.chunk.position, extent.skip, extent.size}];
      if (copy.empty()) copy = CopyToChunks({.extents = {&extent, 1}}, core_.packs().For(job_.table));
      extents.insert(extents.end(), copy.begin(), copy.end());
    }
    SetValue(entry, {extents, value.tail}, buffer_);
    return entry;
  }

 private:
  Core& core_;
  const StoreRewrite& job_;
  std::string row_;
  std::string qualifier_;
  std::map<std::tuple<FileId, uint64_t, uint64_t, uint64_t>, std::vector<Extent>> moved_;
  Encoder buffer_;
};

}  // namespace

void Rewritten::AppendFiles(std::vector<std::shared_ptr<StoreFile>>& files) const {
  if (live) files.push_back(live);
  if (history) files.push_back(history);
}

void Rewritten::Install(RegionRecord& record, std::span<const FileRef> inputs) const {
  Store& store = record.StoreFor(family);
  const auto replaced = FindRun(store.files, inputs);
  const auto place = store.files.erase(replaced.begin(), replaced.end());
  if (live) store.files.insert(place, FileRef::Whole(live));
  if (complete) store.compacted = as_of;
  if (lost_history) record.horizon = std::max(record.horizon, as_of);
  if (history) {
    FileRef file = FileRef::Whole(history);
    file.needed_before = as_of;
    store.history.insert(std::ranges::upper_bound(store.history, as_of, {}, &FileRef::needed_before), file);
  }
}

Rewritten StoreRewrite::Run(Core& core, Cursor& input) const {
  Rewritten result{layout.id, as_of, complete};
  FileWriter live(core.files(), table, core.options().blocks, layout.compression);
  FileWriter history(core.files(), table, core.options().blocks, layout.compression);
  ChunkMover mover(core, *this);
  const auto keep = [&](const Entry& entry) {
    if (vacate && entry.chunked) {
      live.Add(mover.Move(entry));
    } else {
      live.Add(entry);
    }
  };
  const auto retire = [&](const Entry& entry) {
    if (keep_history) history.Add(entry);
    result.lost_history = !keep_history;
  };
  Rewrite{layout.retention, as_of, complete, has_own_ttls, keep, retire, is_abandoned}.Run(input);
  result.live = live.Finish();
  result.history = history.Finish();
  return result;
}

bool KeepsHistory(const Core& core, const TableSchema& schema) {
  return schema.info.settings.rewind > Duration::zero() && !core.short_of_space;
}

}  // namespace cellfs
