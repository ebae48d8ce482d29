#include "store/region/merge_cursor.h"

#include <algorithm>

namespace cellfs {
namespace {

bool Precedes(const Cursor* left, const Cursor* right) { return Compare(*left->entry(), *right->entry()) < 0; }

class MergeCursor final : public Cursor {
 public:
  explicit MergeCursor(std::vector<std::unique_ptr<Cursor>> sources) : sources_(std::move(sources)) {
    order_.reserve(sources_.size());
  }

  void Seek(const Key& key) override {
    entry_ = nullptr;
    order_.clear();
    for (const auto& source : sources_) {
      source->Seek(key);
      if (source->entry()) order_.push_back(source.get());
    }
    std::ranges::sort(order_, Precedes);
    Arrive();
  }

  [[gnu::flatten]] void Next() override {
    entry_ = nullptr;
    order_.front()->Next();
    PlaceFirst();
    Arrive();
  }

  // Moves only the sources that are behind.
  void SkipTo(const Key& key) override {
    entry_ = nullptr;
    do {
      order_.front()->SkipTo(key);
      PlaceFirst();
    } while (!order_.empty() && Compare(*order_.front()->entry(), key) < 0);
    Arrive();
  }

  std::optional<std::string> RowBefore(std::optional<std::string_view> row) override {
    entry_ = nullptr;
    std::optional<std::string> last;
    for (const auto& source : sources_) last = std::max(last, source->RowBefore(row));
    return last;
  }

 private:
  // After it has moved. One comparison while the same source goes on, as it does for the cells of a row.
  void PlaceFirst() {
    Cursor* moved = order_.front();
    if (!moved->entry()) {
      order_.erase(order_.begin());
      return;
    }
    if (order_.size() == 1 || !Precedes(order_[1], moved)) return;
    const auto place = std::lower_bound(order_.begin() + 2, order_.end(), moved, Precedes);
    *std::copy(order_.begin() + 1, place, order_.begin()) = moved;
  }

  void Arrive() { entry_ = order_.empty() ? nullptr : order_.front()->entry(); }

  std::vector<std::unique_ptr<Cursor>> sources_;
  std::vector<Cursor*> order_;  // Those with an entry, by that entry.
};

}  // namespace

std::unique_ptr<Cursor> Merge(std::vector<std::unique_ptr<Cursor>> sources) {
  if (sources.size() == 1) return std::move(sources.front());
  return std::make_unique<MergeCursor>(std::move(sources));
}

}  // namespace cellfs
