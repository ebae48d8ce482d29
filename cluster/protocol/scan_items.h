#pragma once

#include "cluster/protocol/wire.h"
#include "store/model/scan.h"

namespace cellfs {

// The rows and cells of one batch of a scan:
//
//   row:   0 | key          or  1 | key | attributes
//   cell:  2 + flags | family? | qualifier | commit - previous commit | timestamp - commit | tail | the unusual rest?

class ScanItemWriter {
 public:
  ScanItemWriter(Encoder& out, PackNames& packs) : out_(out), packs_(packs) {}

  void Row(std::string_view key, const Attributes& attributes = {});
  void Cell(const ScannedCell& cell, EntryType type, ScanDetail detail);

 private:
  Encoder& out_;
  PackNames& packs_;
  std::string family_;
  Timestamp commit_ = 0;
};

class ScanItemReader {
 public:
  explicit ScanItemReader(std::string_view items = {}) : in_(items) {}

  [[nodiscard]] bool done() const { return in_.done(); }
  // Unless done.
  [[nodiscard]] bool at_row() const { return static_cast<uint8_t>(in_.rest().front()) < 2; }

  std::string_view Row(Attributes& attributes);
  // Valid until the next call. Its row is not set.
  RawCell& Cell(PackNames& packs);

 private:
  Decoder in_;
  RawCell cell_;
  std::vector<Extent> extents_;
  bool unusual_ = false;
};

}  // namespace cellfs
