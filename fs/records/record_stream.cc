#include "fs/records/record_stream.h"

#include <cstring>

#include "store/model/error.h"

namespace cellfs {
namespace {

enum class FrameType : uint8_t { kBegin, kFamily, kLeadingBytes, kRecord, kEnd };

using FrameSize = uint32_t;
using FamilySize = uint8_t;
using KeySize = uint16_t;
using ValueSize = uint32_t;

constexpr std::string_view kSignature = "cellfs records 1";
// Each cell repeats its column, so a frame may be larger than the text of its record.
constexpr size_t kMaxFrameSize = 4 * kMaxRecordSize;
// More than the fields of any frame take, but for its bytes and its cells.
constexpr size_t kFrameOverhead = 64;
constexpr size_t kCellOverhead = sizeof(FamilySize) + sizeof(KeySize) + sizeof(ValueSize);

Error BadStream() {
  return Error(Fault::kInvalid, "this is not the stream that this version of cellfs import sends")
      .WithRemedy("use the cellfs that made the mount, or write text to @import.csv, @import.tsv or @import.jsonl");
}

// Appends one frame, and makes room only once.
class FrameWriter {
 public:
  FrameWriter(std::string& out, FrameType type, size_t bytes) : out_(out), start_(out.size()) {
    if (bytes + kFrameOverhead > kMaxFrameSize) throw Error(Fault::kTooLarge, "the record has too many cells");
    out.resize(start_ + kFrameOverhead + bytes);
    next_ = out.data() + start_ + sizeof(FrameSize);
    Field(type);
  }
  FrameWriter(const FrameWriter&) = delete;
  FrameWriter& operator=(const FrameWriter&) = delete;
  ~FrameWriter() {
    out_.resize(static_cast<size_t>(next_ - out_.data()));
    next_ = out_.data() + start_;
    Field(static_cast<FrameSize>(out_.size() - start_ - sizeof(FrameSize)));
  }

  template <typename Plain>
  void Field(Plain value) {
    std::memcpy(next_, &value, sizeof value);
    next_ += sizeof value;
  }
  template <typename Plain>
  void Field(std::optional<Plain> value) {
    Field<uint8_t>(value.has_value());
    if (value) Field(*value);
  }
  template <typename Size>
  void Bytes(std::string_view bytes) {
    Field(static_cast<Size>(bytes.size()));
    next_ += bytes.copy(next_, bytes.size());
  }

 private:
  std::string& out_;
  size_t start_;
  char* next_;
};

class FrameReader {
 public:
  explicit FrameReader(std::string_view bytes) : rest_(bytes) {}

  template <typename Plain>
  Plain Get() {
    Plain value{};
    std::memcpy(&value, Take(sizeof value).begin(), sizeof value);
    return value;
  }
  template <typename Plain>
  void Field(Plain& value) {
    value = Get<Plain>();
  }
  template <typename Plain>
  void Field(std::optional<Plain>& value) {
    value = Get<uint8_t>() != 0 ? std::optional(Get<Plain>()) : std::nullopt;
  }
  template <typename Size>
  std::string_view Bytes() {
    return Take(Get<Size>());
  }
  [[nodiscard]] bool empty() const { return rest_.empty(); }

 private:
  std::string_view Take(size_t size) {
    if (size > rest_.size()) throw BadStream();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

// Each serves both directions, so the two cannot drift apart.
void SettingsFields(auto& frame, auto& settings) {
  frame.Field(settings.versions);
  frame.Field(settings.min_versions);
  frame.Field(settings.ttl);
  frame.Field(settings.compression);
}

void AttributeFields(auto& frame, auto& attributes) {
  frame.Field(attributes.mode);
  frame.Field(attributes.uid);
  frame.Field(attributes.gid);
  frame.Field(attributes.mtime_ns);
}

void ReadRecord(FrameReader& frame, Record& record) {
  record.row = frame.Bytes<KeySize>();
  frame.Field(record.timestamp);
  frame.Field(record.ttl);
  if (record.ttl && *record.ttl <= Duration::zero()) throw BadStream();
  record.attributes.reset();
  if (frame.Get<uint8_t>() != 0) AttributeFields(frame, record.attributes.emplace());
  record.cells.clear();
  while (!frame.empty()) {
    record.cells.push_back({frame.Bytes<FamilySize>(), frame.Bytes<KeySize>(), frame.Bytes<ValueSize>()});
  }
}

}  // namespace

RecordEncoder::RecordEncoder(ImportMode mode) {
  FrameWriter frame(bytes_, FrameType::kBegin, kSignature.size());
  frame.Bytes<KeySize>(kSignature);
  frame.Field(mode);
}

void RecordEncoder::Declare(const Family& family) {
  FrameWriter frame(bytes_, FrameType::kFamily, family.name.size());
  frame.Bytes<FamilySize>(family.name);
  SettingsFields(frame, family.settings);
}

void RecordEncoder::AddLeadingBytes(std::string_view bytes) {
  FrameWriter(bytes_, FrameType::kLeadingBytes, bytes.size()).Bytes<ValueSize>(bytes);
}

void RecordEncoder::Add(const Record& record) {
  size_t size = record.row.size();
  for (const RecordCell& cell : record.cells) {
    size += kCellOverhead + cell.family.size() + cell.qualifier.size() + cell.value.size();
  }
  FrameWriter frame(bytes_, FrameType::kRecord, size);
  frame.Bytes<KeySize>(record.row);
  frame.Field(record.timestamp);
  frame.Field(record.ttl);
  frame.Field<uint8_t>(record.attributes.has_value());
  if (record.attributes) AttributeFields(frame, *record.attributes);
  for (const RecordCell& cell : record.cells) {
    frame.Bytes<FamilySize>(cell.family);
    frame.Bytes<KeySize>(cell.qualifier);
    frame.Bytes<ValueSize>(cell.value);
  }
}

void RecordEncoder::End() { const FrameWriter frame(bytes_, FrameType::kEnd, 0); }

void RecordDecoder::Feed(std::string_view bytes) {
  while (!bytes.empty()) {
    if (const size_t size = partial_.empty() ? NeededFor(bytes) : 0; size > 0 && size <= bytes.size()) {
      TakeFrame(bytes.substr(0, size));
      bytes.remove_prefix(size);
      continue;
    }
    const std::string_view more = bytes.substr(0, NeededFor(partial_) - partial_.size());
    partial_ += more;
    bytes.remove_prefix(more.size());
    if (partial_.size() == NeededFor(partial_)) {
      TakeFrame(partial_);
      partial_.clear();
    }
  }
}

void RecordDecoder::Finish() {
  if (!AtRecordBoundary()) throw Error(Fault::kInvalid, "cellfs import stopped before the end of its input");
}

size_t RecordDecoder::NeededFor(std::string_view start) const {
  if (start.size() < sizeof(FrameSize)) return sizeof(FrameSize);
  const auto size = FrameReader(start).Get<FrameSize>();
  if (size > (stage_ == Stage::kBegun ? kMaxFrameSize : kFrameOverhead)) throw BadStream();
  return sizeof size + size;
}

void RecordDecoder::TakeFrame(std::string_view bytes) {
  FrameReader frame(bytes.substr(sizeof(FrameSize)));
  const auto type = frame.Get<FrameType>();
  if (stage_ != (type == FrameType::kBegin ? Stage::kFresh : Stage::kBegun)) throw BadStream();
  if (type == FrameType::kRecord) {
    ReadRecord(frame, record_);
    sink_.Add(record_);
  } else if (type == FrameType::kLeadingBytes) {
    sink_.AddLeadingBytes(frame.Bytes<ValueSize>());
  } else if (type == FrameType::kFamily) {
    Family family{.name = std::string(frame.Bytes<FamilySize>())};
    SettingsFields(frame, family.settings);
    if (family.settings.compression > Compression::kZstd) throw BadStream();
    sink_.Declare(family);
  } else if (type == FrameType::kBegin && frame.Bytes<KeySize>() == kSignature) {
    frame.Field(mode_);
    stage_ = Stage::kBegun;
  } else if (type == FrameType::kEnd) {
    stage_ = Stage::kEnded;
  } else {
    throw BadStream();
  }
}

}  // namespace cellfs
