#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "store/format/coding.h"

namespace cellfs {

inline uint64_t HashOfRow(std::string_view row) { return Checksum(row, 0); }

inline constexpr size_t kFilterLine = 64;
// The offset of the line that a key's probes fall in.
constexpr size_t FilterLineOf(size_t filter_size, uint64_t hash) {
  return (((hash >> 32) * (filter_size / kFilterLine)) >> 32) * kFilterLine;
}

// A Bloom filter of ten bits a key, whose probes for one key all fall in one line of 64 bytes.
void BuildFilter(std::span<const uint64_t> hashes, Encoder& out);
bool FilterMayHold(std::string_view filter, uint64_t hash);

}  // namespace cellfs
