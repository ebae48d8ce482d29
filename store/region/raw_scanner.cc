#include "store/region/view.h"

namespace cellfs {
namespace {

class EntryScanner final : public RawScanner {
 public:
  EntryScanner(ViewBasis basis, ScanSpec spec)
      : basis_(std::move(basis)), spec_(std::move(spec)), next_region_(basis_.state->RegionIndex(spec_.start)) {}

  const RawCell* Next() override {
    while (const Entry* entry = NextEntry()) {
      if (entry->slot == Slot::kDirectory || entry->sequence.commit > basis_.point.commit) continue;
      Describe(*basis_.files, *entry, extents_, cell_);
      cell_.row = entry->row;
      cell_.family = basis_.schema->info.families[*current_].name;
      cell_.type = entry->type;
      // A tombstone that hides every version is shown with the time of its commit, as HBase shows it.
      if (Change::Of(*entry).DeletesAll()) cell_.timestamp = cell_.commit;
      return &cell_;
    }
    return nullptr;
  }

 private:
  const Entry* NextEntry() {
    if (current_) families_[*current_]->Next();
    for (PickFamily(); !current_; PickFamily()) {
      if (next_region_ == basis_.state->regions.size()) return nullptr;
      const Region& region = *basis_.state->regions[next_region_++];
      if (IsPastStop(region.record->rows.start)) return nullptr;
      families_.clear();
      for (const FamilyLayout& family : basis_.schema->layouts) {
        families_.push_back(basis_.Reader(region).OpenCursor(family.id, 0));
        families_.back()->Seek({spec_.start});
      }
    }
    return families_[*current_]->entry();
  }

  // The first of the families that are at the least row.
  void PickFamily() {
    current_.reset();
    for (size_t index = 0; index < families_.size(); ++index) {
      const Entry* entry = families_[index]->entry();
      if (!entry || IsPastStop(entry->row)) continue;
      if (!current_ || entry->row < families_[*current_]->entry()->row) current_ = index;
    }
  }

  [[nodiscard]] bool IsPastStop(std::string_view row) const { return spec_.stop && *spec_.stop <= row; }

  ViewBasis basis_;
  ScanSpec spec_;
  size_t next_region_;
  std::vector<std::unique_ptr<Cursor>> families_;
  std::optional<size_t> current_;
  std::vector<Extent> extents_;
  RawCell cell_;
};

}  // namespace

std::unique_ptr<RawScanner> MakeRawScanner(ViewBasis basis, ScanSpec spec) {
  return std::make_unique<EntryScanner>(std::move(basis), std::move(spec));
}

}  // namespace cellfs
