#include "store/bulk/sort_buffer.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <future>

#include "store/model/error.h"

namespace cellfs {
namespace {

using GroupSize = uint32_t;

void SpoolQualifier(ImportFamily family, std::string_view qualifier, std::string& out) {
  const auto number = static_cast<uint16_t>(family);
  out.assign(reinterpret_cast<const char*>(&number), sizeof number).append(qualifier);
}

}  // namespace

class SortBuffer::SortedCursor final : public Cursor {
 public:
  explicit SortedCursor(const SortBuffer& buffer) : buffer_(buffer) {}

  void Seek(const Key& /*key*/) override {
    next_group_ = next_cell_ = 0;
    cells_.clear();
    Next();
  }

  void Next() override {
    entry_ = nullptr;
    if (next_cell_ == cells_.size() && !LoadRow()) return;
    const Cell& cell = cells_[next_cell_];
    if (next_cell_ == column_end_) {
      do {
        ++column_end_;
      } while (column_end_ < cells_.size() && Order(cell, cells_[column_end_]) == 0);
    }
    Entry& entry = cell.shape != 0 ? plain_ : other_;
    if (cell.shape != 0) {
      entry.qualifier = cell.qualifier;
      entry.attributes = buffer_.shapes_[cell.shape].attributes;
      entry.value = cell.bytes;
      entry.sequence.step = 0;
    } else {
      Decoder in(cell.bytes);
      DecodeBody(in, 0, 0, entry);
      if (!spooled::IsDated(entry)) entry.timestamp = kAtCommit;
    }
    entry.sequence = {buffer_.run_, entry.sequence.step + (2 * (column_end_ - ++next_cell_))};
    entry_ = &entry;
  }

  std::optional<std::string> RowBefore(std::optional<std::string_view> /*row*/) override {
    throw Error(Fault::kNotSupported, "a spool is read forward only");
  }

 private:
  struct Cell {
    std::string_view qualifier;
    std::string_view bytes;  // The value if it has a shape, and otherwise the body.
    uint64_t arrival = 0;
    uint16_t shape = 0;
    uint16_t rank = 0;
    Slot slot = Slot::kCell;
  };

  static int Order(const Cell& left, const Cell& right) {
    if (left.rank != 0 && right.rank != 0) return left.rank - right.rank;
    if (left.slot != right.slot) return left.slot < right.slot ? -1 : 1;
    return CompareBytes(left.qualifier, right.qualifier);
  }

  bool LoadRow() {
    const auto& groups = buffer_.groups_;
    if (next_group_ == groups.size()) return false;
    // Sorted groups lie all over memory.
    constexpr size_t kAhead = 8;
    if (next_group_ + kAhead < groups.size()) {
      const Group& ahead = groups[next_group_ + kAhead];
      Prefetch(buffer_.slabs_[ahead.slab].view().data() + ahead.offset, 192);
    }
    cells_.clear();
    next_cell_ = column_end_ = 0;
    const uint64_t prefix = groups[next_group_].prefix;
    plain_.row = other_.row = buffer_.Read(groups[next_group_]).Bytes();
    do {
      LoadGroup(groups[next_group_++]);
    } while (next_group_ < groups.size() && groups[next_group_].prefix == prefix &&
             buffer_.Read(groups[next_group_]).Bytes() == plain_.row);
    std::ranges::sort(cells_, [](const Cell& left, const Cell& right) {
      const int order = Order(left, right);
      return order != 0 ? order < 0 : left.arrival > right.arrival;
    });
    return true;
  }

  void LoadGroup(const Group& group) {
    Decoder in = buffer_.Read(group);
    in.Bytes();
    for (uint64_t arrival = (uint64_t{group.slab} << 32) | group.offset; !in.done(); ++arrival) {
      Cell& cell = cells_.emplace_back();
      cell.arrival = arrival;
      cell.shape = static_cast<uint16_t>(in.Varint());
      if (cell.shape != 0) {
        const Shape& shape = buffer_.shapes_[cell.shape];
        cell.qualifier = shape.qualifier;
        cell.rank = static_cast<uint16_t>(shape.rank);
        cell.bytes = in.Bytes();
      } else {
        cell.bytes = in.rest();
        DecodeBody(in, 0, 0, other_);
        cell.qualifier = other_.qualifier;
        cell.slot = other_.slot;
      }
    }
  }

  const SortBuffer& buffer_;
  size_t next_group_ = 0;
  std::vector<Cell> cells_;  // Of the present row.
  size_t next_cell_ = 0;
  size_t column_end_ = 0;
  Entry plain_ = Entry::Of(EntryType::kPut, {});
  Entry other_;
};

void SortBuffer::Add(ImportFamily family, const Entry& entry, std::string_view value) {
  constexpr size_t kSlabSize = kHugePage;
  constexpr size_t kCostOfSorting = 4;
  const bool slab_is_full = slabs_.empty() || slabs_.back().size() >= kSlabSize - (2 * kMaxInlineSize);
  if (slab_is_full) {
    slabs_.emplace_back();
    if (slabs_.size() > 1) slabs_.back().Reserve(kSlabSize);
  }
  Encoder& slab = slabs_.back();
  const size_t size_before = slab.size();
  if (slab_is_full || is_sorted_ || !SameBytes(entry.row, row_)) BeginGroup(entry.row);
  const uint32_t shape = ShapeOf(family, entry);
  slab.Varint(shape);
  if (shape != 0) {
    slab.Bytes(value);
  } else {
    Entry body = entry;
    SpoolQualifier(family, entry.qualifier, scratch_);
    body.qualifier = scratch_;
    body.sequence = {0, entry.timestamp == kAtCommit ? 0U : 1U};
    body.value = value;
    EncodeBody(body, slab);
  }
  const uint32_t offset = groups_.back().offset;
  const auto size = static_cast<GroupSize>(slab.size() - offset - sizeof(GroupSize));
  std::memcpy(slab.data() + offset, &size, sizeof size);
  memory_ += slab.size() - size_before + kCostOfSorting;
}

std::unique_ptr<Cursor> SortBuffer::Open(bool may_use_threads) {
  if (!is_sorted_) {
    SortGroups(may_use_threads);
    RankShapes();
    is_sorted_ = true;
  }
  auto cursor = std::make_unique<SortedCursor>(*this);
  cursor->Seek({});
  return cursor;
}

void SortBuffer::BeginGroup(std::string_view row) {
  Encoder& slab = slabs_.back();
  if (groups_.empty()) common_prefix_ = row;
  if (!common_prefix_.empty()) {
    common_prefix_.erase(std::ranges::mismatch(common_prefix_, row).in1, common_prefix_.end());
  }
  groups_.push_back({PrefixOf(row), static_cast<uint32_t>(slabs_.size() - 1), static_cast<uint32_t>(slab.size())});
  slab.Fixed(GroupSize{});
  slab.Bytes(row);
  row_ = row;
  is_sorted_ = false;
  memory_ += sizeof(Group);
}

uint32_t SortBuffer::ShapeOf(ImportFamily family, const Entry& entry) {
  if (entry.type != EntryType::kPut || entry.timestamp != kAtCommit || entry.ttl != Duration::zero() || entry.marked ||
      entry.chunked) {
    return 0;
  }
  uint32_t number = shapes_[last_shape_].follower;
  const Shape& guess = shapes_[number];
  if (number == 0 || guess.family != family || !SameBytes(guess.attributes, entry.attributes) ||
      !SameBytes(std::string_view(guess.qualifier).substr(spooled::kFamilyPrefix), entry.qualifier)) {
    number = FindShape(family, entry);
    shapes_[last_shape_].follower = number;
  }
  return last_shape_ = number;
}

uint32_t SortBuffer::FindShape(ImportFamily family, const Entry& entry) {
  constexpr size_t kMostShapes = 1024;
  constexpr size_t kLongestQualifier = 128;
  if (entry.qualifier.size() > kLongestQualifier) return 0;
  SpoolQualifier(family, entry.qualifier, scratch_);
  scratch_.append(entry.attributes).push_back(static_cast<char>(entry.qualifier.size()));
  if (const auto found = shape_numbers_.find(scratch_); found != shape_numbers_.end()) return found->second;
  if (shapes_.size() == kMostShapes) return 0;
  shapes_.push_back(
      {family, scratch_.substr(0, spooled::kFamilyPrefix + entry.qualifier.size()), std::string(entry.attributes)});
  return shape_numbers_[scratch_] = static_cast<uint32_t>(shapes_.size() - 1);
}

Decoder SortBuffer::Read(const Group& group) const {
  const char* begin = slabs_[group.slab].view().data() + group.offset;
  return Decoder({begin + sizeof(GroupSize), LoadFixed<GroupSize>(begin)});
}

void SortBuffer::SortGroups(bool may_use_threads) {
  prefixes_are_shifted_ |= !common_prefix_.empty();
  if (prefixes_are_shifted_) {
    for (Group& group : groups_) group.prefix = PrefixOf(Read(group).Bytes().substr(common_prefix_.size()));
  }
  const auto precedes = [this](const Group& left, const Group& right) {
    return left.prefix != right.prefix ? left.prefix < right.prefix : Read(left).Bytes() < Read(right).Bytes();
  };
  const auto sort = [&](auto first, auto last) { boost::sort::pdqsort_branchless(first, last, precedes); };
  constexpr size_t kWorthAThread = 1 << 15;
  if (!may_use_threads || groups_.size() < kWorthAThread) {
    sort(groups_.begin(), groups_.end());
    return;
  }
  std::vector<Group> samples(255);
  for (size_t at = 0; at < samples.size(); ++at) samples[at] = groups_[groups_.size() / samples.size() * at];
  std::ranges::sort(samples, precedes);
  const Group pivot = samples[samples.size() / 2];
  const auto middle = std::ranges::partition(groups_, [&](const Group& it) { return precedes(it, pivot); }).begin();
  auto first_half = std::async(std::launch::async, sort, groups_.begin(), middle);
  sort(middle, groups_.end());
  first_half.get();
}

void SortBuffer::RankShapes() {
  std::vector<Shape*> order(shapes_.size());
  std::ranges::transform(shapes_, order.begin(), [](Shape& shape) { return &shape; });
  // Number zero has no qualifier, so it stays first.
  std::ranges::sort(order, {}, &Shape::qualifier);
  for (size_t at = 1; at < order.size(); ++at) {
    order[at]->rank = order[at - 1]->rank + (order[at]->qualifier == order[at - 1]->qualifier ? 0 : 1);
  }
}

}  // namespace cellfs
