#include "store/files/partition_writer.h"

#include "store/format/filter.h"

namespace cellfs {

void PartitionWriter::Write(RawPartition& partition) {
  BlockBuilder index(1);
  BlockReader last_keys;
  last_keys.Reset(partition.last_keys.Finish(), 0);
  last_keys.First();
  Decoder blocks(partition.blocks.view());
  for (const size_t size : partition.sizes) {
    const std::string_view block = blocks.Raw(size);
    Index(partition.is_packed ? WritePacked(block) : WriteBlock(block, compressor_.get()), last_keys.entry(), index);
    if (!sampled_ && compression_ != Compression::kNone) Sample(block);
    last_keys.Next();
  }

  Encoder filter;
  BuildFilter(partition.row_hashes, filter);
  Encoder bytes;
  bytes.Bytes(filter.view());
  bytes.Raw(index.Finish());
  Index(WriteBlock(bytes.view()), index.LastKey(), top_);
}

void PartitionWriter::Pack(RawPartition& partition) const {
  Encoder packed;
  packed.Reserve(partition.blocks.size() + partition.sizes.size());
  Decoder blocks(partition.blocks.view());
  for (size_t& size : partition.sizes) {
    const size_t begin = packed.size();
    PackBlock(blocks.Raw(size), compression_, compressor_.get(), packed);
    size = packed.size() - begin;
  }
  partition.blocks = std::move(packed);
  partition.is_packed = true;
}

FileLease PartitionWriter::Finish(std::string_view qualifiers, bool sync) {
  scratch_.Clear();
  dictionary_.Encode(scratch_);
  scratch_.Raw(qualifiers);
  scratch_.Raw(top_.Finish());
  pending_.Fixed(WriteBlock(scratch_.view()).offset);
  pending_.Fixed(kFormatVersion);
  pending_.Raw(kStoreFileMagic);
  size_ += kFooterSize;
  WritePending();
  if (sync) file_->Sync();
  file_.reset();
  return std::move(lease_).value();
}

void PartitionWriter::Sample(std::string_view block) {
  samples_.Raw(block);
  sample_sizes_.push_back(block.size());
  if (samples_.size() < sample_bytes_) return;
  sampled_ = true;
  compressor_ = BlockCompressor::Train(samples_.view(), sample_sizes_);
  samples_ = {};
  if (compressor_) dictionary_ = WriteBlock(compressor_->dictionary());
}

BlockHandle PartitionWriter::WriteBlock(std::string_view bytes, const BlockCompressor* compressor) {
  const size_t begin = pending_.size();
  PackBlock(bytes, compression_, compressor, pending_);
  return Seal(begin);
}

BlockHandle PartitionWriter::WritePacked(std::string_view packed) {
  const size_t begin = pending_.size();
  pending_.Raw(packed);
  return Seal(begin);
}

BlockHandle PartitionWriter::Seal(size_t begin) {
  constexpr size_t kWriteSize = 256 << 10;
  SealBlock(begin, size_, pending_);
  const BlockHandle handle{size_, pending_.size() - begin};
  size_ += handle.size;
  if (pending_.size() >= kWriteSize) WritePending();
  return handle;
}

void PartitionWriter::Index(const BlockHandle& handle, Entry last_key, BlockBuilder& index) {
  scratch_.Clear();
  handle.Encode(scratch_);
  last_key.timestamp = kAtCommit;
  last_key.value = scratch_.view();
  index.Add(last_key);
}

void PartitionWriter::WritePending() {
  if (!lease_) {
    lease_.emplace(files_, files_->NewName(FileKind::kCells), table_);
    file_ = files_->disk().Create(lease_->name());
  }
  file_->Append(pending_.view());
  pending_.Clear();
}

}  // namespace cellfs
