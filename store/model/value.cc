#include "store/model/value.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {

void Extent::Read(uint64_t offset, std::span<char> out) const {
  if (source) {
    source->Read(chunk, skip + offset, out);
  } else {
    std::ranges::fill(out, '\0');
  }
}

uint64_t ValueView::size() const {
  uint64_t total = tail.size();
  for (const Extent& extent : extents) total += extent.size;
  return total;
}

size_t ValueView::Read(uint64_t offset, std::span<char> out) const {
  size_t done = 0;
  for (const Extent& extent : extents) {
    if (done == out.size()) return done;
    if (offset >= extent.size) {
      offset -= extent.size;
      continue;
    }
    const size_t count = std::min<uint64_t>(extent.size - offset, out.size() - done);
    extent.Read(offset, out.subspan(done, count));
    done += count;
    offset = 0;
  }
  return offset < tail.size() ? done + tail.copy(out.data() + done, out.size() - done, offset) : done;
}

std::string ValueView::ReadAll() const {
  std::string bytes(size(), '\0');
  bytes.resize(Read(0, bytes));
  return bytes;
}

Value Slice(ValueView value, uint64_t offset, uint64_t size) {
  Value slice;
  for (const Extent& extent : value.extents) {
    const uint64_t skipped = std::min(offset, extent.size);
    const uint64_t taken = std::min(size, extent.size - skipped);
    if (taken > 0) slice.extents.push_back({extent.source, extent.chunk, extent.skip + skipped, taken});
    offset -= skipped;
    size -= taken;
  }
  if (offset < value.tail.size()) slice.tail = value.tail.substr(offset, size);
  return slice;
}

void CheckValueSize(uint64_t size) {
  if (size > kMaxValueSize) {
    throw Error(Fault::kTooLarge, "a value holds at most 4 GiB").WithRemedy("spread the data over several cells");
  }
}

}  // namespace cellfs
