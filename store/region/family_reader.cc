#include "store/region/family_reader.h"

namespace cellfs {

void FamilyReader::EnterRow(std::string_view row) {
  Reset(row);
  Arrive();
  if (!entry_ || entry_->slot == Slot::kCell) return;

  MoveTo({row_, Slot::kFamilyTombstones, "", {point_.commit}});
  for (; InSlot(Slot::kFamilyTombstones); Advance()) {
    family_tombstones_.push_back(Change::Of(*entry_));
    if (family_tombstones_.back().DeletesAll()) break;
  }
  MoveTo({row_, Slot::kDirectory, "", {point_.commit}});
  if (entry_ && entry_->type == EntryType::kDirectory) {
    directory_commit_ = entry_->sequence.commit;
    directory_pinned_ = entry_->marked;
    directory_attributes_ = entry_->attributes;
    directory_witness_ = entry_->value;
  }
  MoveTo({row_, Slot::kCell, ""});
}

void FamilyReader::EnterColumn(std::string_view row, std::string_view qualifier) {
  Reset(row);
  Seek({row_, Slot::kCell, qualifier});
}

void FamilyReader::LeaveRow(std::string_view row) {
  row_ = row;
  Arrive();
  if (entry_) Advance();
  if (entry_) cursor_->SkipTo({std::string(row) + '\0'});
  entry_ = nullptr;
}

std::optional<DirectoryRecord> FamilyReader::directory() const {
  if (directory_commit_ == 0) return std::nullopt;
  return DirectoryRecord{DecodeAttributes(directory_attributes_), directory_commit_, directory_pinned_,
                         directory_witness_};
}

void FamilyReader::SkipTo(std::string_view qualifier) {
  FinishColumn();
  MoveTo({row_, Slot::kCell, qualifier});
}

bool FamilyReader::NextColumn() {
  FinishColumn();
  if (!entry_) return false;
  NoteQualifier();
  judge_.Begin(family_tombstones_);
  stage_ = Stage::kFeeding;
  if (entry_->sequence.commit > point_.commit) MoveTo({row_, Slot::kCell, qualifier(), {point_.commit}});
  return true;
}

const Entry* FamilyReader::NextVersion() {
  if (stage_ != Stage::kOnSurvivors) {
    while (!judge_.closed()) {
      if (stage_ == Stage::kOnFedEntry) Advance();
      stage_ = Stage::kFeeding;
      if (!InColumn()) break;
      stage_ = Stage::kOnFedEntry;
      if (judge_.Feed(*entry_) == ColumnJudge::Verdict::kLive) return entry_;
    }
    survivors_ = judge_.Survivors();
    if (survivors_.empty()) return nullptr;
    next_survivor_ = 0;
    stage_ = Stage::kOnSurvivors;
  }
  if (next_survivor_ == survivors_.size()) return nullptr;
  // Finding each again costs less than holding on to every value that was undecided.
  Seek({row_, Slot::kCell, qualifier(), survivors_[next_survivor_++]});
  return entry_;
}

const Entry* FamilyReader::NextLiveColumn() {
  while (true) {
    FinishColumn();
    if (!entry_) return nullptr;
    if (judge_.LivesForGood(*entry_) && entry_->sequence.commit <= point_.commit && family_tombstones_.empty()) {
      NoteQualifier();
      stage_ = Stage::kOnFedEntry;
      return entry_;
    }
    NextColumn();
    if (const Entry* newest = NextVersion()) return newest;
  }
}

inline void FamilyReader::Reset(std::string_view row) {
  row_ = row;
  family_tombstones_.clear();
  directory_commit_ = 0;
  directory_pinned_ = false;
  stage_ = Stage::kBetweenColumns;
}

inline void FamilyReader::NoteQualifier() {
  qualifier_.Clear();
  qualifier_.Raw(entry_->qualifier);
}

[[gnu::always_inline]] inline void FamilyReader::Advance() {
  ++entries_passed_;
  cursor_->Next();
  Arrive();
}

void FamilyReader::Seek(const Key& key) {
  cursor_->Seek(key);
  Arrive();
}

[[gnu::always_inline]] inline void FamilyReader::Arrive() {
  entry_ = cursor_->entry();
  if (entry_ && !SameBytes(entry_->row, row_)) entry_ = nullptr;
}

void FamilyReader::MoveTo(const Key& key) {
  if (!entry_ || Compare(*entry_, key) >= 0) return;
  ++entries_passed_;
  cursor_->SkipTo(key);
  Arrive();
}

[[gnu::always_inline]] inline void FamilyReader::FinishColumn() {
  if (stage_ == Stage::kBetweenColumns) return;
  if (stage_ != Stage::kFeeding) Advance();
  stage_ = Stage::kBetweenColumns;
  if (InColumn()) MoveTo({row_, Slot::kCell, qualifier(), kBeforeHistory});
}

}  // namespace cellfs
