#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/format/root.h"
#include "store/io/disk.h"

namespace cellfs {

// What a backup consists of: copy the first `size` bytes of each file from `location`, then write the root.
struct Manifest {
  std::string location;
  Root root;
  std::vector<DiskEntry> files;

  [[nodiscard]] std::string Encode() const;
  static Manifest Decode(std::string_view bytes);
};

}  // namespace cellfs
