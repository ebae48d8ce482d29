#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "store/files/block_cache.h"
#include "store/format/file_name.h"
#include "store/io/clock.h"
#include "store/io/disk.h"

namespace cellfs {

class Pack;

// The high bits of a file's id. Such ids are all below those that the clock gives. 0 is for ids from the clock.
enum class FileSeries : uint32_t {};
inline constexpr int kBitsWithinSeries = 28;
inline constexpr FileSeries kEndOfSeries{1 << 22};

constexpr FileSeries SeriesOf(FileId id) {
  const uint64_t series = static_cast<uint64_t>(id) >> kBitsWithinSeries;
  return static_cast<FileSeries>(series < static_cast<uint64_t>(kEndOfSeries) ? series : 0);
}

// The store files and packs of one store. Nothing deletes them directly: whatever needs a file holds its lease,
// and a file whose lease has ended waits here for the collector.
class FileSet {
 public:
  FileSet(std::shared_ptr<Disk> disk, WallClock wall, uint64_t cache_budget, FileSeries series = {})
      : disk_(std::move(disk)), clock_(std::move(wall)), cache_(cache_budget), series_(series) {}

  [[nodiscard]] Disk& disk() const { return *disk_; }
  [[nodiscard]] HybridClock& clock() { return clock_; }
  [[nodiscard]] BlockCache& cache() { return cache_; }

  FileName NewName(FileKind kind);

  [[nodiscard]] bool IsLeased(FileId id) const;
  // Those of one table, or of all.
  [[nodiscard]] std::vector<FileId> LeasedFor(std::optional<TableId> table) const;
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
    size_t leases = 0;
  };

  void EndLease(const FileName& name);

  std::shared_ptr<Disk> disk_;
  HybridClock clock_;
  BlockCache cache_;
  FileSeries series_;
  std::atomic<uint64_t> named_ = 0;

  mutable std::mutex mutex_;
  std::unordered_map<FileId, Leased> leased_;
  std::vector<FileName> garbage_;
  std::function<void()> notify_;
};

// A lease of a file. Whatever owns it is shared, so a file has a second only if two regions have each brought one.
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
