#pragma once

#include "cluster/regionserver/life.h"

namespace cellfs {

// One connection's writes of rows.
class Writes {
 public:
  Writes(Life& life, PackNames& packs) : life_(life), replica_(life.replica()), core_(replica_.core()), packs_(packs) {}

  region_call::Written operator()(const region_call::Mutate& call);
  region_call::Written operator()(const region_call::MoveCell& call);
  region_call::Written operator()(const region_call::MoveDirectory& call);
  Extent operator()(const region_call::WriteChunk& call);
  std::optional<Receipt> operator()(const region_call::Settle& call);
  Done operator()(const region_call::BeginImport& call);
  Done operator()(const region_call::AddToImport& call);
  region_call::EndImport::Answer operator()(const region_call::EndImport& call);

 private:
  // Runs `write` with a rider for its receipt, unless it has run before. Then `recall` completes its first result.
  template <typename Write, typename Recall>
  region_call::Written Once(const region_call::RequestId& request, bool sync, const Write& write, const Recall& recall);
  void RecallPut(const CellAddress& cell, MutationResult& result) const;
  void Acknowledge(bool sync) const;

  Life& life_;
  Replica& replica_;
  Core& core_;
  PackNames& packs_;
  std::vector<Extent> chunks_;

  TableId import_table_{};
  size_t import_families_ = 0;
  const Receipts::Turn* import_turn_ = nullptr;
  std::unique_ptr<Import> import_;
};

}  // namespace cellfs
