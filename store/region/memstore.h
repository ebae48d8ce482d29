#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "store/files/pack.h"
#include "store/format/log_format.h"

namespace cellfs {

// A region's latest entries, of all families, in a skip list. One thread writes, and any number read without a lock.
class MemStore {
 public:
  // `log` is the oldest log that holds its entries.
  MemStore(FileId log, Timestamp first_commit);
  MemStore(const MemStore&) = delete;
  MemStore& operator=(const MemStore&) = delete;

  // Returns the entry as it is stored.
  Entry Add(FamilyId family, std::string_view row, std::string_view body, Timestamp commit);
  void Hold(std::shared_ptr<Pack> pack) { packs_.insert(std::move(pack)); }
  void NoteRowsChanged(Timestamp commit) { rows_changed_ = commit; }
  // A frozen MemStore takes no more entries.
  void Freeze() { frozen_ = true; }

  [[nodiscard]] std::vector<FamilyId> Families() const;

  // Only once it is frozen.
  [[nodiscard]] bool holds_packs() const { return !packs_.empty(); }
  [[nodiscard]] bool frozen() const { return frozen_; }
  [[nodiscard]] FileId log() const { return log_; }
  [[nodiscard]] uint64_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
  [[nodiscard]] Timestamp first_commit() const { return first_commit_; }
  [[nodiscard]] Timestamp last_commit() const { return last_commit_.load(std::memory_order_relaxed); }
  [[nodiscard]] Timestamp rows_changed() const { return rows_changed_; }
  [[nodiscard]] Timestamp greatest_timestamp() const { return greatest_timestamp_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_attributes() const { return has_attributes_; }
  [[nodiscard]] bool has_own_ttls() const { return has_own_ttls_; }
  [[nodiscard]] bool has_family_tombstones() const { return has_family_tombstones_; }

 private:
  friend class MemCursor;
  static constexpr int kMaxHeight = 12;
  struct Node;

  Node* NewNode(int height, size_t payload);
  char* Allocate(size_t size);
  // Moves right along `level` while the next node is before the key.
  static Node* Advance(Node* node, int level, FamilyId family, const Key& key);
  [[nodiscard]] Node* LastBefore(FamilyId family, const Key& key) const;

  const FileId log_;
  const Timestamp first_commit_;
  std::atomic<uint64_t> bytes_ = 0;
  std::atomic<Timestamp> last_commit_ = 0;
  std::atomic<Timestamp> rows_changed_ = 0;
  std::atomic<Timestamp> greatest_timestamp_ = -1;
  std::atomic<bool> has_attributes_ = false;
  std::atomic<bool> has_own_ttls_ = false;
  std::atomic<bool> has_family_tombstones_ = false;
  std::atomic<bool> frozen_ = false;
  std::atomic<int> height_ = 1;

  // The writer's alone.
  std::vector<RawBytes> slabs_;
  std::span<char> free_;
  std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): shapes only the list
  std::set<std::shared_ptr<Pack>> packs_;
  Node* const head_;
  std::array<Node*, kMaxHeight> path_{};  // To the last entry added, since the next is often beside it.
};

// Reads one family of a MemStore, which must outlive it.
class MemCursor final : public Cursor {
 public:
  MemCursor(const MemStore& store, FamilyId family) : store_(store), family_(family) {}

  void Seek(const Key& key) override;
  void Next() override;
  std::optional<std::string> RowBefore(std::optional<std::string_view> row) override;

 private:
  void Arrive(MemStore::Node* node);

  const MemStore& store_;
  FamilyId family_;
  MemStore::Node* node_ = nullptr;
  Entry current_;
};

}  // namespace cellfs
