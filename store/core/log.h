#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <set>
#include <span>

#include "store/core/shared_turn.h"
#include "store/files/pack.h"
#include "store/format/log_format.h"

namespace cellfs {

// The write-ahead log. After a failed sync, or a write that leaves its end unknown, every call fails for good:
// the kernel may have dropped the bytes, and a second try could report success without them.
class Log {
 public:
  // Begins a log that follows the one that `header` names.
  Log(std::shared_ptr<FileSet> files, const LogHeader& header);

  // Seals and writes the record.
  void Append(std::span<char> record);
  // The pack reaches the disk before any later record does.
  void DependOn(std::shared_ptr<Pack> pack);
  // Sees that all records so far outlive this process, on any kind of disk. Callers share the work.
  void Flush();
  // Callers that arrive during a sync share the next one. Any later record follows a note of the sync.
  void Sync();
  // Goes on in a new file. Nothing may be appended meanwhile.
  void Roll();
  void Fail(std::exception_ptr cause);
  void ThrowIfFailed() const;

  [[nodiscard]] FileId id() const { return id_; }
  [[nodiscard]] uint64_t size() const { return size_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] uint64_t syncs() const { return syncs_; }

 private:
  // With `append_mutex_`.
  void Start(const LogHeader& header);
  void Write(AppendableFile& file, std::span<char> record, uint64_t offset);
  void MarkSync();
  // With `sync_turn_`. Returns the length and the appends that are now on disk.
  std::pair<uint64_t, uint64_t> SyncAll();

  std::shared_ptr<FileSet> files_;
  std::atomic<FileId> id_;
  std::atomic<uint64_t> size_ = 0;
  std::atomic<bool> failed_ = false;
  std::atomic<uint64_t> syncs_ = 0;

  SharedTurn sync_turn_;
  std::atomic<uint64_t> synced_appends_ = 0;
  bool name_synced_ = false;

  SharedTurn flush_turn_;  // After `sync_turn_`.
  std::atomic<uint64_t> flushed_appends_ = 0;

  mutable std::mutex append_mutex_;       // After `flush_turn_`.
  std::unique_ptr<AppendableFile> file_;  // Replaced under all three.
  std::atomic<uint64_t> appends_ = 0;
  std::set<std::shared_ptr<Pack>> packs_;
  uint64_t unmarked_sync_ = 0;  // A length on disk that no record tells of yet, for want of room.
  std::exception_ptr failure_;
};

}  // namespace cellfs
