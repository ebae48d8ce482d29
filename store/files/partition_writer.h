#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "store/files/store_file.h"

namespace cellfs {

// The data blocks of one partition, before they are compressed.
struct RawPartition {
  Encoder blocks;
  std::vector<size_t> sizes;
  BlockBuilder last_keys{1};
  std::vector<uint64_t> row_hashes;
  bool is_packed = false;  // The blocks are compressed after all, and `sizes` are what they then have.
};

// The half of writing a store file that compresses, indexes and goes to the disk.
class PartitionWriter {
 public:
  PartitionWriter(std::shared_ptr<FileSet> files, TableId table, Compression compression, size_t sample_bytes)
      : files_(std::move(files)), table_(table), compression_(compression), sample_bytes_(sample_bytes) {}

  void Write(RawPartition& partition);
  // Does the long part of Write ahead, on any thread. Only once the dictionary is settled.
  void Pack(RawPartition& partition) const;
  [[nodiscard]] bool can_pack() const { return sampled_; }
  // Ends the file, and gives up its lease.
  FileLease Finish(std::string_view qualifiers, bool sync);

  [[nodiscard]] uint64_t size() const { return size_; }

 private:
  void Sample(std::string_view block);
  BlockHandle WriteBlock(std::string_view bytes, const BlockCompressor* compressor = nullptr);
  BlockHandle WritePacked(std::string_view packed);
  // For the block that is pending from there on.
  BlockHandle Seal(size_t begin);
  void Index(const BlockHandle& handle, Entry last_key, BlockBuilder& index);
  void WritePending();

  std::shared_ptr<FileSet> files_;
  TableId table_;
  Compression compression_;
  size_t sample_bytes_;
  std::optional<FileLease> lease_;
  std::unique_ptr<AppendableFile> file_;
  uint64_t size_ = 0;
  Encoder pending_;
  Encoder scratch_;
  BlockBuilder top_{1};

  Encoder samples_;
  std::vector<size_t> sample_sizes_;
  bool sampled_ = false;
  std::unique_ptr<BlockCompressor> compressor_;
  BlockHandle dictionary_;
};

}  // namespace cellfs
