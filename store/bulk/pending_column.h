#pragma once

#include <vector>

#include "store/bulk/sort_buffer.h"

namespace cellfs {

// The spooled entries of one column, which arrive latest first and leave with steps that count up from zero.
class PendingColumn {
 public:
  [[nodiscard]] bool Holds(const Entry& entry) const {
    return !offsets_.empty() && entry.slot == first_.slot && SameBytes(entry.qualifier, first_.qualifier);
  }

  // No more than `versions` plain writes in a row can matter.
  void Add(const Entry& entry, uint32_t versions) {
    if (entry.type == EntryType::kPut && spooled::IsDated(entry)) {
      while (!dated_.empty() && dated_.back().timestamp <= entry.timestamp) dated_.pop_back();
      dated_.push_back({offsets_.size(), entry.timestamp});
    }
    if (plain_run_ >= versions) return;
    plain_run_ = !spooled::IsDated(entry) && entry.ttl == Duration::zero() ? plain_run_ + 1 : 0;
    offsets_.push_back(bodies_.size());
    Entry copy = entry;
    copy.sequence = {0, entry.sequence.step & 1};
    if (!spooled::IsDated(copy)) copy.timestamp = kAtCommit;
    EncodeBody(copy, bodies_);
    Decoder in(bodies_.view());
    DecodeBody(in, 0, 0, first_);
  }

  // Calls `emit` with each entry, which it may change, and the highest timestamp that a put up to it was given.
  template <typename Emit>
  void Drain(const Emit& emit) {
    if (offsets_.empty()) return;
    auto highest = dated_.begin();
    for (size_t index = 0; index < offsets_.size(); ++index) {
      while (highest != dated_.end() && highest->index < index) ++highest;
      if (index > 0) {
        Decoder in(bodies_.view().substr(offsets_[index]));
        DecodeBody(in, 0, 0, first_);
      }
      if (!spooled::IsDated(first_)) first_.timestamp = kAtCommit;
      first_.sequence.step = offsets_.size() - 1 - index;
      emit(first_, highest == dated_.end() ? kAtCommit : highest->timestamp);
    }
    bodies_.Clear();
    offsets_.clear();
    dated_.clear();
    plain_run_ = 0;
  }

 private:
  struct Dated {
    size_t index = 0;
    Timestamp timestamp = 0;
  };

  Encoder bodies_;
  std::vector<size_t> offsets_;
  std::vector<Dated> dated_;  // The puts whose timestamps are higher than those of all earlier ones.
  uint32_t plain_run_ = 0;
  Entry first_;
};

}  // namespace cellfs
