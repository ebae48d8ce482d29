#include "store/region/memstore.h"

#include <algorithm>

#include "store/region/column_judge.h"

namespace cellfs {

Entry MemStore::Add(FamilyId family, std::string_view row, std::string_view body, Timestamp commit) {
  EntryList* entries = Find(family);
  if (!entries) {
    auto* part = arena_.New<Part>();
    part->family = family;
    part->next = parts_.load(std::memory_order_relaxed);
    parts_.store(part, std::memory_order_release);
    entries = &part->entries;
  }
  Entry entry;
  entries->Add(row, body, commit, arena_, entry);

  // No read looks at the entry before its commit is published, which follows this.
  last_commit_.store(commit, std::memory_order_relaxed);
  if (entry.type == EntryType::kPut) {
    greatest_timestamp_.store(std::max(greatest_timestamp(), entry.timestamp), std::memory_order_relaxed);
    if (!entry.attributes.empty() && !has_attributes_) has_attributes_ = true;
    if (entry.ttl > Duration::zero()) has_own_ttls_ = true;
  }
  if (entry.slot == Slot::kFamilyTombstones) has_family_tombstones_ = true;
  if (!ColumnJudge::DecidesAlone(entry)) has_intricate_entries_ = true;
  return entry;
}

std::vector<FamilyId> MemStore::Families() const {
  std::vector<FamilyId> families;
  for (const Part* part = parts_.load(std::memory_order_acquire); part; part = part->next) {
    families.push_back(part->family);
  }
  std::ranges::sort(families);
  return families;
}

EntryList* MemStore::Find(FamilyId family) const {
  Part* part = parts_.load(std::memory_order_acquire);
  while (part && part->family != family) part = part->next;
  return part ? &part->entries : nullptr;
}

void MemCursor::Seek(const Key& key) { Arrive(entries_ ? entries_->FirstFrom(key) : nullptr); }

void MemCursor::Next() { Arrive(at_->next()); }

void MemCursor::SkipTo(const Key& key) {
  constexpr int kStepsBeforeSeek = 8;
  const ListedEntry* at = at_;
  for (int step = 0; step < kStepsBeforeSeek; ++step) {
    const bool whole_column = key.sequence == kBeforeHistory || at->CompareColumn(key) < 0;
    at = (whole_column ? at->oldest : at)->next();
    if (!at || !at->IsBefore(key)) {
      Arrive(at);
      return;
    }
  }
  Seek(key);
}

std::optional<std::string> MemCursor::RowBefore(std::optional<std::string_view> row) {
  entry_ = nullptr;
  if (!entries_) return std::nullopt;
  const ListedEntry* before = row ? entries_->LastBefore({*row}) : entries_->Last();
  return before ? std::optional<std::string>(before->row()) : std::nullopt;
}

void MemCursor::Arrive(const ListedEntry* at) {
  at_ = at;
  entry_ = nullptr;
  if (!at) return;
  constexpr size_t kAhead = 192;
  if (const ListedEntry* next = at->next()) Prefetch(reinterpret_cast<const char*>(next), kAhead);
  at->Decode(current_);
  entry_ = &current_;
}

}  // namespace cellfs
