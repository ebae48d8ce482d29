#include "store/region/rewrite.h"

#include <algorithm>

#include "store/region/column_judge.h"

namespace cellfs {
namespace {

class Rewriter {
 public:
  Rewriter(const Rewrite& job, Cursor& input)
      : job_(job), input_(input), judge_(job.retention, job.as_of, ColumnJudge::Depth::kAllVersions) {}

  void Run() {
    for (input_.Seek({}); input_.entry();) {
      row_ = input_.entry()->row;
      entry_ = input_.entry();
      FamilyTombstones();
      DirectoryRecords();
      while (entry_) Column();
    }
  }

 private:
  void Advance() {
    input_.Next();
    entry_ = input_.entry();
    if (entry_ && !SameBytes(entry_->row, row_)) entry_ = nullptr;
  }

  void Emit(bool needed) {
    (needed ? job_.keep : job_.retire)(*entry_);
    Advance();
  }

  [[nodiscard]] bool InSlot(Slot slot) const { return entry_ && entry_->slot == slot; }
  [[nodiscard]] bool InColumn() const { return entry_ && SameBytes(entry_->qualifier, qualifier_.view()); }

  void FamilyTombstones() {
    tombstones_.clear();
    while (InSlot(Slot::kFamilyTombstones)) {
      const bool matters = tombstones_.empty() || !tombstones_.back().DeletesAll();
      if (matters) tombstones_.push_back(Change::Of(*entry_));
      Emit(matters && !job_.complete);
    }
  }

  void DirectoryRecords() {
    if (!InSlot(Slot::kDirectory)) return;
    Emit(!job_.complete ||
         (entry_->type == EntryType::kDirectory && (entry_->marked || !job_.is_abandoned || !job_.is_abandoned(row_))));
    while (InSlot(Slot::kDirectory)) Emit(false);
  }

  void Column() {
    using enum ColumnJudge::Verdict;
    qualifier_.Clear();
    qualifier_.Raw(entry_->qualifier);
    judge_.Begin(tombstones_);
    Sequence last_undecided;
    while (InColumn() && !judge_.closed()) {
      const ColumnJudge::Verdict verdict = judge_.Feed(*entry_);
      if (verdict == kUndecided) last_undecided = entry_->sequence;
      if (judge_.undecided_from()) {
        Advance();
      } else {
        const bool bears_on_older = verdict == kShield || (verdict == kReplaced && job_.has_own_ttls);
        Emit(verdict == kLive || (bears_on_older && !job_.complete));
      }
    }
    if (const auto& first_undecided = judge_.undecided_from()) {
      std::vector<Sequence> survivors = job_.complete ? judge_.Survivors() : std::vector<Sequence>();
      std::ranges::sort(survivors);
      input_.Seek({row_, Slot::kCell, qualifier_.view(), *first_undecided});
      entry_ = input_.entry();
      while (InColumn() && entry_->sequence >= last_undecided) {
        Emit(!job_.complete || std::ranges::binary_search(survivors, entry_->sequence));
      }
    }
    while (InColumn()) Emit(false);
  }

  const Rewrite& job_;
  Cursor& input_;
  ColumnJudge judge_;
  std::string row_;
  Encoder qualifier_;
  const Entry* entry_ = nullptr;  // The input's, while that is in the row.
  std::vector<Change> tombstones_;
};

}  // namespace

void Rewrite::Run(Cursor& input) const {
  // Retention that began later must not act yet.
  Rewrite job = *this;
  while (job.retention.size() > 1 && job.retention.back().since > as_of) {
    job.retention = job.retention.first(job.retention.size() - 1);
  }
  Rewriter(job, input).Run();
}

}  // namespace cellfs
