#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "store/format/entry.h"
#include "store/region/arena.h"

namespace cellfs {

// An entry in memory. Its row and its body follow it.
struct ListedEntry {
  std::atomic<ListedEntry*> link = nullptr;
  const ListedEntry* oldest = this;  // Of its column, when it was added. Reads pass over old versions by this.
  Timestamp commit = 0;
  uint32_t row_size = 0;
  uint32_t body_size = 0;

  [[nodiscard]] ListedEntry* next() const { return link.load(std::memory_order_acquire); }
  [[nodiscard]] std::string_view row() const { return {reinterpret_cast<const char*>(this + 1), row_size}; }
  [[nodiscard]] std::string_view body() const { return {row().end(), body_size}; }

  void Decode(Entry& entry) const {
    entry.row = row();
    Decoder in(body());
    DecodeBody(in, 0, commit, entry);
  }
  // As Compare, but for the sequence.
  [[nodiscard]] int CompareColumn(const Key& key) const;
  [[nodiscard]] bool IsBefore(const Key& key) const;
};

// Entries in key order. One thread adds, and any number read.
//
// They form a linked list, which is walked without a lock. A B+tree holds signposts into it: one for each row, and one
// for every few entries of a long row. The tree has their rows' first bytes, so a search visits hardly any entry.
class EntryList {
 public:
  // `entry` becomes the entry as it is stored. The arena must be the same each time.
  void Add(std::string_view row, std::string_view body, Timestamp commit, Arena& arena, Entry& entry);

  // Null if there is none.
  [[nodiscard]] const ListedEntry* FirstFrom(const Key& key) const;
  [[nodiscard]] const ListedEntry* LastBefore(const Key& key) const;
  [[nodiscard]] const ListedEntry* Last() const { return last_.load(std::memory_order_acquire); }

 private:
  struct Page;
  struct Branch;
  struct Neighbours {
    ListedEntry* before;
    ListedEntry* after;
  };

  static Neighbours Walk(ListedEntry* from, const Key& key);
  [[nodiscard]] Neighbours Around(const Key& key) const;
  // The last signpost before `key`. Readers need the lock for it.
  [[nodiscard]] ListedEntry* Signpost(const Key& key) const;
  void AddSignpost(ListedEntry& entry, const Key& key, Arena& arena);

  mutable ListedEntry head_;  // Holds nothing, and stands before all others.
  std::atomic<const ListedEntry*> last_ = nullptr;

  mutable std::mutex tree_mutex_;
  Page* root_ = nullptr;
  int branch_levels_ = 0;

  // The writer's alone.
  ListedEntry* added_last_ = &head_;  // The next is often right after it.
  uint64_t count_ = 0;
};

}  // namespace cellfs
