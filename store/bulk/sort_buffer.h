#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "store/format/entry.h"
#include "store/model/import.h"

namespace cellfs {

// How an entry waits to be loaded. Its qualifier begins with its family's number, so that all families sort as one.
// Its commit is the number of its run. Its step is twice the number of its column's earlier entries in that run, and
// one more if it has a timestamp of its own.
namespace spooled {

inline constexpr size_t kFamilyPrefix = sizeof(uint16_t);

inline ImportFamily FamilyOf(const Entry& entry) {
  return static_cast<ImportFamily>(Decoder(entry.qualifier).Fixed<uint16_t>());
}
inline bool IsDated(const Entry& entry) { return (entry.sequence.step & 1) != 0; }
inline bool IsEarliestInRun(const Entry& entry) { return entry.sequence.step < 2; }

}  // namespace spooled

// One run of entries in memory, in the order of their arrival until it is sorted. Entries of one row that come one
// after another are a group, and only groups are sorted ahead:
//
//   group:  size of the rest: u32 | row: bytes | cell*
//   cell:   the number of its shape | value: bytes,  or 0 | body
class SortBuffer {
 public:
  explicit SortBuffer(Timestamp run) : run_(run) {}

  // `value` stands for the entry's own, and its sequence does not matter.
  void Add(ImportFamily family, const Entry& entry, std::string_view value);
  // A cursor at the first entry, which can only step forward. Nothing may be added while it lives.
  [[nodiscard]] std::unique_ptr<Cursor> Open(bool may_use_threads);

  [[nodiscard]] uint64_t memory() const { return memory_; }

 private:
  class SortedCursor;

  struct Group {
    uint64_t prefix = 0;  // The row's first bytes past those that all have, as a number that sorts as they do.
    uint32_t slab = 0;
    uint32_t offset = 0;
  };

  // All of a plain put but its row and value. Most imports have a few, and repeat them in every record.
  struct Shape {
    ImportFamily family{};
    std::string qualifier;  // Spooled.
    std::string attributes;
    uint32_t follower = 0;  // The shape that came next the last time.
    uint32_t rank = 0;      // From 1 on in the order of qualifiers, once the buffer is sorted.
  };

  // Large arrays get huge pages.
  template <typename T>
  struct Allocator {
    using value_type = T;
    T* allocate(size_t count) { return reinterpret_cast<T*>(AllocateBytes(count * sizeof(T)).release()); }
    void deallocate(T* items, size_t /*count*/) { FreeBytes()(reinterpret_cast<char*>(items)); }
    bool operator==(const Allocator&) const = default;
  };

  void BeginGroup(std::string_view row);
  // Zero if it gets none.
  uint32_t ShapeOf(ImportFamily family, const Entry& entry);
  uint32_t FindShape(ImportFamily family, const Entry& entry);
  // Its row, then its cells.
  [[nodiscard]] Decoder Read(const Group& group) const;
  void SortGroups(bool may_use_threads);
  void RankShapes();

  Timestamp run_;
  uint64_t memory_ = 0;
  std::vector<Encoder> slabs_;
  std::vector<Group, Allocator<Group>> groups_;
  bool is_sorted_ = false;
  std::string row_;  // Of the last group.
  std::string common_prefix_;
  bool prefixes_are_shifted_ = false;

  std::vector<Shape> shapes_{1};
  std::unordered_map<std::string, uint32_t> shape_numbers_;
  uint32_t last_shape_ = 0;
  std::string scratch_;
};

}  // namespace cellfs
