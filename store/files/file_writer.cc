#include "store/files/file_writer.h"

#include "store/format/filter.h"

namespace cellfs {

void FileWriter::Add(const Entry& entry) {
  const bool new_row = summary_.entries == 0 || !SameBytes(entry.row, row_);
  // A block that is full goes on to the end of its row, within reason, so that reading a row takes one block.
  if (block_.size() >= full_size_ + (new_row ? 0 : full_size_ / 2)) EndBlock(new_row);
  if (new_row) {
    row_ = entry.row;
    row_hash_ = HashOfRow(row_);
  }
  if (new_row || partition_.row_hashes.empty()) partition_.row_hashes.push_back(row_hash_);
  if (entry.slot == Slot::kCell) {
    if (!many_qualifiers_) NoteQualifier(entry.qualifier);
    if (entry.chunked) NotePacks(entry);
  }
  summary_.Add(entry);
  block_.Add(entry);
  // The index repeats a key for each block, so long keys get large blocks.
  constexpr size_t kKeysPerBlock = 8;
  full_size_ = std::max(options_.size, kKeysPerBlock * (entry.row.size() + entry.qualifier.size()));
}

std::shared_ptr<StoreFile> FileWriter::Finish(Durability durability) {
  if (summary_.entries == 0) return nullptr;
  if (block_.entries() > 0) EndBlock(true);
  if (!partition_.sizes.empty()) EndPartition();
  WritePacked(0);

  Encoder qualifiers;
  qualifiers.Varint(many_qualifiers_ ? 0 : qualifiers_.size() + 1);
  for (const std::string& qualifier : qualifiers_) qualifiers.Bytes(qualifier);
  FileLease lease = back_->Finish(qualifiers.view(), durability == Durability::kLasting);
  StoreFileInfo info{.size = size(), .summary = summary_};
  for (auto& [id, use] : packs_) info.packs.push_back(std::move(use));
  return std::make_shared<StoreFile>(std::move(lease), std::move(info));
}

void FileWriter::NoteQualifier(std::string_view qualifier) {
  constexpr size_t kMostQualifiers = 64;
  constexpr size_t kLongestQualifier = 64;
  // Rows tend to have the same qualifiers, so the one after the last is the likeliest.
  for (size_t tried = 0; tried < qualifiers_.size(); ++tried) {
    if (++last_qualifier_ >= qualifiers_.size()) last_qualifier_ = 0;
    if (SameBytes(qualifiers_[last_qualifier_], qualifier)) return;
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
    if (counted_extents_.emplace(extent.pack, extent.chunk.position + extent.skip).second)
      use.bytes += FramedSize(extent.size);
  }
}

void FileWriter::EndBlock(bool ends_row) {
  constexpr size_t kLargestPartition = 512 << 10;
  const std::string_view bytes = block_.Finish();
  partition_.blocks.Raw(bytes);
  partition_.sizes.push_back(bytes.size());
  Entry last_key = block_.LastKey();
  last_key.marked = ends_row;
  partition_.last_keys.Add(last_key);
  block_.Clear();
  if (partition_.sizes.size() >= options_.blocks_per_partition || partition_.blocks.size() >= kLargestPartition) {
    EndPartition();
  }
}

void FileWriter::EndPartition() {
  const size_t size = partition_.blocks.size();
  if (options_.crew && back_->can_pack()) {
    Packing& packing = packing_.emplace_back();
    packing.partition = std::move(partition_);
    packing.done = options_.crew->Run(
        std::packaged_task<void()>([back = back_.get(), &packing] { back->Pack(packing.partition); }));
    constexpr size_t kMostPacking = 12;
    WritePacked(kMostPacking);
  } else {
    back_->Write(partition_);
  }
  partition_ = {};
  partition_.blocks.Reserve(size + (size / 8));
}

void FileWriter::WritePacked(size_t most_left) {
  for (; !packing_.empty(); packing_.pop_front()) {
    Packing& first = packing_.front();
    if (packing_.size() <= most_left && first.done.wait_for(Duration::zero()) != std::future_status::ready) return;
    first.done.get();
    back_->Write(first.partition);
  }
}

}  // namespace cellfs
