#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "store/files/pack.h"
#include "store/format/log_format.h"
#include "store/region/entry_list.h"

namespace cellfs {

// A region's latest entries, of all families. One thread writes, and any number read.
class MemStore {
 public:
  // `log` is the oldest log that holds its entries.
  MemStore(FileId log, Timestamp first_commit) : log_(log), first_commit_(first_commit) {}
  MemStore(const MemStore&) = delete;
  MemStore& operator=(const MemStore&) = delete;

  // Returns the entry as it is stored.
  Entry Add(FamilyId family, std::string_view row, std::string_view body, Timestamp commit);
  void Hold(std::shared_ptr<Pack> pack) { packs_.insert(std::move(pack)); }
  void NoteRowsChanged(Timestamp commit) { rows_changed_ = commit; }
  // A frozen MemStore takes no more entries.
  void Freeze() { frozen_ = true; }

  [[nodiscard]] std::vector<FamilyId> Families() const;
  [[nodiscard]] bool Has(FamilyId family) const { return Find(family) != nullptr; }

  // Only once it is frozen.
  [[nodiscard]] bool holds_packs() const { return !packs_.empty(); }

  [[nodiscard]] bool frozen() const { return frozen_; }
  [[nodiscard]] FileId log() const { return log_; }
  [[nodiscard]] uint64_t bytes() const { return arena_.bytes(); }
  [[nodiscard]] Timestamp first_commit() const { return first_commit_; }
  [[nodiscard]] Timestamp last_commit() const { return last_commit_.load(std::memory_order_relaxed); }
  [[nodiscard]] Timestamp rows_changed() const { return rows_changed_; }
  [[nodiscard]] Timestamp greatest_timestamp() const { return greatest_timestamp_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_attributes() const { return has_attributes_; }
  [[nodiscard]] bool has_own_ttls() const { return has_own_ttls_; }
  [[nodiscard]] bool has_family_tombstones() const { return has_family_tombstones_; }
  // Some entry that is not of the kind that ColumnJudge::DecidesAlone.
  [[nodiscard]] bool has_intricate_entries() const { return has_intricate_entries_; }

 private:
  friend class MemCursor;

  struct Part {
    FamilyId family{};
    Part* next = nullptr;
    EntryList entries;
  };

  [[nodiscard]] EntryList* Find(FamilyId family) const;

  const FileId log_;
  const Timestamp first_commit_;
  std::atomic<Part*> parts_ = nullptr;
  std::atomic<Timestamp> last_commit_ = 0;
  std::atomic<Timestamp> rows_changed_ = 0;
  std::atomic<Timestamp> greatest_timestamp_ = -1;
  std::atomic<bool> has_attributes_ = false;
  std::atomic<bool> has_own_ttls_ = false;
  std::atomic<bool> has_family_tombstones_ = false;
  std::atomic<bool> has_intricate_entries_ = false;
  std::atomic<bool> frozen_ = false;

  // The writer's alone.
  Arena arena_;
  std::set<std::shared_ptr<Pack>> packs_;
};

// Reads one family of a MemStore, which must outlive it.
class MemCursor final : public Cursor {
 public:
  MemCursor(const MemStore& store, FamilyId family) : entries_(store.Find(family)) {}

  void Seek(const Key& key) override;
  void Next() override;
  void SkipTo(const Key& key) override;
  std::optional<std::string> RowBefore(std::optional<std::string_view> row) override;

 private:
  void Arrive(const ListedEntry* at);

  const EntryList* entries_;
  const ListedEntry* at_ = nullptr;
  Entry current_;
};

}  // namespace cellfs
