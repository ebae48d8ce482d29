#pragma once

#include <functional>
#include <string_view>

#include "store/model/database.h"
#include "store/tools/inspection.h"

namespace cellfs {

// Copies all of the present that can be read into an empty database: schema, directories, and every version with its
// attributes. A cell whose newest value is in doubt is left out whole, so that no older one passes for it.
// Reports what it knows to have left out, and returns the number of versions copied.
uint64_t Salvage(const Inspection& source, Database& target, const std::function<void(std::string_view)>& report);

}  // namespace cellfs
