#include "store/region/entry_list.h"

#include <algorithm>
#include <array>

namespace cellfs {
namespace {

constexpr size_t kFanout = 32;

template <typename T>
void InsertAt(std::array<T, kFanout>& items, size_t count, size_t slot, T item) {
  std::copy_backward(items.begin() + slot, items.begin() + count, items.begin() + count + 1);
  items[slot] = item;
}

}  // namespace

int ListedEntry::CompareColumn(const Key& key) const {
  if (const int order = CompareBytes(row(), key.row)) return order;
  Decoder in(body());
  const Slot slot = SlotOf(static_cast<EntryType>(in.Byte() & body::kTypeBits));
  if (slot != key.slot) return slot < key.slot ? -1 : 1;
  return CompareBytes(in.Bytes(), key.qualifier);
}

bool ListedEntry::IsBefore(const Key& key) const {
  if (const int order = CompareColumn(key)) return order < 0;
  if (commit != key.sequence.commit) return commit > key.sequence.commit;
  Entry entry;
  Decode(entry);
  return entry.sequence > key.sequence;
}

// A search reaches a page only if its first signpost is before the key.
struct EntryList::Page {
  size_t count = 0;
  std::array<uint64_t, kFanout> prefixes;
  std::array<ListedEntry*, kFanout> entries;

  [[nodiscard]] size_t LastBefore(const Key& key, uint64_t prefix) const {
    Prefetch(reinterpret_cast<const char*>(this), sizeof *this);
    const size_t first = 1 + CountBelow(std::span(prefixes).subspan(1, count - 1), prefix);
    if (first == count || prefixes[first] != prefix) return first - 1;
    const auto tied = std::upper_bound(&prefixes[first], prefixes.data() + count, prefix) - &prefixes[first];
    const auto is_before = [&](const ListedEntry* entry) { return entry->IsBefore(key); };
    return std::partition_point(&entries[first], &entries[first] + tied, is_before) - entries.data() - 1;
  }

  void Insert(size_t slot, uint64_t prefix, ListedEntry* entry) {
    InsertAt(prefixes, count, slot, prefix);
    InsertAt(entries, count++, slot, entry);
  }

  void GiveHalfTo(Page& right) {
    count = right.count = kFanout / 2;
    std::copy_n(&prefixes[count], count, right.prefixes.begin());
    std::copy_n(&entries[count], count, right.entries.begin());
  }
};

// Has the first signpost of each child.
struct EntryList::Branch : Page {
  std::array<Page*, kFanout> children;

  void Adopt(size_t slot, Page* child) {
    InsertAt(children, count, slot, child);
    Insert(slot, child->prefixes.front(), child->entries.front());
  }

  void SplitChild(size_t slot, bool is_branch, Arena& arena) {
    Page* right = nullptr;
    if (is_branch) {
      auto* branch = arena.New<Branch>();
      std::copy_n(&static_cast<Branch*>(children[slot])->children[kFanout / 2], kFanout / 2, branch->children.begin());
      right = branch;
    } else {
      right = arena.New<Page>();
    }
    children[slot]->GiveHalfTo(*right);
    Adopt(slot + 1, right);
  }
};

void EntryList::Add(std::string_view row, std::string_view body, Timestamp commit, Arena& arena, Entry& entry) {
  auto* added = arena.New<ListedEntry>(row.size() + body.size());
  added->commit = commit;
  added->row_size = static_cast<uint32_t>(row.size());
  added->body_size = static_cast<uint32_t>(body.size());
  std::ranges::copy(body, std::ranges::copy(row, reinterpret_cast<char*>(added + 1)).out);
  added->Decode(entry);

  Neighbours place{added_last_, added_last_->next()};
  if ((place.before != &head_ && !place.before->IsBefore(entry)) || (place.after && place.after->IsBefore(entry))) {
    place = Walk(Signpost(entry), entry);
  }
  if (place.after && place.after->CompareColumn(entry) == 0) added->oldest = place.after->oldest;
  added->link.store(place.after, std::memory_order_relaxed);
  place.before->link.store(added, std::memory_order_release);
  if (!place.after) last_.store(added, std::memory_order_release);
  added_last_ = added;

  // A short list needs no tree. Within a row, a hash picks one in eight, whatever the pattern of the writes.
  constexpr uint64_t kShortList = 8;
  if (++count_ <= kShortList) return;
  const bool new_row = !SameBytes(place.before->row(), row) && !(place.after && SameBytes(place.after->row(), row));
  if (new_row || (count_ * 0x9e3779b97f4a7c15) >> 61 == 0) AddSignpost(*added, entry, arena);
}

const ListedEntry* EntryList::FirstFrom(const Key& key) const { return Around(key).after; }

const ListedEntry* EntryList::LastBefore(const Key& key) const {
  const ListedEntry* before = Around(key).before;
  return before == &head_ ? nullptr : before;
}

EntryList::Neighbours EntryList::Walk(ListedEntry* from, const Key& key) {
  ListedEntry* next = from->next();
  for (; next && next->IsBefore(key); next = from->next()) from = next;
  return {from, next};
}

EntryList::Neighbours EntryList::Around(const Key& key) const {
  std::unique_lock lock(tree_mutex_);
  ListedEntry* signpost = Signpost(key);
  lock.unlock();
  return Walk(signpost, key);
}

ListedEntry* EntryList::Signpost(const Key& key) const {
  if (!root_) return &head_;
  const uint64_t prefix = PrefixOf(key.row);
  const Page* page = root_;
  for (int level = 0; level < branch_levels_; ++level) {
    page = static_cast<const Branch*>(page)->children[page->LastBefore(key, prefix)];
  }
  ListedEntry* signpost = page->entries[page->LastBefore(key, prefix)];
  // The entries of a row often lie together.
  constexpr size_t kAhead = 768;
  Prefetch(reinterpret_cast<const char*>(signpost), kAhead);
  return signpost;
}

void EntryList::AddSignpost(ListedEntry& entry, const Key& key, Arena& arena) {
  const std::lock_guard lock(tree_mutex_);
  if (!root_) {
    root_ = arena.New<Page>();
    root_->Insert(0, 0, &head_);
  }
  if (root_->count == kFanout) {
    auto* above = arena.New<Branch>();
    above->Adopt(0, root_);
    root_ = above;
    ++branch_levels_;
  }
  // Full pages are split on the way down, so each has room for what comes up.
  const uint64_t prefix = PrefixOf(key.row);
  Page* page = root_;
  for (int level = 1; level <= branch_levels_; ++level) {
    auto& branch = static_cast<Branch&>(*page);
    size_t slot = branch.LastBefore(key, prefix);
    if (branch.children[slot]->count == kFanout) {
      branch.SplitChild(slot, level < branch_levels_, arena);
      slot = branch.LastBefore(key, prefix);
    }
    page = branch.children[slot];
  }
  page->Insert(page->LastBefore(key, prefix) + 1, prefix, &entry);
}

}  // namespace cellfs
