#include "store/format/block.h"

#include <optional>

namespace cellfs {

void BlockBuilder::Add(const Entry& entry) {
  const bool restart = entries_ == restarts_.size() * restart_interval_;
  if (restart) restarts_.push_back(static_cast<uint32_t>(out_.size()));
  if (!restart && SameBytes(entry.row, last_row())) {
    out_.Byte(0);
  } else {
    out_.Varint(entry.row.size() + 1);
    row_offset_ = out_.size();
    row_size_ = entry.row.size();
    out_.Raw(entry.row);
  }
  const Timestamp commit = entry.sequence.commit;
  out_.Signed(restart ? (commit << 1) | 1 : WrappingSubtract(commit, commit_) << 1);
  commit_ = commit;
  body_offset_ = out_.size();
  EncodeBody(entry, out_);
  ++entries_;
}

std::string_view BlockBuilder::Finish() {
  for (const uint32_t restart : restarts_) out_.Fixed(restart);
  out_.Fixed(static_cast<uint32_t>(restarts_.size()));
  return out_.view();
}

void BlockBuilder::Clear() {
  out_.Clear();
  restarts_.clear();
  entries_ = 0;
}

Entry BlockBuilder::LastKey() const {
  Entry last;
  Decoder in(out_.view().substr(body_offset_));
  DecodeBody(in, commit_, 0, last);
  Entry key = Entry::Of(last.type, last_row(), last.qualifier);
  key.sequence = last.sequence;
  return key;
}

void BlockReader::Reset(std::string_view block, Timestamp base) {
  if (block.size() < sizeof(uint32_t)) Decoder::Fail();
  block.remove_suffix(sizeof(uint32_t));
  const uint64_t restart_bytes = uint64_t{LoadFixed<uint32_t>(block.data() + block.size())} * sizeof(uint32_t);
  if (restart_bytes == 0 || restart_bytes > block.size()) Decoder::Fail();
  entries_ = block.substr(0, block.size() - restart_bytes);
  restarts_ = block.substr(entries_.size());
  base_ = base;
  in_ = Decoder();
  entry_.row = {};
}

std::string_view BlockReader::RowAt(size_t restart) const {
  Decoder in = From(restart);
  return in.Raw(in.Varint() - 1);
}

bool BlockReader::Seek(const Key& key) {
  return StartAt(RestartBefore(key)) && (Compare(entry_, key) >= 0 || SkipTo(key));
}

bool BlockReader::SkipTo(const Key& key) {
  while (Next()) {
    if (Compare(entry_, key) >= 0) return true;
  }
  return false;
}

bool BlockReader::SeekBefore(const Key* key) {
  std::optional<Entry> last;
  const size_t restart = key ? RestartBefore(*key) : restarts() - 1;
  for (bool found = StartAt(restart); found && (!key || Compare(entry_, *key) < 0); found = Next()) last = entry_;
  if (last) entry_ = *last;
  return last.has_value();
}

bool BlockReader::StartAt(size_t restart) {
  in_ = From(restart);
  return Next();
}

Decoder BlockReader::From(size_t restart) const {
  const auto offset = LoadFixed<uint32_t>(restarts_.data() + (restart * sizeof(uint32_t)));
  if (offset >= entries_.size()) Decoder::Fail();
  return Decoder(entries_.substr(offset));
}

size_t BlockReader::RestartBefore(const Key& key) {
  size_t low = 0;
  for (size_t high = restarts() - 1; low < high;) {
    const size_t middle = (low + high + 1) / 2;
    StartAt(middle);
    if (Compare(entry_, key) < 0) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace cellfs
