#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "store/files/store_file.h"

namespace cellfs {

struct BlockOptions {
  size_t size = 2 << 10;
  size_t blocks_per_partition = 128;
  // A file gets a dictionary once its data blocks have come to this, and it is made from them.
  size_t sample_bytes = 128 << 10;
};

// Writes one store file. A file that is not finished is collected.
class FileWriter {
 public:
  enum class Durability : uint8_t { kLasting, kTemporary };

  FileWriter(std::shared_ptr<FileSet> files, TableId table, BlockOptions options, Compression compression)
      : files_(std::move(files)), table_(table), options_(options), compression_(compression) {}

  // In key order. The packs of a chunked entry must be in use.
  void Add(const Entry& entry);
  // Null if nothing was added. A lasting file's bytes have reached the disk, though its name may not have.
  std::shared_ptr<StoreFile> Finish(Durability durability = Durability::kLasting);

  [[nodiscard]] uint64_t size() const { return written_ + pending_.size(); }

 private:
  void NoteQualifier(std::string_view qualifier);
  void NotePacks(const Entry& entry);
  void EndBlock();
  void EndPartition();
  void Sample(std::string_view block);
  BlockHandle WriteBlock(std::string_view bytes, const BlockCompressor* compressor = nullptr);
  void Index(const BlockHandle& handle, Entry last_key, BlockBuilder& index);
  void WritePending();

  std::shared_ptr<FileSet> files_;
  TableId table_;
  BlockOptions options_;
  Compression compression_;
  std::optional<FileLease> lease_;
  std::unique_ptr<AppendableFile> file_;
  uint64_t written_ = 0;
  Encoder pending_;

  BlockBuilder block_{32};
  BlockBuilder partition_{1};
  BlockBuilder top_{1};
  Encoder scratch_;
  std::vector<uint64_t> hashes_;
  std::string row_;
  uint64_t row_hash_ = 0;

  Encoder samples_;
  std::vector<size_t> sample_sizes_;
  bool sampled_ = false;
  std::unique_ptr<BlockCompressor> compressor_;
  BlockHandle dictionary_;

  Summary summary_;
  bool many_qualifiers_ = false;
  std::vector<std::string> qualifiers_;
  size_t last_qualifier_ = 0;
  std::map<FileId, PackUse> packs_;
  std::set<std::pair<FileId, uint64_t>> counted_extents_;  // In this column, whose versions often share them.
  uint64_t counted_column_ = 0;
};

}  // namespace cellfs
