#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "store/format/file_name.h"
#include "store/model/cell.h"

namespace cellfs {

// The file ROOT, where opening a store begins:
//
//   "cellfsR\0" | u32 version | these members as varints | u64 checksum
struct Root {
  uint64_t store_id = 0;    // A backup has the id of its source.
  Timestamp copied_at = 0;  // Of a backup: the time that it shows.
  FileId meta_file{};       // 0 in a new store.
  uint64_t meta_size = 0;
  Timestamp checkpoint = 0;  // That file holds meta's changes up to this commit. Also the clock's floor.
  FileId first_log{};        // Earlier logs are not needed.
  bool has_log = false;      // That log exists.

  [[nodiscard]] std::string Encode() const;
  static Root Decode(std::string_view bytes);
  // Whether a file of that name is ours at all.
  static bool HasMagic(std::string_view bytes);

  bool operator==(const Root&) const = default;
};

inline constexpr const char* kSpareRootFileName = "ROOT.spare";
inline constexpr const char* kNewSpareRootFileName = "ROOT.spare.new";

// A copy of ROOT and of the rows of its meta file, as one wrapped block:
//
//   root: bytes | (row: bytes | value: bytes)...
struct SpareRoot {
  Root root;
  std::map<std::string, std::string, std::less<>> meta;

  [[nodiscard]] std::string Encode() const;
  static SpareRoot Decode(std::string_view bytes);
};

}  // namespace cellfs
