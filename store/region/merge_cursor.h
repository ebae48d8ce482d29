#pragma once

#include <memory>
#include <vector>

#include "store/format/entry.h"

namespace cellfs {

// One cursor over the entries of all.
std::unique_ptr<Cursor> Merge(std::vector<std::unique_ptr<Cursor>> sources);

}  // namespace cellfs
