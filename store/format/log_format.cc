#include "store/format/log_format.h"

#include <algorithm>

namespace cellfs {
namespace {

enum class Section : uint8_t { kRegion, kRow, kEntry, kUnsyncedChunks };

uint32_t SizeCheck(uint32_t size, uint64_t offset) {
  // Odd, so that no run of zeros passes.
  return static_cast<uint32_t>((((offset << 32) + offset + size) * 0x9e3779b97f4a7c15) >> 32) | 1;
}

void BeginRecord(RecordType type, Encoder& out) {
  out.Clear();
  out.Extend(kRecordHeaderSize);
  out.Byte(static_cast<uint8_t>(type));
}

std::optional<std::string_view> PayloadAt(std::string_view bytes, uint64_t offset) {
  if (bytes.size() - offset <= kRecordHeaderSize) return std::nullopt;
  Decoder in(bytes.substr(offset));
  const auto size = in.Fixed<uint32_t>();
  if (in.Fixed<uint32_t>() != SizeCheck(size, offset)) return std::nullopt;
  const auto checksum = in.Fixed<uint64_t>();
  if (size == 0 || size > in.rest().size()) return std::nullopt;
  const std::string_view payload = in.Raw(size);
  return Checksum(payload, offset) == checksum ? std::optional(payload) : std::nullopt;
}

template <typename Visit>
void EachRecord(std::string_view bytes, Visit visit) {
  for (uint64_t offset = 0; offset < bytes.size();) {
    if (const auto payload = PayloadAt(bytes, offset)) {
      visit(offset, static_cast<RecordType>(payload->front()), *payload);
      offset += kRecordHeaderSize + payload->size();
    } else {
      ++offset;
    }
  }
}

// A power cut can keep a later sector and lose an earlier one, which then reads as zeros up to its end.
bool LooksUnwritten(std::string_view bytes, const LogContents::Gap& gap) {
  constexpr uint64_t kSector = 512;
  for (uint64_t end = (gap.offset / kSector + 1) * kSector; end <= gap.offset + gap.size; end += kSector) {
    const uint64_t begin = std::max(gap.offset, end - sizeof(uint64_t));
    if (bytes.substr(begin, end - begin).find_first_not_of('\0') == std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

void SealRecord(std::span<char> record, uint64_t offset) {
  const std::string_view payload(record.data() + kRecordHeaderSize, record.size() - kRecordHeaderSize);
  const auto size = static_cast<uint32_t>(payload.size());
  const struct {
    uint32_t size;
    uint32_t size_check;
    uint64_t checksum;
  } header{size, SizeCheck(size, offset), Checksum(payload, offset)};
  static_assert(sizeof header == kRecordHeaderSize);
  std::memcpy(record.data(), &header, sizeof header);
}

void EncodeHeaderRecord(const LogHeader& header, Encoder& out) {
  BeginRecord(RecordType::kHeader, out);
  out.Fixed(kFormatVersion);
  out.Varint(static_cast<uint64_t>(header.previous));
  out.Varint(header.previous_length);
}

void EncodeSyncedRecord(uint64_t length, Encoder& out) {
  BeginRecord(RecordType::kSynced, out);
  out.Varint(length);
}

void CommitRecordBuilder::Begin(Timestamp commit) {
  constexpr size_t kLargestKeptBuffer = 1 << 20;
  if (out_.size() > kLargestKeptBuffer) out_ = {};
  BeginRecord(RecordType::kCommit, out_);
  out_.Fixed(static_cast<uint64_t>(commit));
  has_row_ = false;
}

void CommitRecordBuilder::AddRegion(const RegionTag& tag) {
  out_.Byte(static_cast<uint8_t>(Section::kRegion));
  out_.Varint(static_cast<uint64_t>(tag.region));
  out_.Varint(tag.epoch);
  out_.Byte(tag.rows_changed ? 1 : 0);
}

void CommitRecordBuilder::AddEntry(FamilyId family, std::string_view row, std::string_view body) {
  if (!has_row_ || row != row_) {
    out_.Byte(static_cast<uint8_t>(Section::kRow));
    out_.Bytes(row);
    row_ = row;
    has_row_ = true;
  }
  out_.Byte(static_cast<uint8_t>(Section::kEntry));
  out_.Varint(static_cast<uint32_t>(family));
  out_.Bytes(body);
}

void CommitRecordBuilder::AddUnsyncedChunks(const StoredValue& chunks) {
  out_.Byte(static_cast<uint8_t>(Section::kUnsyncedChunks));
  chunks.Encode(out_);
}

void CommitRecord::Decode(std::string_view payload) {
  Decoder in(payload);
  in.Byte();
  commit = static_cast<Timestamp>(in.Fixed<uint64_t>());
  if (commit <= 0) Decoder::Fail();
  entries.clear();
  unsynced_chunks.clear();
  LoggedEntry entry;
  while (!in.done()) {
    switch (static_cast<Section>(in.Byte())) {
      case Section::kRegion:
        entry.tag = {static_cast<RegionId>(in.Varint()), in.Varint(), in.Byte() != 0};
        break;
      case Section::kRow:
        entry.row = in.Bytes();
        break;
      case Section::kEntry:
        entry.family = static_cast<FamilyId>(in.Varint());
        entry.body = in.Bytes();
        entries.push_back(entry);
        break;
      case Section::kUnsyncedChunks:
        unsynced_chunks = StoredValue::Decode(in).extents;
        break;
      default:
        Decoder::Fail();
    }
  }
}

void EachExtent(std::string_view body, const std::function<void(const StoredExtent&)>& visit) {
  Entry entry;
  Decoder in(body);
  DecodeBody(in, 0, 0, entry);
  if (!entry.chunked) return;
  for (const StoredExtent& extent : StoredValue::Decode(entry.value).extents) {
    if (extent.pack != FileId{}) visit(extent);
  }
}

LogContents LogContents::Survey(std::string_view bytes, std::string_view name) {
  LogContents log;
  std::vector<Gap> gaps;
  EachRecord(bytes, [&](uint64_t offset, RecordType type, std::string_view payload) {
    if (offset > log.length) gaps.push_back({log.length, offset - log.length});
    log.length = offset + kRecordHeaderSize + payload.size();
    Decoder in(payload.substr(1));
    if (type == RecordType::kSynced) log.synced = in.Varint();
    if (type == RecordType::kHeader) {
      CheckFormatVersion(in.Fixed<uint32_t>(), name);
      log.header = {static_cast<FileId>(in.Varint()), in.Varint()};
    }
  });
  for (const Gap& gap : gaps) {
    if (gap.offset >= log.synced && LooksUnwritten(bytes, gap)) {
      log.length = gap.offset;
      break;
    }
    log.damage.push_back(gap);
  }
  return log;
}

void EachCommit(std::string_view bytes, const std::function<void(const CommitRecord&)>& visit) {
  CommitRecord record;
  EachRecord(bytes, [&](uint64_t offset, RecordType type, std::string_view payload) {
    if (type != RecordType::kCommit) return;
    record.Decode(payload);
    record.offset = offset;
    visit(record);
  });
}

}  // namespace cellfs
