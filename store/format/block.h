#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "store/format/entry.h"

namespace cellfs {

// A sorted run of entries:
//
//   entry... | u32 offset of each restart... | u32 number of restarts
//   entry:  0, or row size + 1 and the row | (commit - previous commit) * 2, or commit * 2 + 1 | body
//
// An entry at a restart depends on none before it, so a search can begin there.
class BlockBuilder {
 public:
  explicit BlockBuilder(size_t restart_interval) : restart_interval_(restart_interval) {}

  void Add(const Entry& entry);
  // Valid until Clear.
  std::string_view Finish();
  void Clear();

  [[nodiscard]] size_t size() const { return out_.size(); }
  [[nodiscard]] size_t entries() const { return entries_; }
  // The last entry added, without its attributes and value. Valid until the block changes.
  [[nodiscard]] Entry LastKey() const;

 private:
  [[nodiscard]] std::string_view last_row() const { return out_.view().substr(row_offset_, row_size_); }

  size_t restart_interval_;
  Encoder out_;
  std::vector<uint32_t> restarts_;
  size_t entries_ = 0;
  size_t row_offset_ = 0;
  size_t row_size_ = 0;
  size_t body_offset_ = 0;
  Timestamp commit_ = 0;
};

// Each function that moves returns whether it found an entry.
class BlockReader {
 public:
  // `base` is added to every commit number. The bytes must outlive their use here.
  void Reset(std::string_view block, Timestamp base);
  void SetBase(Timestamp base) { base_ = base; }

  [[nodiscard]] size_t restarts() const { return restarts_.size() / sizeof(uint32_t); }
  [[nodiscard]] std::string_view RowAt(size_t restart) const;

  // By a guess at where it lies, as if all were of one size.
  void Prefetch(size_t restart) const {
    constexpr size_t kMargin = 64;
    const size_t guess = entries_.size() * restart / restarts();
    cellfs::Prefetch(&restarts_[restart * sizeof(uint32_t)], 1);
    cellfs::Prefetch(entries_.data() + guess - std::min(guess, kMargin), 3 * kMargin);
  }

  bool StartAt(size_t restart);
  bool First() { return StartAt(0); }
  bool Seek(const Key& key);
  // The same, onward from the present entry.
  bool SkipTo(const Key& key);
  // To the last entry before `key`, or the last of all. Only Seek or First may follow.
  bool SeekBefore(const Key* key);

  [[gnu::always_inline]] bool Next() {
    if (in_.done()) return false;
    if (const uint64_t row_size = in_.Varint(); row_size != 0) entry_.row = in_.Raw(row_size - 1);
    const int64_t commit = in_.Signed();
    // The lowest bit tells a restart, whose commit number stands alone.
    stored_commit_ = WrappingAdd((commit & 1) != 0 ? 0 : stored_commit_, commit >> 1);
    DecodeBody(in_, stored_commit_, base_, entry_);
    return true;
  }

  [[nodiscard]] const Entry& entry() const { return entry_; }

 private:
  [[nodiscard]] Decoder From(size_t restart) const;
  // The last restart whose entry is before `key`, or else the first.
  size_t RestartBefore(const Key& key);

  std::string_view entries_;
  std::string_view restarts_;
  Timestamp base_ = 0;
  Decoder in_;
  Timestamp stored_commit_ = 0;
  Entry entry_;
};

}  // namespace cellfs
