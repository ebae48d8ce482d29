#include "store/format/entry.h"

namespace cellfs {
namespace {

template <typename A, typename Visit>
void EachMember(A& attributes, Visit visit) {
  visit(0x01, attributes.mode);
  visit(0x02, attributes.uid);
  visit(0x04, attributes.gid);
  visit(0x08, attributes.mtime_ns);
  visit(0x10, attributes.inode);
}

}  // namespace

void EncodeBody(const Entry& entry, Encoder& out) {
  const Timestamp usual = body::UsualTimestamp(entry.type, entry.sequence);
  // Before its commit, an entry cannot tell whether its timestamp will equal commit + step.
  const bool usual_is_known = entry.sequence.commit != 0 || usual == kEndOfTime;
  const bool explicit_timestamp = entry.timestamp != kAtCommit && (!usual_is_known || entry.timestamp != usual);
  const uint64_t ttl_and_chunked = (static_cast<uint64_t>(entry.ttl.count()) << 1) | (entry.chunked ? 1 : 0);
  out.Byte(static_cast<uint8_t>(entry.type) | (entry.marked ? body::kMarked : 0) |
           (entry.sequence.step != 0 ? body::kHasStep : 0) | (explicit_timestamp ? body::kHasTimestamp : 0) |
           (ttl_and_chunked != 0 ? body::kHasTtlOrChunks : 0) | (entry.attributes.empty() ? 0 : body::kHasAttributes));
  out.Bytes(entry.qualifier);
  if (entry.sequence.step != 0) out.Varint(entry.sequence.step);
  if (explicit_timestamp) out.Signed(WrappingSubtract(entry.timestamp, entry.sequence.commit));
  if (ttl_and_chunked != 0) out.Varint(ttl_and_chunked);
  if (!entry.attributes.empty()) out.Bytes(entry.attributes);
  out.Bytes(entry.value);
}

// A byte with a bit for each member that is set, then those members as varints.
std::string EncodeAttributes(const Attributes& attributes) {
  uint8_t present = 0;
  EachMember(attributes, [&](uint8_t bit, const auto& member) { present |= member ? bit : 0; });
  if (present == 0) return {};
  Encoder out;
  out.Byte(present);
  EachMember(attributes, [&](uint8_t, const auto& member) {
    if (member) out.Varint(static_cast<uint64_t>(*member));
  });
  return std::string(out.view());
}

Attributes DecodeAttributes(std::string_view bytes) {
  Attributes attributes;
  if (bytes.empty()) return attributes;
  Decoder in(bytes);
  const uint8_t present = in.Byte();
  EachMember(attributes, [&]<typename T>(uint8_t bit, std::optional<T>& member) {
    if ((present & bit) != 0) member = static_cast<T>(in.Varint());
  });
  return attributes;
}

}  // namespace cellfs
