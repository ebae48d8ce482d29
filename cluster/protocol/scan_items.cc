#include "cluster/protocol/scan_items.h"

namespace cellfs {
namespace {

constexpr uint8_t kCell = 2;
constexpr uint8_t kNewFamily = 4;
constexpr uint8_t kUnusual = 8;

}  // namespace

void ScanItemWriter::Row(std::string_view key, const Attributes& attributes) {
  const bool has_attributes = attributes != Attributes();
  out_.Byte(has_attributes ? 1 : 0);
  out_.Bytes(key);
  if (has_attributes) WireWriter{out_}(attributes);
}

void ScanItemWriter::Cell(const ScannedCell& cell, EntryType type, ScanDetail detail) {
  const ValueView value = detail == ScanDetail::kValues ? cell.value : ValueView();
  const bool new_family = cell.family != family_;
  const bool unusual = type != EntryType::kPut || cell.ttl || cell.expires != kEndOfTime || !value.extents.empty() ||
                       cell.attributes != Attributes();
  out_.Byte(kCell | (new_family ? kNewFamily : 0) | (unusual ? kUnusual : 0));
  if (new_family) out_.Bytes(family_ = cell.family);
  out_.Bytes(cell.qualifier);
  out_.Signed(cell.commit - std::exchange(commit_, cell.commit));
  out_.Signed(cell.timestamp - cell.commit);
  out_.Bytes(value.tail);
  if (!unusual) return;
  const std::vector<Extent> extents(value.extents.begin(), value.extents.end());
  WireWriter(out_, &packs_)(type, cell.ttl, cell.expires, cell.attributes, extents);
}

std::string_view ScanItemReader::Row(Attributes& attributes) {
  const bool has_attributes = in_.Byte() != 0;
  const std::string_view key = in_.Bytes();
  attributes = has_attributes ? WireReader(in_).Read<Attributes>() : Attributes();
  return key;
}

RawCell& ScanItemReader::Cell(PackNames& packs) {
  const uint8_t flags = in_.Byte();
  if (std::exchange(unusual_, (flags & kUnusual) != 0)) {
    cell_.type = EntryType::kPut;
    static_cast<VersionInfo&>(cell_) = {.commit = cell_.commit};
    extents_.clear();
  }
  if ((flags & kNewFamily) != 0) cell_.family = in_.Bytes();
  cell_.qualifier = in_.Bytes();
  cell_.commit = WrappingAdd(cell_.commit, in_.Signed());
  cell_.timestamp = WrappingAdd(cell_.commit, in_.Signed());
  cell_.value.tail = in_.Bytes();
  if (unusual_) WireReader(in_, &packs)(cell_.type, cell_.ttl, cell_.expires, cell_.attributes, extents_);
  cell_.value.extents = extents_;
  return cell_;
}

}  // namespace cellfs
