#include "cluster/regionserver/writes.h"

#include "cluster/protocol/last_put.h"
#include "store/bulk/bulk_import.h"
#include "store/bulk/move_directory.h"
#include "store/engine/row_writes.h"

namespace cellfs {
namespace {

using region_call::Written;

constexpr uint64_t kUsualBytes = 256;

}  // namespace

template <typename Write, typename Recall>
Written Writes::Once(const region_call::RequestId& request, bool sync, const Write& write, const Recall& recall) {
  const std::vector<Extent> chunks = std::exchange(chunks_, {});
  const Receipts::Turn turn(replica_.receipts(), request);
  Written written;
  if (std::optional<Receipt> receipt = turn.Applied()) {
    written = {{.commit = receipt->commit, .counters = std::move(receipt->counters)}, true};
    recall(written.result);
  } else {
    try {
      written.result = write([&](Batch& batch, std::span<const int64_t> counters) { turn.Sign(batch, counters); });
    } catch (const Error&) {
      // A refusal is a read: it tells of what others wrote.
      Acknowledge(false);
      throw;
    }
    written.has_receipt = turn.Applied().has_value();
  }
  Acknowledge(sync);
  written.server = replica_.server();
  return written;
}

Written Writes::operator()(const region_call::Mutate& call) {
  const Mutation& mutation = call.mutation;
  const ServedRows::Pass pass = replica_.served().Enter(call.table, mutation.row);
  Written written = Once(
      call.request, call.sync,
      [&](const Rider& rider) { return Mutate(core_, replica_.engine().upkeep(), call.table, mutation, rider); },
      [&](MutationResult& result) {
        if (const Column* column = LastPutColumn(mutation)) RecallPut({call.table, mutation.row, *column}, result);
      });
  if (!mutation.keep_directories) written.result.previous.reset();
  return written;
}

Written Writes::operator()(const region_call::MoveCell& call) {
  const ServedRows::Pass source = replica_.served().Enter(call.from.table, call.from.row);
  const ServedRows::Pass target = replica_.served().Enter(call.to.table, call.to.row);
  const auto move = [&](const Rider& rider) {
    return replica_.engine().upkeep().Write(kUsualBytes, WriteKind::kAdds, [&] {
      return MoveCell(core_, call.from, call.to, call.if_exists, call.first, rider);
    });
  };
  return Once(call.request, call.sync, move, [&](MutationResult& result) { RecallPut(call.to, result); });
}

Written Writes::operator()(const region_call::MoveDirectory& call) {
  const ServedRows::Pass source = replica_.served().Enter(call.from.table, call.from.row);
  const ServedRows::Pass target = replica_.served().Enter(call.to.table, call.to.row);
  const auto move = [&](const Rider& rider) {
    Upkeep& upkeep = replica_.engine().upkeep();
    upkeep.Write(kUsualBytes, WriteKind::kAdds,
                 [&] { MoveDirectory(core_, upkeep, call.from, call.to, call.if_exists, rider); });
    return MutationResult{.commit = core_.clock().Peek()};
  };
  return Once(call.request, call.sync, move, [](MutationResult&) {});
}

Extent Writes::operator()(const region_call::WriteChunk& call) {
  return chunks_.emplace_back(replica_.engine().WriteChunk(call.table, call.bytes));
}

std::optional<Receipt> Writes::operator()(const region_call::Settle& call) {
  const ServedRows::Pass pass = replica_.served().Enter(call.table, call.row);
  // A turn shuts out earlier attempts. A write that was answered has none left, and its slot may be busy with the next.
  std::optional<Receipt> receipt = replica_.receipts().Applied(call.request);
  if (!receipt) receipt = Receipts::Turn(replica_.receipts(), call.request).Applied();
  Acknowledge(true);
  return receipt;
}

Done Writes::operator()(const region_call::BeginImport& call) {
  import_table_ = call.table;
  import_ = MakeImport(core_, replica_.engine().upkeep(), call.table, call.attributes,
                       [this](Batch& batch, std::span<const int64_t> rows) { import_turn_->Sign(batch, rows); });
  for (const Family& family : call.families) import_->UseFamily(family);
  import_families_ = call.families.size();
  return {};
}

Done Writes::operator()(const region_call::AddToImport& call) {
  if (!import_) throw Error(Fault::kInvalid, "no import has begun");
  region_call::ImportedItem item;
  for (Decoder in(call.items); !in.done();) {
    WireReader(in, &packs_)(item);
    if (static_cast<size_t>(item.family) >= import_families_) Decoder::Fail();
    if (item.row) import_->BeginRecord(*item.row);
    import_->Add({item.family,
                  item.qualifier,
                  {item.extents, item.tail},
                  item.timestamp,
                  item.ttl,
                  item.attributes ? &*item.attributes : nullptr});
  }
  chunks_.clear();
  return {};
}

region_call::EndImport::Answer Writes::operator()(const region_call::EndImport& call) {
  const std::unique_ptr<Import> import = std::move(import_);
  if (!import) throw Error(Fault::kInvalid, "no import has begun");
  if (!call.request) return {import->Rehearse().rows};
  const ServedRows::Pass pass = replica_.served().Enter(import_table_, call.rows);
  const Receipts::Turn turn(replica_.receipts(), *call.request);
  import_turn_ = &turn;
  const uint64_t rows = import->Commit().rows;
  Acknowledge(call.sync);
  return {rows, replica_.server()};
}

// The values would double the log, so they are read back from the table's history.
void Writes::RecallPut(const CellAddress& cell, MutationResult& result) const {
  const auto versions_at = [&](Timestamp time) {
    try {
      return replica_.engine().Read(cell.table, PastTime{time})->Versions(cell.row, cell.column);
    } catch (const Error& error) {
      if (error.fault() != Fault::kOutOfRange) throw;
      return replica_.engine().Read(cell.table)->Versions(cell.row, cell.column);
    }
  };
  for (Version& version : versions_at(result.commit)) {
    if (!result.written && version.commit == result.commit) result.written = std::move(version);
  }
  for (Version& version : versions_at(result.commit - 1)) {
    if (!result.previous && version.commit < result.commit) result.previous = std::move(version);
  }
}

void Writes::Acknowledge(bool sync) const {
  if (sync || life_.presence().options().sync) {
    core_.log().Sync();
  } else {
    core_.log().Flush();
  }
}

}  // namespace cellfs
