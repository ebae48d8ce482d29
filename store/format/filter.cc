#include "store/format/filter.h"

#include <algorithm>

namespace cellfs {
namespace {

constexpr size_t kBitsPerKey = 10;
constexpr int kProbes = 6;

// Calls `visit` with the byte and bit of each probe, until it returns false.
template <typename Visit>
bool Probe(size_t filter_size, uint64_t hash, Visit visit) {
  const size_t line = FilterLineOf(filter_size, hash);
  auto bits = static_cast<uint32_t>(hash);
  for (int probe = 0; probe < kProbes; ++probe) {
    bits *= 0x9e3779b9;
    if (!visit(line + (bits >> 26), 1 << ((bits >> 23) & 7))) return false;
  }
  return true;
}

}  // namespace

void BuildFilter(std::span<const uint64_t> hashes, Encoder& out) {
  const size_t size = ((hashes.size() * kBitsPerKey / 8 / kFilterLine) + 1) * kFilterLine;
  char* filter = out.Extend(size);
  std::fill_n(filter, size, '\0');
  for (const uint64_t hash : hashes) {
    Probe(size, hash, [&](size_t byte, int bit) {
      filter[byte] = static_cast<char>(filter[byte] | bit);
      return true;
    });
  }
}

bool FilterMayHold(std::string_view filter, uint64_t hash) {
  if (filter.size() < kFilterLine) Decoder::Fail();
  return Probe(filter.size(), hash, [&](size_t byte, int bit) { return (filter[byte] & bit) != 0; });
}

}  // namespace cellfs
