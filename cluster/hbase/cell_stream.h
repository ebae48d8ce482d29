#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/hbase/regions.h"

namespace cellfs::hbase {

// A scan, cell by cell and region by region. When it loses its scanner, to a move, a split, a death or the end of the
// lease, it opens another behind the last cell that it gave. It hands a row out only once it has all of it, so that
// each row is of one moment, unless the row is large or only keys are wanted.
class CellStream {
 public:
  struct Options {
    std::optional<uint64_t> rows;  // No more are needed.
    ScanDetail detail = ScanDetail::kValues;
  };

  CellStream(Regions& regions, RowRange rows, Query query, Options options);
  CellStream(const CellStream&) = delete;
  CellStream& operator=(const CellStream&) = delete;
  ~CellStream();

  // Null at the end. The cell is valid until the first call after Pop.
  const KeyValue* Peek() { return next_ < ready_ || Fill() ? &cells_[next_] : nullptr; }
  void Pop() { ++next_; }

 private:
  struct OpenScanner {
    Address server;
    uint64_t id = 0;
    uint64_t sequence = 0;
    std::string beyond;  // Where its region ends, in the direction of the scan.
  };

  // The last cell that was made ready, while more of its row may follow.
  struct Place {
    Column column;
    Millis timestamp = 0;
    CellType type = CellType::kPut;
  };

  bool Fill();
  void Fetch(Deadline deadline);
  Reply Open(Deadline deadline);
  [[nodiscard]] Message Request() const;
  void Take(Reply reply);
  void SkipRepeats();
  void MakeReady(bool row_is_whole);
  void LeaveRegion();

  Regions& regions_;
  RowRange rows_;  // Those that are not ready yet.
  Query query_;
  Options options_;
  std::optional<OpenScanner> scanner_;
  std::optional<Place> within_row_;
  uint64_t results_per_call_;
  uint64_t rows_begun_ = 0;
  bool over_ = false;

  // Those from `ready_` on are the start of a row that is held back.
  std::vector<KeyValue> cells_;
  std::vector<std::shared_ptr<const void>> owners_;
  size_t next_ = 0;
  size_t ready_ = 0;
};

}  // namespace cellfs::hbase
