#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fs/records/record.h"

// The calls of a RecordSink as bytes, which is how `cellfs import` hands what it parsed to the daemon.
// Both ends are on one machine and nothing is stored, so numbers are in the machine's byte order.
//
//   stream:  Begin (Family | LeadingBytes | Record)* End
//   frame:   size of the rest: u32 | type: u8 | its fields
//   bytes:   size | that many bytes
//   option:  0: u8, or 1: u8 | the value

namespace cellfs {

enum class ImportMode : uint8_t { kStore, kRehearse };

class RecordEncoder : public RecordSink {
 public:
  explicit RecordEncoder(ImportMode mode);

  void Declare(const Family& family) override;
  void AddLeadingBytes(std::string_view bytes) override;
  // The keys and family names must be within their limits.
  void Add(const Record& record) override;
  // A stream without this commits nothing.
  void End();

  // What is encoded so far. The caller takes it away.
  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

class RecordDecoder : public RecordReader {
 public:
  explicit RecordDecoder(RecordSink& sink) : sink_(sink) {}

  void Feed(std::string_view bytes) override;
  [[nodiscard]] bool AtRecordBoundary() const override { return stage_ != Stage::kBegun && partial_.empty(); }
  void Finish() override;

  [[nodiscard]] ImportMode mode() const { return mode_; }

 private:
  enum class Stage : uint8_t { kFresh, kBegun, kEnded };

  // How many bytes the frame that begins these has in all, or at least its size has.
  [[nodiscard]] size_t NeededFor(std::string_view start) const;
  void TakeFrame(std::string_view bytes);

  RecordSink& sink_;
  Stage stage_ = Stage::kFresh;
  ImportMode mode_ = ImportMode::kStore;
  std::string partial_;
  Record record_;
};

}  // namespace cellfs
