#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "store/files/file_set.h"
#include "store/format/extents.h"
#include "store/model/draft.h"

namespace cellfs {

// A file of chunks, all of one table, so that purging a table touches no other.
class Pack final : public ChunkSource {
 public:
  // The pack with this id, which is taken to hold `size` synced bytes if it is not in use yet.
  static std::shared_ptr<Pack> Open(const std::shared_ptr<FileSet>& files, FileId id, TableId table, uint64_t size);

  Pack(FileLease lease, TableId table, uint64_t size)
      : lease_(std::move(lease)), table_(table), size_(size), synced_(size) {}

  void Read(const Chunk& chunk, uint64_t offset, std::span<char> out) const override;
  void Sync();

  [[nodiscard]] const FileLease& lease() const { return lease_; }
  [[nodiscard]] TableId table() const { return table_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool IsSynced(const Chunk& chunk) const { return chunk.position + FramedSize(chunk.size) <= synced_; }

 private:
  friend class PackWriter;

  FileLease lease_;
  TableId table_;
  std::atomic<uint64_t> size_;
  std::atomic<uint64_t> synced_;
  std::mutex sync_mutex_;
  bool sync_failed_ = false;
};

// From the pack of this name, which need not be in use.
void ReadFromPack(Disk& disk, const std::string& pack, const Chunk& chunk, uint64_t offset, std::span<char> out);
// Reads the whole extent to find out. Throws if it cannot be read.
bool ChecksumsHold(Disk& disk, const StoredExtent& extent);

// The value of a chunked entry, whose packs must be in use. The tail points into `encoded`.
ValueView LoadValue(const FileSet& files, std::string_view encoded, std::vector<Extent>& extents);
// The reverse. Every source must be a pack.
StoredValue StoreValue(ValueView value);

// Appends chunks to one open pack for each of the tables that were written last.
class PackWriter {
 public:
  // Called with each pack that has grown to its full size.
  using Filled = std::function<void(std::shared_ptr<Pack>)>;

  PackWriter(std::shared_ptr<FileSet> files, uint64_t pack_size, Filled filled)
      : files_(std::move(files)), pack_size_(pack_size), filled_(std::move(filled)) {}

  Extent Write(TableId table, std::string_view bytes);
  ChunkWriter For(TableId table);
  // Whether the extent is a hole, or lies in one of this table's packs.
  [[nodiscard]] bool Owns(TableId table, const Extent& extent) const;
  // Later chunks go to new packs, and the present ones go as soon as no value needs them.
  void CloseAll();

 private:
  struct OpenPack {
    std::shared_ptr<Pack> pack;
    std::unique_ptr<AppendableFile> file;
  };

  OpenPack Start(TableId table);

  std::shared_ptr<FileSet> files_;
  uint64_t pack_size_;
  Filled filled_;
  std::mutex mutex_;
  std::list<OpenPack> open_;  // The one used last comes first.
};

}  // namespace cellfs
