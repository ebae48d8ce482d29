#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "store/format/coding.h"
#include "store/format/file_name.h"
#include "store/model/value.h"

namespace cellfs {

// An extent as it is stored. Pack 0 is a hole.
struct StoredExtent {
  FileId pack{};
  Chunk chunk;
  uint64_t skip = 0;
  uint64_t size = 0;

  bool operator==(const StoredExtent&) const = default;
};

// The value of a chunked entry:
//
//   count | (pack - previous pack | position | chunk size | skip | size)... | tail size | tail
struct StoredValue {
  std::vector<StoredExtent> extents;
  std::string_view tail;

  // Joins the extent to the last one where it continues it in the same pack.
  void Add(const StoredExtent& extent);

  void Encode(Encoder& out) const;
  static StoredValue Decode(Decoder& in);
  static StoredValue Decode(std::string_view bytes);
};

// A pack is "cellfsP\0", a u32 version, then chunks. A chunk is cut into frames, each followed by its checksum.
inline constexpr std::string_view kPackMagic{"cellfsP\0", 8};
inline constexpr uint64_t kFrameSize = 32 << 10;

constexpr uint64_t FramedSize(uint64_t size) {
  return size + ((size + kFrameSize - 1) / kFrameSize * sizeof(uint64_t));
}

}  // namespace cellfs
