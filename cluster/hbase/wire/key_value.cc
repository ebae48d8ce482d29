#include "cluster/hbase/wire/key_value.h"

#include <boost/endian/conversion.hpp>
#include <cstring>

#include "cluster/hbase/wire/fields.h"
#include "cluster/hbase/wire/message.h"
#include "store/model/error.h"

namespace cellfs::hbase {
namespace {

constexpr size_t kSizesBytes = 12;
constexpr size_t kKeyEndBytes = 9;
constexpr size_t kKeyOverhead = 3 + kKeyEndBytes;

std::string_view Take(std::string_view& bytes, size_t size) {
  if (size > bytes.size()) ThrowMalformed("cell");
  const std::string_view taken(bytes.data(), size);
  bytes.remove_prefix(size);
  return taken;
}

template <typename T>
T TakeNumber(std::string_view& bytes) {
  T number = 0;
  std::memcpy(&number, Take(bytes, sizeof number).data(), sizeof number);
  return boost::endian::big_to_native(number);
}

template <typename T>
void PutNumber(char*& out, uint64_t number) {
  const T big = boost::endian::native_to_big(static_cast<T>(number));
  std::memcpy(out, &big, sizeof big);
  out += sizeof big;
}

void PutBytes(char*& out, std::string_view bytes) { out += bytes.copy(out, bytes.size()); }

CellType TypeOf(uint64_t code) {
  using enum CellType;
  for (const CellType type : {kPut, kDelete, kDeleteFamilyVersion, kDeleteColumn, kDeleteFamily}) {
    if (code == static_cast<uint64_t>(type)) return type;
  }
  ThrowMalformed("cell type");
}

Millis TimeOf(uint64_t number) {
  if (number > kServerTime) ThrowMalformed("timestamp");
  return static_cast<Millis>(number);
}

}  // namespace

size_t KeyValue::EncodedSize() const {
  return kSizesBytes + kKeyOverhead + row.size() + family.size() + qualifier.size() + value.size();
}

std::strong_ordering CompareColumns(const KeyValue& one, const KeyValue& other) {
  return std::tie(one.row, one.family, one.qualifier) <=> std::tie(other.row, other.family, other.qualifier);
}

std::strong_ordering CompareKeys(const KeyValue& one, const KeyValue& other) {
  const auto order = CompareColumns(one, other);
  return std::is_neq(order) ? order : std::tie(other.timestamp, other.type) <=> std::tie(one.timestamp, one.type);
}

void CheckCell(const KeyValue& cell) {
  CheckRowKey(cell.row);
  CheckQualifier(cell.qualifier);
  if (cell.family.size() > INT8_MAX) throw Error(Fault::kNameTooLong, "a family's name has at most 127 bytes in HBase");
  if (cell.EncodedSize() > kMaxCellSize) {
    throw Error(Fault::kTooLarge, "a cell holds at most 10 MiB in HBase, with its key")
        .WithRemedy("spread the data over several cells");
  }
}

void AppendCell(std::string& block, const KeyValue& cell) {
  const size_t size = cell.EncodedSize();
  block.resize(block.size() + size);
  char* out = &block[block.size() - size];
  PutNumber<uint32_t>(out, size - sizeof(uint32_t));
  PutNumber<uint32_t>(out, size - kSizesBytes - cell.value.size());
  PutNumber<uint32_t>(out, cell.value.size());
  PutNumber<uint16_t>(out, cell.row.size());
  PutBytes(out, cell.row);
  PutNumber<uint8_t>(out, cell.family.size());
  PutBytes(out, cell.family);
  PutBytes(out, cell.qualifier);
  PutNumber<uint64_t>(out, cell.timestamp);
  PutNumber<uint8_t>(out, static_cast<uint8_t>(cell.type));
  PutBytes(out, cell.value);
}

KeyValue TakeCell(std::string_view& block) {
  std::string_view bytes = Take(block, TakeNumber<uint32_t>(block));
  const auto key_size = TakeNumber<uint32_t>(bytes);
  const auto value_size = TakeNumber<uint32_t>(bytes);
  std::string_view key = Take(bytes, key_size);
  KeyValue cell{.value = Take(bytes, value_size)};
  cell.row = Take(key, TakeNumber<uint16_t>(key));
  cell.family = Take(key, TakeNumber<uint8_t>(key));
  cell.qualifier = Take(key, key.size() - kKeyEndBytes);
  cell.timestamp = TimeOf(TakeNumber<uint64_t>(key));
  cell.type = TypeOf(TakeNumber<uint8_t>(key));
  return cell;
}

void DecodeCells(std::string_view block, std::vector<KeyValue>& out) {
  while (!block.empty()) out.push_back(TakeCell(block));
}

KeyValue DecodeCellMessage(std::string_view message) {
  const Fields cell(message);
  return {cell.Bytes(pb::Cell::kRow),           cell.Bytes(pb::Cell::kFamily),
          cell.Bytes(pb::Cell::kQualifier),     TimeOf(cell.Number(pb::Cell::kTimestamp)),
          TypeOf(cell.Number(pb::Cell::kType)), cell.Bytes(pb::Cell::kValue)};
}

Timestamp ExactTimestamp(const KeyValue& cell) {
  if (cell.timestamp > kLastMillis) {
    throw Error(Fault::kOutOfRange, "{} of row {} has the timestamp {}, and cellfs holds none past {} ms",
                NameOfColumn(cell.family, cell.qualifier), Quoted(cell.row), cell.timestamp, kLastMillis)
        .WithRemedy("read its newest value, which needs no timestamp");
  }
  return cell.timestamp * kMillisecond.count();
}

Version VersionOf(const KeyValue& newest) {
  const Timestamp time = NearestTimestamp(newest.timestamp);
  return {{.timestamp = time, .commit = time}, Value::Of(std::string(newest.value))};
}

std::string NameOfColumn(std::string_view family, std::string_view qualifier) {
  return Quoted(fmt::format("{}:{}", family, qualifier));
}

}  // namespace cellfs::hbase
