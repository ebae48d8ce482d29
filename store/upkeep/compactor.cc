#include "store/upkeep/compactor.h"

#include "store/model/error.h"
#include "store/region/merge_cursor.h"
#include "store/upkeep/policy.h"
#include "store/upkeep/store_rewrite.h"

namespace cellfs {
namespace {

std::unique_ptr<Cursor> OpenInputs(std::span<const FileRef> files, const std::atomic<bool>& stopped) {
  std::vector<std::unique_ptr<Cursor>> sources;
  sources.reserve(files.size());
  for (const FileRef& file : files)
    sources.push_back(std::make_unique<FileCursor>(*file.file, file.rows, FileCursor::Caching::kBypass, &stopped));
  return Merge(std::move(sources));
}

Rewritten RewriteFiles(Core& core, const StoreRewrite& job, std::span<const FileRef> inputs,
                       const std::atomic<bool>& stopped) {
  try {
    return job.Run(core, *OpenInputs(inputs, stopped));
  } catch (const Error& error) {
    // A pack keeps no note of its damage, and without one this would be tried again at once.
    const auto is_damaged = [](const FileRef& it) { return it.file->damaged(); };
    if (error.fault() == Fault::kIo && job.vacate && std::ranges::none_of(inputs, is_damaged)) {
      inputs.back().file->NoteDamage();
    }
    throw;
  }
}

}  // namespace

void Compactor::Compact(const std::shared_ptr<Table>& table, const Planner& plan) {
  std::string start;
  while (true) {
    try {
      start = CompactRegion(table, start, plan);
      if (start.empty()) return;
    } catch (const Error& error) {
      if (error.fault() != Fault::kStale) throw;
    }
  }
}

std::string Compactor::CompactRegion(const std::shared_ptr<Table>& table, std::string_view start, const Planner& plan) {
  const std::lock_guard lock(mutex_);
  const auto state = core_.StateOf(*table);
  const TableSchema& schema = state->schema();
  const RegionRecord& region = *state->RegionOf(start).record;
  bool sweep = false;
  for (const FamilyLayout& layout : schema.layouts) {
    if (region.FindStore(layout.id)) sweep |= CompactStore(table, region, layout.id, plan, false);
  }
  CompactStore(table, region, schema.rows.id, plan, sweep);
  return region.rows.stop;
}

bool Compactor::CompactStore(const std::shared_ptr<Table>& table, const RegionRecord& expected, FamilyId family,
                             const Planner& plan, bool sweep) {
  std::shared_ptr<const TableState> state;
  Timestamp as_of = 0;
  core_.Pause([&](const Core::Still& still) {
    state = core_.StateOf(*table);
    as_of = still.time;
  });
  const Region& region = state->RegionOf(expected.rows.start);
  if (region.record->id != expected.id) throw Error(Fault::kStale, "the region was split or merged");
  // Expiry must not run ahead of the commits that are not in files yet.
  if (!region.memstores.empty()) as_of = region.memstores.back()->first_commit() - 1;
  const TableSchema& schema = state->schema();
  const Store* store = region.record->FindStore(family);
  const FamilyLayout* layout = schema.FindLayout(family);
  if (!store || store->files.empty() || !layout || schema.dropped) return false;

  const Plan chosen = plan({*store, *layout});
  const auto inputs = std::span(store->files).first(sweep ? Compactable(*store).size() : chosen.files);
  if (inputs.empty()) return false;
  StoreRewrite job{.table = table->id(),
                   .layout = *layout,
                   .as_of = as_of,
                   .complete = inputs.size() == store->files.size(),
                   .has_own_ttls = store->HasOwnTtls(),
                   .keep_history = chosen.keep_history && KeepsHistory(core_, schema),
                   .vacate = chosen.vacate};
  const bool expires = job.complete && MayExpire(*store, *layout);
  const RegionReader reader(*core_.files(), region, schema, {as_of, as_of});
  bool abandoned = false;
  if (sweep || chosen.sweep || expires) {
    job.is_abandoned = [&](std::string_view row) {
      const bool gone = !reader.GetDirectory(row, layout == &schema.rows ? nullptr : layout);
      abandoned |= gone;
      return gone;
    };
  }

  const Rewritten output = RewriteFiles(core_, job, inputs, stopped_);
  std::vector<std::shared_ptr<StoreFile>> files;
  output.AppendFiles(files);
  core_.MakeDurable(files);
  core_.Commit(table, [&](TableState& now, Timestamp) { output.Install(now.EditRegion(expected).second, inputs); });
  ++compactions_;
  return abandoned;
}

void Compactor::MergeHistory(const std::shared_ptr<Table>& table, const RegionRecord& region,
                             const FamilyLayout& layout, std::span<const FileRef> run) {
  const std::lock_guard lock(mutex_);
  FileWriter writer(core_.files(), table->id(), core_.options().blocks, layout.compression);
  const auto input = OpenInputs(run, stopped_);
  for (input->Seek({}); input->entry(); input->Next()) writer.Add(*input->entry());
  const std::shared_ptr<StoreFile> file = writer.Finish();
  if (file) core_.MakeDurable({&file, 1});
  core_.Commit(table, [&](TableState& state, Timestamp) {
    std::vector<FileRef>& history = state.EditRegion(region).second.StoreFor(layout.id).history;
    const auto replaced = FindRun(history, run);
    const auto place = history.erase(replaced.begin(), replaced.end());
    if (file) history.insert(place, FileRef::Whole(file))->needed_before = run.back().needed_before;
  });
}

std::function<bool(const Pack&)> SparsePacks(const Usage& usage) {
  return [&usage](const Pack& pack) { return usage.IsSparse(pack.lease().id(), pack.size()); };
}

}  // namespace cellfs
