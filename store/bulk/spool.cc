#include "store/bulk/spool.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>

#include "store/files/file_cursor.h"
#include "store/model/error.h"
#include "store/region/merge_cursor.h"

namespace cellfs {

class Spool::BufferCursor final : public Cursor {
 public:
  explicit BufferCursor(const Spool& spool) : spool_(spool) {}

  void Seek(const Key& /*key*/) override {
    next_group_ = 0;
    cells_.clear();
    Next();
  }

  void Next() override {
    entry_ = nullptr;
    if (cells_.empty() && !LoadRow()) return;
    Decoder in(cells_.back().body);
    DecodeBody(in, 0, 0, current_);
    cells_.pop_back();
    entry_ = &current_;
  }

  std::optional<std::string> RowBefore(std::optional<std::string_view> /*row*/) override {
    throw Error(Fault::kNotSupported, "a spool is read forward only");
  }

 private:
  struct Cell {
    Slot slot;
    std::string_view qualifier;
    uint64_t step;
    std::string_view body;
  };

  bool LoadRow() {
    const std::vector<Group>& groups = spool_.groups_;
    if (next_group_ == groups.size()) return false;
    // Sorted groups lie all over memory.
    constexpr size_t kAhead = 4;
    if (next_group_ + kAhead < groups.size()) {
      const std::string_view ahead = spool_.BytesOf(groups[next_group_ + kAhead]);
      __builtin_prefetch(ahead.data());
      __builtin_prefetch(ahead.data() + (ahead.size() / 2));
      __builtin_prefetch(&ahead.back());
    }
    const Group& first = groups[next_group_];
    const std::string_view row = spool_.RowOf(first);
    do {
      for (Decoder in(spool_.BytesOf(groups[next_group_]).substr(row.size())); !in.done();) {
        const std::string_view body = in.rest();
        DecodeBody(in, 0, 0, current_);
        cells_.push_back({current_.slot, current_.qualifier, current_.sequence.step, body});
      }
      ++next_group_;
    } while (next_group_ < groups.size() && groups[next_group_].prefix == first.prefix &&
             spool_.RowOf(groups[next_group_]) == row);
    // Backwards, since they are taken from the end.
    std::ranges::reverse(cells_);
    std::ranges::sort(cells_, [](const Cell& left, const Cell& right) {
      return std::tie(left.slot, left.qualifier, right.step) > std::tie(right.slot, right.qualifier, left.step);
    });
    current_.row = row;
    return true;
  }

  const Spool& spool_;
  size_t next_group_ = 0;
  std::vector<Cell> cells_;
  Entry current_;
};

void Spool::Add(const Entry& entry) {
  constexpr size_t kSlabSize = kHugePage;
  constexpr size_t kCostOfSorting = 4;
  if (buffered_ - counted_ >= budget_ / 32) {
    shared_use_ += buffered_ - counted_;
    counted_ = buffered_;
    if (shared_use_ >= budget_) Spill();
  }
  if (slabs_.empty() || slabs_.back().size() >= kSlabSize - (2 * kMaxInlineSize)) {
    slabs_.emplace_back();
    if (slabs_.size() > 1) slabs_.back().Reserve(kSlabSize);
  }
  Encoder& slab = slabs_.back();
  const size_t size_before = slab.size();
  const auto slab_index = static_cast<uint32_t>(slabs_.size() - 1);
  const Group* last = groups_.empty() ? nullptr : &groups_.back();
  if (!last || last->slab != slab_index || last->offset + last->size != size_before || RowOf(*last) != entry.row) {
    groups_.push_back(
        {PrefixOf(entry.row), slab_index, static_cast<uint32_t>(size_before), static_cast<uint32_t>(entry.row.size())});
    slab.Raw(entry.row);
    buffered_ += sizeof(Group);
  }
  EncodeBody(entry, slab);
  groups_.back().size = static_cast<uint32_t>(slab.size() - groups_.back().offset);
  buffered_ += slab.size() - size_before + kCostOfSorting;
  bytes_ += slab.size() - size_before;
}

std::unique_ptr<Cursor> Spool::Open() {
  SortGroups();
  std::vector<std::unique_ptr<Cursor>> sources;
  sources.push_back(std::make_unique<BufferCursor>(*this));
  for (const auto& run : runs_) {
    sources.push_back(std::make_unique<FileCursor>(*run, all_rows_, FileCursor::Caching::kBypass));
  }
  auto cursor = Merge(std::move(sources));
  cursor->Seek({});
  return cursor;
}

void Spool::SortGroups() {
  boost::sort::pdqsort_branchless(groups_.begin(), groups_.end(), [this](const Group& left, const Group& right) {
    return left.prefix != right.prefix ? left.prefix < right.prefix : RowOf(left) < RowOf(right);
  });
}

void Spool::Spill() {
  constexpr BlockOptions kLargeBlocks{.size = 64 << 10};
  SortGroups();
  FileWriter writer(files_, table_, kLargeBlocks, Compression::kNone);
  BufferCursor cursor(*this);
  for (cursor.Seek({}); cursor.entry(); cursor.Next()) writer.Add(*cursor.entry());
  if (auto run = writer.Finish(FileWriter::Durability::kTemporary)) runs_.push_back(std::move(run));
  slabs_.clear();
  groups_.clear();
  buffered_ = 0;
  shared_use_ -= std::exchange(counted_, 0);
}

}  // namespace cellfs
