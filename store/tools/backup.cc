#include "store/tools/backup.h"

#include <algorithm>
#include <map>

#include "store/model/error.h"
#include "store/tools/inspection.h"

namespace cellfs {
namespace {

// A file gets its name only when it is whole.
constexpr const char* kPartFileName = "COPYING";

bool ChangedAfter(const TableState& table, Timestamp time) {
  const auto has_later_cells = [time](const auto& region) {
    return !region->memstores.empty() || region->record->clock_floor > time;
  };
  // Upkeep gives the root a new schema when it forgets a dropped table.
  const TableSchema& schema = table.schema();
  const Timestamp changed = schema.info.id == EntryOf(kRootNamespace) ? schema.info.changed : schema.since;
  return changed > time || std::ranges::any_of(table.regions, has_later_cells) ||
         std::ranges::any_of(table.snapshots, [time](const auto& snapshot) { return snapshot.second->taken > time; });
}

bool IsLog(const DiskEntry& file) {
  const auto name = FileName::Parse(file.name);
  return name && name->kind == FileKind::kLog;
}

// Mounting it is no change, nor is what upkeep does then.
bool WasWrittenTo(const std::shared_ptr<Disk>& backup, Timestamp copied_at) {
  if (std::ranges::none_of(backup->List(), IsLog)) return false;
  const Inspection store(backup);
  return !store.log_damage().empty() ||
         std::ranges::any_of(store.tables(), [&](const auto& table) { return ChangedAfter(*table.second, copied_at); });
}

void CopyFile(const DiskEntry& file, Disk& source, Disk& target, const std::function<void(uint64_t)>& note_bytes) {
  constexpr uint64_t kPieceSize = 1 << 20;
  target.Remove(kPartFileName);
  const auto copy = target.Create(kPartFileName);
  std::string piece;
  for (uint64_t offset = 0; offset < file.size; offset += piece.size()) {
    piece.resize(std::min(kPieceSize, file.size - offset));
    source.Read(file.name, offset, piece);
    copy->Append(piece);
    note_bytes(piece.size());
  }
  copy->Sync();
  target.Rename(kPartFileName, file.name);
}

}  // namespace

void CheckBackupTarget(const std::shared_ptr<Disk>& target, uint64_t store_id) {
  const std::optional<Root> root = ReadRoot(*target);
  if (!root) return;
  const auto refusal = [&](std::string_view reason) {
    return Error(Fault::kNotEmpty, "{} {}", target->Location(), reason).WithRemedy("name an empty or new directory");
  };
  if (root->store_id != store_id || root->copied_at == 0) throw refusal("is a store, and not a backup of this one");
  if (WasWrittenTo(target, root->copied_at)) throw refusal("was written to since it was copied");
}

BackupSummary CopyBackup(const Manifest& manifest, Disk& source, Disk& target,
                         const std::function<void(uint64_t, uint64_t)>& progress) {
  Root root = manifest.root;
  // So that the next run knows the files of this one, should it be cut short.
  if (!ReadRoot(target)) WriteRoot(target, {.store_id = root.store_id, .copied_at = 1});

  std::map<std::string, uint64_t> unneeded;
  for (const DiskEntry& file : target.List()) {
    const auto name = FileName::Parse(file.name);
    if (name) unneeded[file.name] = file.size;
    // What a mount of the backup has logged must never be replayed over the new one, whatever its clock said.
    if (IsLog(file))
      root.first_log = std::max(root.first_log, static_cast<FileId>(static_cast<uint64_t>(name->id) + 1));
  }
  root.checkpoint = std::max(root.checkpoint, static_cast<Timestamp>(root.first_log));

  BackupSummary summary;
  std::vector<DiskEntry> missing;
  uint64_t all_bytes = 0;
  for (const DiskEntry& file : manifest.files) {
    // A pack may have grown since.
    if (const auto present = unneeded.extract(file.name); present && present.mapped() >= file.size) {
      ++summary.kept_files;
    } else {
      missing.push_back(file);
      all_bytes += file.size;
    }
  }
  for (const DiskEntry& file : missing) {
    CopyFile(file, source, target, [&](uint64_t bytes) { progress(summary.copied_bytes += bytes, all_bytes); });
    ++summary.copied_files;
  }
  target.SyncNames();
  WriteRoot(target, root);
  for (const auto& [name, size] : unneeded) target.Remove(name);
  target.Remove(kPartFileName);
  target.SyncNames();
  summary.removed_files = unneeded.size();
  return summary;
}

}  // namespace cellfs
