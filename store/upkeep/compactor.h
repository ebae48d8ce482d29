#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "store/core/core.h"
#include "store/upkeep/usage.h"

namespace cellfs {

// Merges store files, one compaction at a time. It blocks no reader or writer: if a split or merge takes the region
// away meanwhile, the result is thrown away and the work is done again on the new regions.
class Compactor {
 public:
  // A family's files in one region, as they are when its turn comes.
  struct Subject {
    const Store& store;
    const FamilyLayout& layout;
  };

  struct Plan {
    size_t files = 0;  // The latest. None for no compaction.
    bool keep_history = true;
    // Drop the records of directories that are gone, even where nothing expires.
    bool sweep = false;
    std::function<bool(const Pack&)> vacate;
  };

  using Planner = std::function<Plan(const Subject&)>;

  explicit Compactor(Core& core) : core_(core) {}

  // Asks `plan` about each store of the table that is in use, and does as it says.
  void Compact(const std::shared_ptr<Table>& table, const Planner& plan);
  // The same for the region that holds `start`, and returns its stop. Throws kStale if it is split or merged meanwhile.
  std::string CompactRegion(const std::shared_ptr<Table>& table, std::string_view start, const Planner& plan);
  void MergeHistory(const std::shared_ptr<Table>& table, const RegionRecord& region, const FamilyLayout& layout,
                    std::span<const FileRef> run);

  // Makes compactions that are under way, and all later ones, fail with kInterrupted.
  void Stop() { stopped_ = true; }
  [[nodiscard]] uint64_t compactions() const { return compactions_; }

 private:
  // Returns whether directories may have gone.
  bool CompactStore(const std::shared_ptr<Table>& table, const RegionRecord& expected, FamilyId family,
                    const Planner& plan, bool sweep);

  Core& core_;
  std::mutex mutex_;
  std::atomic<bool> stopped_ = false;
  std::atomic<uint64_t> compactions_ = 0;
};

// Moves live values out of the packs that are mostly garbage.
std::function<bool(const Pack&)> SparsePacks(const Usage& usage);

}  // namespace cellfs
