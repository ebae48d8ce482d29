#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "store/region/table_state.h"
#include "store/upkeep/usage.h"

namespace cellfs {

// When to compact, and what. Nothing here bears on any answer.

// After this long without a write, the engine tidies up.
inline constexpr Duration kIdleDelay = std::chrono::seconds(5);

// The latest files, up to the first that is damaged.
std::span<const FileRef> Compactable(const Store& store);

// How many of the latest files to merge now, to keep them few. They merge in tiers of size,
// so a byte is rewritten about once for each time that the store triples.
size_t FilesToMerge(const Store& store);

// When all files should be merged, to give back the space of what was deleted or has expired.
Timestamp MajorCompactionDue(const Store& store, const FamilyLayout& layout, const Usage& usage, Timestamp last_write);

// Whether a major compaction could drop anything.
bool MayHoldGarbage(const Store& store, const FamilyLayout& layout, const Usage& usage, Timestamp now);
bool MayExpire(const Store& store, const FamilyLayout& layout);

// Whether reads have wasted more than compacting the region would cost.
bool IsWasteful(const Region& region);

// Neighbours in history that should become one file, if there are too many.
std::span<const FileRef> HistoryToMerge(const Store& store);

}  // namespace cellfs
