#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "store/files/block_cache.h"
#include "store/format/file_name.h"
#include "store/io/clock.h"
#include "store/io/disk.h"

namespace cellfs {

class Pack;

// The store files and packs of one store. Nothing deletes them directly: whatever needs a file holds its lease,
// and a file whose lease has ended waits here for the collector.
class FileSet {
 public:
  FileSet(std::shared_ptr<Disk> disk, WallClock wall, uint64_t cache_budget)
      : disk_(std::move(disk)), clock_(std::move(wall)), cache_(cache_budget) {}

  [[nodiscard]] Disk& disk() const { return *disk_; }
  [[nodiscard]] HybridClock& clock() { return clock_; }
  [[nodiscard]] BlockCache& cache() { return cache_; }

  FileName NewName(FileKind kind) { return {static_cast<FileId>(clock_.Tick()), kind}; }

  [[nodiscard]] bool IsLeased(FileId id) const;
  [[nodiscard]] std::vector<FileId> LeasedFor(TableId table) const;
  std::vector<FileName> TakeGarbage();
  void AddGarbage(const FileName& name);
  // `notify` is called, from any thread, when garbage appears or a reader calls AskForUpkeep.
  void OnUpkeepDue(std::function<void()> notify);
  void AskForUpkeep() const;

  [[nodiscard]] std::shared_ptr<Pack> FindPack(FileId id) const;
  void RegisterPack(FileId id, const std::shared_ptr<Pack>& pack);

 private:
  friend class FileLease;

  struct Leased {
    TableId table{};
    std::weak_ptr<Pack> pack;
  };

  std::shared_ptr<Disk> disk_;
  HybridClock clock_;
  BlockCache cache_;

  mutable std::mutex mutex_;
  std::unordered_map<FileId, Leased> leased_;
  std::vector<FileName> garbage_;
  std::function<void()> notify_;
};

// The one lease of a file. Whatever owns it is shared instead.
class FileLease {
 public:
  // Every file holds the data of one table.
  FileLease(std::shared_ptr<FileSet> files, const FileName& name, TableId table);
  FileLease(FileLease&&) noexcept = default;
  FileLease& operator=(FileLease&&) = delete;
  ~FileLease();

  [[nodiscard]] FileSet& files() const { return *files_; }
  [[nodiscard]] FileId id() const { return name_.id; }
  [[nodiscard]] const std::string& name() const { return text_; }

 private:
  std::shared_ptr<FileSet> files_;
  FileName name_;
  std::string text_;
};

}  // namespace cellfs
