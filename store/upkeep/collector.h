#pragma once

#include <atomic>
#include <mutex>

#include "store/core/core.h"
#include "store/core/recovery.h"

namespace cellfs {

// Deletes the files and logs that an open store no longer needs.
class Collector {
 public:
  Collector(Core& core, Root root, std::shared_ptr<StoreFile> meta_file, FileSizes old_logs);

  // Goes on in a new log, so that the present one can be deleted once its entries are flushed.
  void RollLog();
  // Deletes every file whose lease has ended, and every log that no MemStore needs.
  void Collect();
  // The first half of that, which needs no room on disk.
  void DeleteGarbage();

  [[nodiscard]] uint64_t old_log_bytes() const { return old_log_bytes_; }
  [[nodiscard]] uint64_t store_id() const { return store_id_; }

 private:
  // Writes out meta and a new root, if that frees a log.
  void Checkpoint();

  Core& core_;
  const uint64_t store_id_;
  std::atomic<uint64_t> old_log_bytes_ = 0;

  std::mutex mutex_;
  Root root_;
  std::shared_ptr<StoreFile> meta_file_;
  FileSizes old_logs_;
};

}  // namespace cellfs
