#include "store/format/root.h"

#include "store/format/coding.h"
#include "store/format/wrapped_block.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

constexpr std::string_view kMagic{"cellfsR\0", 8};

void EachRootMember(auto& root, auto visit) {
  visit(root.store_id);
  visit(root.copied_at);
  visit(root.meta_file);
  visit(root.meta_size);
  visit(root.checkpoint);
  visit(root.first_log);
  visit(root.has_log);
}

}  // namespace

std::string Root::Encode() const {
  Encoder out;
  out.Raw(kMagic);
  out.Fixed(kFormatVersion);
  EachRootMember(*this, [&](auto member) { out.Varint(static_cast<uint64_t>(member)); });
  out.Fixed(Checksum(out.view(), 0));
  return std::string(out.view());
}

Root Root::Decode(std::string_view bytes) {
  const auto damaged = [] { return Error(Fault::kIo, "{} is damaged: its checksum fails", kRootFileName); };
  if (!HasMagic(bytes) || bytes.size() < kMagic.size() + sizeof(uint32_t) + sizeof(uint64_t)) throw damaged();
  const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  Decoder in(checked.substr(kMagic.size()));
  const auto version = in.Fixed<uint32_t>();
  // If the checksum holds with this build's version in its place, only the version is damaged.
  std::string as_ours(checked);
  std::memcpy(&as_ours[kMagic.size()], &kFormatVersion, sizeof kFormatVersion);
  const bool holds = Checksum(as_ours, 0) == LoadFixed<uint64_t>(checked.data() + checked.size());
  // A later format may compute it in another way.
  if (!holds) CheckFormatVersion(version, "the store");
  if (!holds || version != kFormatVersion) throw damaged();
  Root root;
  EachRootMember(root, [&]<typename T>(T& member) { member = static_cast<T>(in.Varint()); });
  return root;
}

bool Root::HasMagic(std::string_view bytes) { return bytes.starts_with(kMagic); }

std::string SpareRoot::Encode() const {
  Encoder block;
  block.Bytes(root.Encode());
  for (const auto& [row, value] : meta) {
    block.Bytes(row);
    block.Bytes(value);
  }
  Encoder out;
  PackBlock(block.view(), Compression::kZstd, nullptr, out);
  SealBlock(0, 0, out);
  return std::string(out.view());
}

SpareRoot SpareRoot::Decode(std::string_view bytes) {
  Encoder block;
  UnwrapBlock(bytes, 0, nullptr, block);
  Decoder in(block.view());
  SpareRoot spare{Root::Decode(in.Bytes())};
  while (!in.done()) {
    const std::string_view row = in.Bytes();
    spare.meta.emplace(row, in.Bytes());
  }
  return spare;
}

}  // namespace cellfs
