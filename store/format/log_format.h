#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "store/format/entry.h"
#include "store/format/extents.h"

namespace cellfs {

enum class RegionId : uint64_t {};
enum class FamilyId : uint32_t {};

// A log is a sequence of records:
//
//   u32 payload size | u32 check of the size | u64 checksum of the payload | payload
//
// Both checks take the record's offset as their seed, so a log that is stored as a value never reads as records.
// A payload begins with its type.
enum class RecordType : uint8_t {
  kHeader,  // u32 version | previous log, or 0 | that log's length. The first record.
  kCommit,  // u64 commit | section...
  kSynced,  // How many bytes of this log have reached the disk.
};

inline constexpr size_t kRecordHeaderSize = 16;

// Fills in the header that `record` begins with.
void SealRecord(std::span<char> record, uint64_t offset);

struct LogHeader {
  FileId previous{};
  uint64_t previous_length = 0;
};

// Each leaves a record in `out`, to be sealed.
void EncodeHeaderRecord(const LogHeader& header, Encoder& out);
void EncodeSyncedRecord(uint64_t length, Encoder& out);

struct RegionTag {
  RegionId region{};
  uint64_t epoch = 0;
  bool rows_changed = false;  // A row came or went.

  bool operator==(const RegionTag&) const = default;
};

// Builds a kCommit record, whose sections are:
//
//   0 | region | epoch | rows changed    What follows is for this region.
//   1 | row                              What follows is for this row.
//   2 | family | body size | body        An entry.
//   3 | extents                          Chunks that the record needs, and that had not reached the disk.
class CommitRecordBuilder {
 public:
  void Begin(Timestamp commit);
  void AddRegion(const RegionTag& tag);
  void AddEntry(FamilyId family, std::string_view row, std::string_view body);
  void AddUnsyncedChunks(const StoredValue& chunks);
  [[nodiscard]] std::span<char> record() { return {out_.data(), out_.size()}; }

 private:
  Encoder out_;
  std::string_view row_;
  bool has_row_ = false;
};

struct LoggedEntry {
  RegionTag tag;
  FamilyId family{};
  std::string_view row;
  std::string_view body;
};

struct CommitRecord {
  uint64_t offset = 0;
  Timestamp commit = 0;
  std::vector<LoggedEntry> entries;
  std::vector<StoredExtent> unsynced_chunks;

  // Reuses this object's memory.
  void Decode(std::string_view payload);
};

// Visits the extents, other than holes, of the entry with this body.
void EachExtent(std::string_view body, const std::function<void(const StoredExtent&)>& visit);

// What the bytes of one log hold.
struct LogContents {
  struct Gap {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  std::optional<LogHeader> header;
  uint64_t length = 0;  // Without a torn tail.
  uint64_t synced = 0;  // This much is known to have reached the disk.
  // Bytes that are no record, where no crash explains that.
  std::vector<Gap> damage;

  // `name` is for messages.
  static LogContents Survey(std::string_view bytes, std::string_view name);
};

// Visits the commits that begin in `bytes`, passing over damage.
void EachCommit(std::string_view bytes, const std::function<void(const CommitRecord&)>& visit);

}  // namespace cellfs
