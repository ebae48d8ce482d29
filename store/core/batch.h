#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/core/table.h"

namespace cellfs {

// What one commit does: entries for any tables, and changes of their states.
class Batch {
 public:
  using Edit = std::function<void(TableState& state, Timestamp commit)>;

  struct Item {
    Table* table = nullptr;  // Null for meta.
    FamilyId family{};
    size_t offset = 0;  // Of its row, which its body follows.
    size_t row_size = 0;
    size_t body_size = 0;
    bool rows_changed = false;
    bool chunked = false;
  };

  // The entry has commit 0. The table, and the packs of a chunked entry, must outlive the commit.
  void Add(Table* table, FamilyId family, const Entry& entry, bool rows_changed = false) {
    const size_t offset = bytes_.size();
    bytes_.Raw(entry.row);
    EncodeBody(entry, bytes_);
    items_.push_back({table, family, offset, entry.row.size(), bytes_.size() - offset - entry.row.size(), rows_changed,
                      entry.chunked});
    if (entry.type == EntryType::kPut && entry.timestamp == kAtCommit) NoteStep(entry.sequence.step);
  }

  // The edit runs under the commit lock, on a copy, and may throw to call the commit off.
  void Change(std::shared_ptr<Table> table, Edit edit) { edits_.emplace_back(std::move(table), std::move(edit)); }
  // Without a value, removes the note.
  void SetNote(std::string key, std::optional<std::string> value) {
    notes_.emplace_back(std::move(key), std::move(value));
  }
  // In a replica, only such a batch may change a schema.
  void FollowMaster() { follows_master_ = true; }
  // For data that comes in files: the edit changes what the table holds.
  void NoteIngest(Table& table, bool rows_changed) { ingested_.emplace_back(&table, rows_changed); }
  // Some put has the timestamp commit + step, which the clock must pass.
  void NoteStep(uint64_t step) { last_step_ = std::max(last_step_, step); }

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  [[nodiscard]] std::string_view RowOf(const Item& item) const {
    return bytes_.view().substr(item.offset, item.row_size);
  }
  [[nodiscard]] std::string_view BodyOf(const Item& item) const {
    return bytes_.view().substr(item.offset + item.row_size, item.body_size);
  }

 private:
  friend class Core;

  Encoder bytes_;
  std::vector<Item> items_;
  std::vector<std::pair<std::shared_ptr<Table>, Edit>> edits_;
  std::vector<std::pair<Table*, bool>> ingested_;  // With whether rows came or went.
  std::vector<std::pair<std::string, std::optional<std::string>>> notes_;
  uint64_t last_step_ = 0;
  bool follows_master_ = false;
};

// Adds to a write's batch what must stand or fall with it. It is given the write's new counter values.
using Rider = std::function<void(Batch& batch, std::span<const int64_t> counters)>;

}  // namespace cellfs
