#include "store/core/recovery.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "store/model/error.h"

namespace cellfs {
namespace {

std::string LogName(FileId id) { return FileName{id, FileKind::kLog}.ToString(); }

class Recovery {
 public:
  Recovery(std::shared_ptr<FileSet> files, const Root& root, const EngineOptions& options)
      : files_(std::move(files)), disk_(files_->disk()), options_(options), checkpoint_(ReadCheckpoint(files_, root)) {}

  Recovered Run() && {
    const Root& root = checkpoint_.root;
    files_->clock().Observe(root.checkpoint);
    std::vector<FileName> names;
    for (const DiskEntry& entry : disk_.List()) {
      if (const auto name = FileName::Parse(entry.name)) {
        names.push_back(*name);
        sizes_[name->id] = entry.size;
        files_->clock().Observe(static_cast<Timestamp>(name->id));
        if (name->kind == FileKind::kLog && name->id >= root.first_log) logs_[name->id].bytes = disk_.ReadAll(entry);
      }
    }
    meta_ = checkpoint_.rows;

    FindEnds();
    // First meta, since it says which regions there are and how much of the logs their files hold.
    for (const auto& [id, log] : logs_) EachCommit(log.bytes, [&](const CommitRecord& record) { ReplayMeta(record); });
    result_.notes = TakeNotes(meta_);
    result_.tables = DecodeMeta(meta_, files_, sizes_);
    ReplayData();

    if (!options_.read_only) MendCheckpoint(files_, checkpoint_);
    result_.root = root;
    result_.meta_file = checkpoint_.meta_file;
    result_.damage = checkpoint_.damage;
    for (const FileName& name : names) {
      if (!files_->IsLeased(name.id) && !result_.logs.contains(name.id)) result_.orphans.push_back(name);
    }
    return std::move(result_);
  }

 private:
  struct LoadedLog {
    std::string bytes;
    LogContents contents;
  };

  void ReportDamage(const std::string& message) const {
    if (!options_.on_log_damage) {
      throw Error(Fault::kIo, "{}", message)
          .WithRemedy("run 'cellfs check STORE --salvage DEST' to copy what is readable");
    }
    options_.on_log_damage(message);
  }

  void ReportMissing(FileId log) const { ReportDamage(fmt::format("the log {} is missing or empty", LogName(log))); }

  // Cuts each log to the records that count, and makes sure that none between them is missing.
  void FindEnds() {
    for (auto& [id, log] : logs_) log.contents = LogContents::Survey(log.bytes, LogName(id));
    // A log that never got its header never got a record either.
    std::erase_if(logs_, [](const auto& entry) { return entry.second.contents.length == 0; });
    if (checkpoint_.root.has_log && !logs_.contains(checkpoint_.root.first_log)) {
      ReportMissing(checkpoint_.root.first_log);
    } else if (const auto header = logs_.empty() ? std::nullopt : logs_.begin()->second.contents.header) {
      if (header->previous != FileId{} && header->previous >= checkpoint_.root.first_log)
        ReportMissing(header->previous);
    }
    for (auto at = logs_.begin(); at != logs_.end(); ++at) {
      auto& [id, log] = *at;
      const auto next = std::next(at);
      if (next == logs_.end()) {
        CutAtLostChunks(id, log);
      } else if (const auto& header = next->second.contents.header) {
        CutToLength(id, log, *header);
      }
      for (const LogContents::Gap& gap : log.contents.damage) {
        ReportDamage(
            fmt::format("the log {} is damaged: {} bytes at byte {} are no record", LogName(id), gap.size, gap.offset));
      }
      result_.logs[id] = log.bytes.size();
      result_.next_log = {id, log.bytes.size()};
    }
  }

  // The next log's header vouches that this one reached the disk up to a length.
  void CutToLength(FileId id, LoadedLog& log, const LogHeader& next) {
    if (next.previous != id) {
      ReportMissing(next.previous);
      return;
    }
    if (log.bytes.size() > next.previous_length) {
      log.bytes.resize(next.previous_length);
      log.contents = LogContents::Survey(log.bytes, LogName(id));
    }
    const uint64_t length = log.contents.length;
    if (length < next.previous_length) log.contents.damage.push_back({length, next.previous_length - length});
  }

  // A power cut can keep a record and lose the chunks that it names. History then ends before that record.
  void CutAtLostChunks(FileId id, LoadedLog& log) {
    uint64_t end = log.contents.length;
    log.bytes.resize(end);
    std::set<FileId> packs;
    std::set<std::tuple<FileId, uint64_t, uint64_t, uint64_t>> verified;
    EachCommit(log.bytes, [&](const CommitRecord& record) {
      if (record.offset < log.contents.synced || record.offset >= end) return;
      for (const StoredExtent& extent : record.unsynced_chunks) {
        if (!verified.emplace(extent.pack, extent.chunk.position, extent.skip, extent.size).second) continue;
        if (!IsWhole(extent)) {
          end = record.offset;
          return;
        }
        packs.insert(extent.pack);
      }
    });
    log.bytes.resize(end);
    for (const FileId pack : packs) result_.unsynced.push_back(FileName{pack, FileKind::kPack}.ToString());
    result_.unsynced.push_back(LogName(id));
  }

  // A read that fails proves nothing, and is thrown.
  bool IsWhole(const StoredExtent& extent) {
    const auto size = sizes_.find(extent.pack);
    if (size == sizes_.end() || size->second < extent.chunk.position + FramedSize(extent.chunk.size)) return false;
    return ChecksumsHold(disk_, extent);
  }

  void ReplayMeta(const CommitRecord& record) {
    files_->clock().Observe(record.commit);
    if (record.commit <= checkpoint_.root.checkpoint) return;
    for (const LoggedEntry& logged : record.entries) {
      if (logged.tag.region != kMetaRegion) continue;
      Entry entry;
      Decoder in(logged.body);
      DecodeBody(in, 0, record.commit, entry);
      if (entry.type == EntryType::kPut) {
        meta_[std::string(logged.row)] = entry.value;
      } else {
        meta_.erase(std::string(logged.row));
      }
    }
  }

  void ReplayData() {
    for (auto& [table, state] : result_.tables) {
      for (std::shared_ptr<const Region>& slot : state.regions) {
        auto region = std::make_shared<Region>(*slot);
        regions_[region->record->id] = {table, region.get()};
        slot = std::move(region);
      }
    }
    for (auto& [id, log] : logs_) {
      const FileId log_id = id;
      EachCommit(log.bytes, [&](const CommitRecord& record) {
        for (const LoggedEntry& logged : record.entries) Replay(logged, record.commit, log_id);
      });
      std::string().swap(log.bytes);
    }
  }

  void Replay(const LoggedEntry& logged, Timestamp commit, FileId log) {
    // A region is flushed before it is split, merged or removed.
    const auto found = regions_.find(logged.tag.region);
    if (found == regions_.end()) return;
    const TableId table = found->second.first;
    Region& region = *found->second.second;
    if (commit <= region.record->flushed) return;
    if (region.memstores.empty()) region.memstores.push_back(std::make_shared<MemStore>(log, commit));
    MemStore& memstore = *region.memstores.front();
    const Entry entry = memstore.Add(logged.family, logged.row, logged.body, commit);
    if (entry.timestamp == body::UsualTimestamp(EntryType::kPut, entry.sequence))
      files_->clock().Observe(entry.timestamp);
    if (logged.tag.rows_changed) memstore.NoteRowsChanged(commit);
    if (!entry.chunked) return;
    EachExtent(logged.body, [&](const StoredExtent& extent) {
      memstore.Hold(Pack::Open(files_, extent.pack, table, sizes_[extent.pack]));
    });
  }

  std::shared_ptr<FileSet> files_;
  Disk& disk_;
  const EngineOptions& options_;
  Checkpoint checkpoint_;
  Recovered result_;
  FileSizes sizes_;
  std::map<FileId, LoadedLog> logs_;
  MetaRows meta_;
  std::unordered_map<RegionId, std::pair<TableId, Region*>> regions_;
};

}  // namespace

Recovered Recover(const std::shared_ptr<FileSet>& files, const Root& root, const EngineOptions& options) {
  return Recovery(files, root, options).Run();
}

}  // namespace cellfs
