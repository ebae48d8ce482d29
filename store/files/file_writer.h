#pragma once

#include <future>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "store/files/crew.h"
#include "store/files/partition_writer.h"

namespace cellfs {

struct BlockOptions {
  size_t size = 2 << 10;
  size_t blocks_per_partition = 128;
  // A file gets a dictionary once its data blocks have come to this, and it is made from them.
  size_t sample_bytes = 128 << 10;
  // Helps to compress, in work that a user waits for. It must outlive the writer.
  Crew* crew = nullptr;
};

// Writes one store file. A file that is not finished is collected.
class FileWriter {
 public:
  enum class Durability : uint8_t { kLasting, kTemporary };

  FileWriter(std::shared_ptr<FileSet> files, TableId table, BlockOptions options, Compression compression)
      : files_(std::move(files)),
        options_(options),
        back_(std::make_unique<PartitionWriter>(files_, table, compression, options.sample_bytes)) {}

  // In key order. The packs of a chunked entry must be in use.
  void Add(const Entry& entry);
  // Null if nothing was added. A lasting file's bytes have reached the disk, though its name may not have.
  std::shared_ptr<StoreFile> Finish(Durability durability = Durability::kLasting);

  // It lags by a partition, or with a crew by several.
  [[nodiscard]] uint64_t size() const { return back_->size(); }

 private:
  // A partition that is with the crew.
  struct Packing {
    ~Packing() {
      if (done.valid()) done.wait();
    }

    RawPartition partition;
    std::future<void> done;
  };

  void NoteQualifier(std::string_view qualifier);
  void NotePacks(const Entry& entry);
  void EndBlock(bool ends_row);
  void EndPartition();
  // Those that are ready, and waits until no more than so many are left.
  void WritePacked(size_t most_left);

  std::shared_ptr<FileSet> files_;
  BlockOptions options_;
  std::unique_ptr<PartitionWriter> back_;
  std::list<Packing> packing_;

  BlockBuilder block_{32};
  size_t full_size_ = 1;
  RawPartition partition_;
  std::string row_;
  uint64_t row_hash_ = 0;

  Summary summary_;
  bool many_qualifiers_ = false;
  std::vector<std::string> qualifiers_;
  size_t last_qualifier_ = 0;
  std::map<FileId, PackUse> packs_;
  std::set<std::pair<FileId, uint64_t>> counted_extents_;  // In this column, whose versions often share them.
  uint64_t counted_column_ = 0;
};

}  // namespace cellfs
