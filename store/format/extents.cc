#include "store/format/extents.h"

namespace cellfs {

void StoredValue::Add(const StoredExtent& extent) {
  if (!extents.empty() && extents.back().pack == extent.pack) {
    StoredExtent& last = extents.back();
    if (extent.pack == FileId{}) {
      last.size += extent.size;
      return;
    }
    if (last.skip + last.size == last.chunk.size && last.chunk.size % kFrameSize == 0 && extent.skip == 0 &&
        last.chunk.position + FramedSize(last.chunk.size) == extent.chunk.position) {
      last.chunk.size += extent.chunk.size;
      last.size += extent.size;
      return;
    }
  }
  extents.push_back(extent);
}

void StoredValue::Encode(Encoder& out) const {
  out.Varint(extents.size());
  int64_t previous = 0;
  for (const StoredExtent& extent : extents) {
    out.Signed(WrappingSubtract(static_cast<int64_t>(extent.pack), previous));
    previous = static_cast<int64_t>(extent.pack);
    for (const uint64_t number : {extent.chunk.position, extent.chunk.size, extent.skip, extent.size}) {
      out.Varint(number);
    }
  }
  out.Bytes(tail);
}

StoredValue StoredValue::Decode(Decoder& in) {
  StoredValue value;
  value.extents.resize(in.Count());
  int64_t pack = 0;
  for (StoredExtent& extent : value.extents) {
    pack = WrappingAdd(pack, in.Signed());
    extent = {static_cast<FileId>(pack), {in.Varint(), in.Varint()}, in.Varint(), in.Varint()};
    const bool within_chunk = extent.skip <= extent.chunk.size && extent.size <= extent.chunk.size - extent.skip;
    if (extent.size > kMaxValueSize || (pack != 0 && !within_chunk)) Decoder::Fail();
  }
  value.tail = in.Bytes();
  return value;
}

StoredValue StoredValue::Decode(std::string_view bytes) {
  Decoder in(bytes);
  return Decode(in);
}

}  // namespace cellfs
