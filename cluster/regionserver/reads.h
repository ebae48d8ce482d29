#pragma once

#include "cluster/regionserver/life.h"

namespace cellfs {

// One connection's reads of rows.
class Reads {
 public:
  Reads(Life& life, PackNames& packs) : life_(life), replica_(life.replica()), packs_(packs) {}

  region_call::Description operator()(const region_call::Describe& call);
  std::vector<RegionSummary> operator()(const region_call::GetRegions& call);
  std::optional<Version> operator()(const region_call::GetNewest& call);
  std::vector<Version> operator()(const region_call::GetVersions& call);
  std::optional<Directory> operator()(const region_call::GetDirectory& call);
  std::vector<Column> operator()(const region_call::GetColumns& call);
  std::string_view operator()(const region_call::ReadChunk& call);
  region_call::ScanBatch operator()(const region_call::OpenScan& call);
  region_call::ScanBatch operator()(const region_call::ContinueScan& call);

 private:
  struct OpenedScan {
    TableId table{};
    RowRange rows;
    ScanSpec spec;
    Timestamp time = 0;
    std::unique_ptr<Scanner> scanner;  // Or else the next.
    std::unique_ptr<RawScanner> raw_scanner;
    std::optional<std::pair<std::string, region_call::CellKey>> resume;
    std::string raw_row;
    bool within_row = false;
    size_t batch_bytes = 0;
  };

  enum class Pin : bool { kNo, kYes };

  // `rows` is a row or a list of ranges. With a pin, a read at the result's time sees exactly the same.
  template <typename Rows>
  ViewBasis BasisOf(const region_call::Source& source, const Rows& rows, Pin pin = Pin::kNo);
  ViewBasis Choose(const region_call::Source& source, Pin pin);
  region_call::ScanBatch NextBatch();
  void FillWithRows(region_call::ScanBatch& batch);
  void FillWithEntries(region_call::ScanBatch& batch);

  Life& life_;
  Replica& replica_;
  PackNames& packs_;
  Encoder buffer_;
  std::optional<OpenedScan> scan_;
};

}  // namespace cellfs
