#pragma once

#include <list>
#include <map>
#include <mutex>

#include "store/format/file_name.h"
#include "store/io/disk.h"

namespace cellfs {

// The engine reads store files in small pieces, and leaves it to the kernel to keep them. This does that for HDFS,
// where each read is a round trip.
class PageCache {
 public:
  static constexpr uint64_t kPageSize = 64 << 10;

  explicit PageCache(uint64_t budget) : budget_(budget) {}

  // Of a file that never changes.
  void Read(Disk& disk, const FileName& name, uint64_t offset, std::span<char> out);
  void Forget(FileId file);

 private:
  using Key = std::pair<FileId, uint64_t>;
  using Bytes = std::shared_ptr<const std::string>;

  struct Page {
    Bytes bytes;
    std::list<Key>::iterator in_order;
  };

  // Null unless it has the page up to the file's byte `end`.
  Bytes Find(const Key& key, uint64_t end);
  void Insert(const Key& key, Bytes bytes);
  // How much the file is known to hold. Its footer is read first, so that is its size.
  uint64_t NoteEnd(FileId file, uint64_t end);
  void Erase(std::map<Key, Page>::iterator page);

  const uint64_t budget_;
  std::mutex mutex_;
  std::map<Key, Page> pages_;
  std::list<Key> order_;  // The one used last comes last.
  std::map<FileId, uint64_t> ends_;
  uint64_t bytes_ = 0;
};

}  // namespace cellfs
