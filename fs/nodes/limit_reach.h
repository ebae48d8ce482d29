#pragma once

#include <string>

#include "store/model/database.h"
#include "store/model/interruptible_mutex.h"

namespace cellfs {

// How far the rows of a selection with a limit have been counted. Without it, opening each in turn would count all
// those before it again.
class LimitReach {
 public:
  // Whether a row that meets the selection's other terms is within its limit.
  bool Includes(const TableView& view, bool shared, const ScanSpec& selection, std::string_view row);

 private:
  struct Counted {
    // The table's last change, or where that is costly to ask, the time.
    Timestamp as_of = 0;
    uint64_t rows = 0;
    std::string last_row;
  };

  InterruptibleMutex mutex_;
  Counted counted_;
};

}  // namespace cellfs
