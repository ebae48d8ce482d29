#pragma once

#include <functional>
#include <memory>
#include <string>

#include "store/files/store_file.h"

namespace cellfs {

// A part of a file that cannot be read, and the rows that may have had entries in it.
struct DamagedPart {
  std::string cause;
  std::string first_row;                // Empty from the start on.
  std::optional<std::string> last_row;  // None up to the end.
};

// A cursor over all entries of the file that can be read, which reports the rest and goes on.
// It starts from the first entry at any Seek, and only steps forward. The file must outlive it.
std::unique_ptr<Cursor> ReadableEntries(const StoreFile& file, std::function<void(const DamagedPart&)> report);

// Returns the cause if `read` meets damage. Other faults are thrown.
std::optional<std::string> DamageIn(const std::function<void()>& read);

}  // namespace cellfs
