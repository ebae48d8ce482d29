#include "store/upkeep/collector.h"

#include "store/model/error.h"

namespace cellfs {

Collector::Collector(Core& core, Root root, std::shared_ptr<StoreFile> meta_file, FileSizes old_logs)
    : core_(core),
      store_id_(root.store_id),
      root_(root),
      meta_file_(std::move(meta_file)),
      old_logs_(std::move(old_logs)) {
  for (const auto& [log, size] : old_logs_) old_log_bytes_ += size;
}

void Collector::RollLog() {
  const std::lock_guard lock(mutex_);
  Log& log = core_.log();
  // Most of it, before writers have to wait for the rest.
  log.Sync();
  core_.Pause([&](const Core::Still& still) {
    const uint64_t size = log.size();
    log.Roll();
    old_logs_[still.log] = size;
    old_log_bytes_ += size;
  });
}

void Collector::Collect() {
  DeleteGarbage();
  Checkpoint();
  DeleteGarbage();
}

void Collector::DeleteGarbage() {
  const std::lock_guard lock(mutex_);
  FileSet& files = *core_.files();
  std::vector<FileName> garbage = files.TakeGarbage();
  if (garbage.empty()) return;
  // The commits that let go of these files must outlast them. What a fault leaves behind, the next mount deletes.
  core_.log().Sync();
  for (const FileName& name : garbage) files.disk().Remove(name.ToString());
}

void Collector::Checkpoint() {
  const std::lock_guard lock(mutex_);
  if (old_logs_.empty()) return;
  Root root = root_;
  TableStates tables;
  Notes notes;
  core_.Pause([&](const Core::Still& still) {
    root.checkpoint = still.time;
    root.first_log = still.log;
    notes = core_.AllNotes();
    for (const auto& [table, state] : core_.AllTables()) {
      tables[table->id()] = state;
      for (const auto& region : state->regions) {
        for (const auto& memstore : region->memstores) root.first_log = std::min(root.first_log, memstore->log());
      }
    }
  });
  if (root.first_log == old_logs_.begin()->first) return;

  const std::shared_ptr<StoreFile> meta_file = WriteMetaFile(tables, core_.files(), notes);
  core_.MakeDurable({&meta_file, 1});
  core_.log().Sync();
  root.meta_file = meta_file->lease().id();
  root.meta_size = meta_file->info().size;
  root.has_log = true;
  bool undecided = false;
  try {
    WriteRoot(core_.files()->disk(), root, [&] { undecided = true; });
  } catch (const Error&) {
    // Either root may be the one that lasts, so nothing that either names may be deleted.
    if (undecided) core_.log().Fail(std::current_exception());
    throw;
  }
  root_ = root;
  meta_file_ = meta_file;
  while (!old_logs_.empty() && old_logs_.begin()->first < root.first_log) {
    core_.files()->AddGarbage({old_logs_.begin()->first, FileKind::kLog});
    old_log_bytes_ -= old_logs_.begin()->second;
    old_logs_.erase(old_logs_.begin());
  }
}

}  // namespace cellfs
