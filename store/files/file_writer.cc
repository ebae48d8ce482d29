#include "store/files/file_writer.h"

#include "store/format/filter.h"

namespace cellfs {

void FileWriter::Add(const Entry& entry) {
  const bool new_row = summary_.entries == 0 || entry.row != row_;
  if (new_row) {
    row_ = entry.row;
    row_hash_ = HashOfRow(row_);
  }
  if (new_row || hashes_.empty()) hashes_.push_back(row_hash_);
  if (entry.slot == Slot::kCell) {
    if (!many_qualifiers_) NoteQualifier(entry.qualifier);
    if (entry.chunked) NotePacks(entry);
  }
  summary_.Add(entry);
  block_.Add(entry);
  // The index repeats a key for each block, so long keys get large blocks.
  constexpr size_t kKeysPerBlock = 8;
  if (block_.size() >= std::max(options_.size, kKeysPerBlock * (entry.row.size() + entry.qualifier.size()))) EndBlock();
}

std::shared_ptr<StoreFile> FileWriter::Finish(Durability durability) {
  if (summary_.entries == 0) return nullptr;
  if (block_.entries() > 0) EndBlock();
  if (partition_.entries() > 0) EndPartition();

  scratch_.Clear();
  dictionary_.Encode(scratch_);
  scratch_.Varint(many_qualifiers_ ? 0 : qualifiers_.size() + 1);
  for (const std::string& qualifier : qualifiers_) scratch_.Bytes(qualifier);
  scratch_.Raw(top_.Finish());
  pending_.Fixed(WriteBlock(scratch_.view()).offset);
  pending_.Fixed(kFormatVersion);
  pending_.Raw(kStoreFileMagic);
  WritePending();
  if (durability == Durability::kLasting) file_->Sync();
  file_.reset();

  StoreFileInfo info{.size = written_, .summary = summary_};
  for (auto& [id, use] : packs_) info.packs.push_back(std::move(use));
  return std::make_shared<StoreFile>(std::move(lease_).value(), std::move(info));
}

void FileWriter::NoteQualifier(std::string_view qualifier) {
  constexpr size_t kMostQualifiers = 64;
  constexpr size_t kLongestQualifier = 64;
  // Rows tend to have the same qualifiers, so the one after the last is the likeliest.
  for (size_t tried = 0; tried < qualifiers_.size(); ++tried) {
    if (++last_qualifier_ >= qualifiers_.size()) last_qualifier_ = 0;
    if (qualifiers_[last_qualifier_] == qualifier) return;
  }
  last_qualifier_ = qualifiers_.size();
  qualifiers_.emplace_back(qualifier);
  many_qualifiers_ = qualifiers_.size() > kMostQualifiers || qualifier.size() > kLongestQualifier;
  if (many_qualifiers_) qualifiers_.clear();
}

void FileWriter::NotePacks(const Entry& entry) {
  const uint64_t column = Checksum(entry.qualifier, row_hash_);
  if (std::exchange(counted_column_, column) != column) counted_extents_.clear();
  for (const StoredExtent& extent : StoredValue::Decode(entry.value).extents) {
    if (extent.pack == FileId{}) continue;
    PackUse& use = packs_[extent.pack];
    if (!use.pack) use.pack = files_->FindPack(extent.pack);
    if (!use.pack) Decoder::Fail();
    if (counted_extents_.emplace(extent.pack, extent.chunk.position + extent.skip).second) use.bytes += extent.size;
  }
}

void FileWriter::EndBlock() {
  const std::string_view bytes = block_.Finish();
  Index(WriteBlock(bytes, compressor_.get()), block_.LastKey(), partition_);
  if (!sampled_ && compression_ != Compression::kNone) Sample(bytes);
  block_.Clear();
  constexpr size_t kLargestIndex = 256 << 10;
  if (partition_.entries() >= options_.blocks_per_partition || partition_.size() >= kLargestIndex) EndPartition();
}

void FileWriter::EndPartition() {
  Encoder filter;
  BuildFilter(hashes_, filter);
  hashes_.clear();
  Encoder partition;
  partition.Bytes(filter.view());
  partition.Raw(partition_.Finish());
  Index(WriteBlock(partition.view()), partition_.LastKey(), top_);
  partition_.Clear();
}

void FileWriter::Sample(std::string_view block) {
  samples_.Raw(block);
  sample_sizes_.push_back(block.size());
  if (samples_.size() < options_.sample_bytes) return;
  sampled_ = true;
  compressor_ = BlockCompressor::Train(samples_.view(), sample_sizes_);
  samples_ = {};
  if (compressor_) dictionary_ = WriteBlock(compressor_->dictionary());
}

BlockHandle FileWriter::WriteBlock(std::string_view bytes, const BlockCompressor* compressor) {
  constexpr size_t kWriteSize = 256 << 10;
  if (pending_.size() >= kWriteSize) WritePending();
  const uint64_t offset = size();
  const size_t begin = pending_.size();
  PackBlock(bytes, compression_, compressor, pending_);
  SealBlock(begin, offset, pending_);
  return {offset, size() - offset};
}

void FileWriter::Index(const BlockHandle& handle, Entry last_key, BlockBuilder& index) {
  scratch_.Clear();
  handle.Encode(scratch_);
  last_key.value = scratch_.view();
  index.Add(last_key);
}

void FileWriter::WritePending() {
  if (!lease_) {
    lease_.emplace(files_, files_->NewName(FileKind::kCells), table_);
    file_ = files_->disk().Create(lease_->name());
  }
  file_->Append(pending_.view());
  written_ += pending_.size();
  pending_.Clear();
}

}  // namespace cellfs
