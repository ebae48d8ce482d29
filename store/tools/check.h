#pragma once

#include <functional>
#include <string_view>

#include "store/tools/inspection.h"

namespace cellfs {

struct CheckSummary {
  uint64_t tables = 0;
  uint64_t regions = 0;
  uint64_t files = 0;
  uint64_t bytes = 0;
  uint64_t faults = 0;
};

// Reads every block of every store file and every chunk that a value names. The inspection has read the rest.
// Reports each fault, with what it affects.
CheckSummary CheckStore(const Inspection& store, const std::function<void(std::string_view)>& report);

}  // namespace cellfs
