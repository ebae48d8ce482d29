#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/region/column_judge.h"

namespace cellfs {

// A read sees the commits up to `commit`, and lets versions expire up to `now`.
struct ReadPoint {
  Timestamp commit = 0;
  Timestamp now = 0;
};

struct DirectoryRecord {
  Attributes attributes;
  Timestamp commit = 0;
  bool pinned = false;  // The directory exists even without cells.
  // The qualifier of a cell that lived when this was written. Looking there first passes over no deleted cells.
  std::string witness;
};

// Walks the live versions of one family of one region, a row at a time.
class FamilyReader {
 public:
  FamilyReader(std::unique_ptr<Cursor> cursor, std::span<const Retention> retention, ReadPoint point,
               ColumnJudge::Depth depth)
      : cursor_(std::move(cursor)), judge_(retention, point.now, depth), point_(point) {}

  // Between rows. A row here has entries, though perhaps none that live.
  void SeekRow(std::string_view row) { cursor_->Seek({row}); }
  [[nodiscard]] const Entry* upcoming() const { return cursor_->entry(); }
  std::optional<std::string> RowBefore(std::optional<std::string_view> row) { return cursor_->RowBefore(row); }

  // `row` is the upcoming row or one before it, and must stay valid until the reader leaves it.
  void EnterRow(std::string_view row);
  // Enters a row straight at a column. Only where the row has no family tombstones.
  void EnterColumn(std::string_view row, std::string_view qualifier);
  // Whether or not it was entered.
  void LeaveRow(std::string_view row);

  // Within a row.
  [[nodiscard]] std::optional<DirectoryRecord> directory() const;
  [[nodiscard]] bool pinned() const { return directory_pinned_; }
  // The next column is the first at or after `qualifier`.
  void SkipTo(std::string_view qualifier);
  bool NextColumn();
  [[nodiscard]] std::string_view qualifier() const { return qualifier_.view(); }
  // The column's next live version, valid until the reader moves. At Depth::kNewest, ask only for the first.
  const Entry* NextVersion();
  // The newest version of the next column that has one. Do not ask for its other versions.
  const Entry* NextLiveColumn();

  [[nodiscard]] Timestamp ExpiryOf(const Entry& put) const { return judge_.ExpiryOf(put); }
  [[nodiscard]] uint64_t entries_passed() const { return entries_passed_; }

 private:
  enum class Stage : uint8_t { kBetweenColumns, kFeeding, kOnFedEntry, kOnSurvivors };

  void Reset(std::string_view row);
  void NoteQualifier();
  void Advance();
  void Seek(const Key& key);
  void Arrive();
  // Forward only.
  void MoveTo(const Key& key);
  void FinishColumn();
  [[nodiscard]] bool InSlot(Slot slot) const { return entry_ && entry_->slot == slot; }
  [[nodiscard]] bool InColumn() const { return entry_ && SameBytes(entry_->qualifier, qualifier()); }

  std::unique_ptr<Cursor> cursor_;
  ColumnJudge judge_;
  ReadPoint point_;
  uint64_t entries_passed_ = 0;

  std::string_view row_;
  const Entry* entry_ = nullptr;  // The cursor's, while that is in the row.
  std::vector<Change> family_tombstones_;
  Timestamp directory_commit_ = 0;  // 0 without a record.
  bool directory_pinned_ = false;
  std::string directory_attributes_;
  std::string directory_witness_;

  Encoder qualifier_;
  Stage stage_ = Stage::kBetweenColumns;
  std::vector<Sequence> survivors_;
  size_t next_survivor_ = 0;
};

}  // namespace cellfs
