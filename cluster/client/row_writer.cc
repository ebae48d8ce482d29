#include "cluster/client/row_writer.h"

#include <algorithm>
#include <random>

#include "cluster/protocol/last_put.h"

namespace cellfs {
namespace {

using region_call::RequestId;

bool HasLargeValue(const Operation& operation) {
  const auto* put = std::get_if<Put>(&operation);
  return put && IsLarge(put->value);
}

const Column* LastPutOf(const region_call::Mutate& call) { return LastPutColumn(call.mutation); }
const Column* LastPutOf(const region_call::MoveCell& call) { return &call.to.column; }
const Column* LastPutOf(const region_call::MoveDirectory& /*call*/) { return nullptr; }

}  // namespace

// The next request of a slot that is idle.
class RowWriter::Slot {
 public:
  explicit Slot(RowWriter& writer) : writer_(writer) {
    const std::lock_guard lock(writer.mutex_);
    auto& idle = writer.idle_slots_;
    const auto is_free = [&](const RequestId& it) { return !writer.unsynced_slots_.contains(it.slot); };
    const auto free = std::ranges::find_if(idle.rbegin(), idle.rend(), is_free).base();
    if (free == idle.begin()) {
      request_ = NewSlot();
    } else {
      request_ = *std::prev(free);
      idle.erase(std::prev(free));
    }
  }
  Slot(Slot&&) = delete;
  ~Slot() {
    const std::lock_guard lock(writer_.mutex_);
    writer_.idle_slots_.push_back({request_.slot, request_.number + 1});
  }

  [[nodiscard]] const RequestId& request() const { return request_; }

 private:
  RowWriter& writer_;
  RequestId request_;
};

template <typename Call>
MutationResult RowWriter::Send(const Address& server, TableId table, std::string_view row, Call& call,
                               std::vector<Operation>* operations) {
  RemotePacks packs(router_, table, row);
  const auto ask = [&](RpcLine& line) {
    ++call.request.attempt;
    region_call::Written written = router_->Ask(line, call, &packs);
    line.set_occupied(false);
    if (written.has_receipt && !call.sync) NoteWritten(written.server, table, row, call.request, written.result.commit);
    if (const Column* column = LastPutOf(call)) {
      for (auto* version : {&written.result.written, &written.result.previous}) packs.Follow(*column, *version);
    }
    return std::move(written.result);
  };
  RpcLine line(router_->rpc(), server);
  if (!operations || std::ranges::none_of(*operations, HasLargeValue)) return ask(line);

  const std::vector<Operation> given = *operations;
  // A value may name chunks that the row's present server does not hold. Then it gets their bytes.
  for (bool all = false;; all = true) {
    try {
      for (Operation& operation : *operations) {
        if (HasLargeValue(operation)) packs.Upload(line, std::get<Put>(operation).value, all);
      }
      return ask(line);
    } catch (const Error& error) {
      *operations = given;
      if (all || error.fault() != Fault::kStale) throw;
    }
  }
}

MutationResult RowWriter::Mutate(TableId table, const Mutation& mutation) {
  CheckRowKey(mutation.row);
  if (table == kMetaTable) throw Error(Fault::kReadOnly, "the namespace {} is read-only", kSystemNamespaceName);
  std::vector<Family> named;
  for (const Operation& operation : mutation.operations) {
    if (const auto* put = std::get_if<Put>(&operation)) CheckValueSize(put->value.size());
    if (const auto* make = std::get_if<MakeDirectory>(&operation); make && make->family)
      named.push_back({*make->family});
  }
  Declare(table, std::move(named));
  const Slot slot(*this);
  region_call::Mutate call{slot.request(), router_->options().sync, table, mutation};
  return router_->AtRow(table, {mutation.row}, [&](const Router::Location& location) {
    return Send(location.server, table, mutation.row, call, &call.mutation.operations);
  });
}

template <typename Call>
MutationResult RowWriter::Move(Call call, std::vector<Operation> Call::* operations) {
  const Slot slot(*this);
  call.request = slot.request();
  call.sync = router_->options().sync;
  const bool one_row = call.from.table == call.to.table && call.from.row == call.to.row;
  return router_->AtRow(call.to.table, {call.to.row}, [&](const Router::Location& target) {
    const auto send = [&](const Router::Location& source) -> MutationResult {
      if (source.server == target.server) {
        return Send(target.server, call.to.table, call.to.row, call, operations ? &(call.*operations) : nullptr);
      }
      // They may have parted after an attempt whose answer was lost.
      const auto receipt = call.request.attempt > 0 ? Settle(call.to.table, call.to.row, call.request) : std::nullopt;
      if (receipt) return {.commit = receipt->commit};
      throw Error(Fault::kCrossDevice, "the two rows are on different servers")
          .WithRemedy("copy and remove, as mv does");
    };
    return one_row ? send(target) : router_->Visit(call.from.table, {call.from.row}, send);
  });
}

MutationResult RowWriter::MoveCell(const CellAddress& from, const CellAddress& to, IfExists if_exists,
                                   std::vector<Operation> first) {
  return Move(region_call::MoveCell{.from = from, .to = to, .if_exists = if_exists, .first = std::move(first)},
              &region_call::MoveCell::first);
}

void RowWriter::MoveDirectory(const DirectoryAddress& from, const DirectoryAddress& to, IfExists if_exists) {
  const auto catalog = router_->catalog();
  std::vector<Family> moving;
  if (catalog->entries.contains(from.table) && from.family.has_value() == to.family.has_value()) {
    for (const Family& family : catalog->entries.at(from.table).families) {
      if (from.family ? from.family != family.name : from.table == to.table) continue;
      const region_call::GetDirectory call{{from.table}, from.row, family.name};
      const auto ask = [&](const Router::Location& location) { return router_->Ask(location.server, call); };
      if (router_->AtRow(from.table, {from.row}, ask))
        moving.push_back({to.family.value_or(family.name), family.settings});
    }
  }
  Declare(to.table, std::move(moving));
  Move<region_call::MoveDirectory>({.from = from, .to = to, .if_exists = if_exists}, nullptr);
}

void RowWriter::Sync() {
  std::unique_lock lock(mutex_);
  const std::map<ServerId, LastWrite> unsynced = unsynced_;
  lock.unlock();
  for (const auto& [server, write] : unsynced) {
    // By the time that its receipt may have expired, a write has long been on disk.
    const bool recent = router_->Now() < After(write.commit, kReceiptLife / 2);
    const bool lost = recent && !Settle(write.table, write.row, write.request);
    lock.lock();
    if (unsynced_.contains(server) && unsynced_[server].commit == write.commit) Forget(server);
    lock.unlock();
    if (lost) throw Error(Fault::kIo, "a write to the row {} was lost with its server's power", Quoted(write.row));
  }
}

RequestId RowWriter::NewSlot() {
  std::random_device random;
  return {static_cast<SlotId>(std::uniform_int_distribution<uint64_t>()(random)), 1};
}

void RowWriter::NoteWritten(ServerId server, TableId table, std::string_view row, const RequestId& request,
                            Timestamp commit) {
  const std::lock_guard lock(mutex_);
  if (const auto last = unsynced_.find(server); last != unsynced_.end() && commit < last->second.commit) return;
  Forget(server);
  unsynced_[server] = {table, std::string(row), request, commit};
  unsynced_slots_.insert(request.slot);
}

void RowWriter::Forget(ServerId server) {
  if (const auto last = unsynced_.extract(server)) unsynced_slots_.extract(last.mapped().request.slot);
}

std::optional<Receipt> RowWriter::Settle(TableId table, std::string_view row, RequestId request) {
  ++request.attempt;
  return router_->AtRow(table, {row}, [&](const Router::Location& location) {
    return router_->Ask(location.server, region_call::Settle{request, table, row});
  });
}

void RowWriter::Declare(TableId table, std::vector<Family> families) {
  if (families.empty()) return;
  const auto catalog = router_->catalog();
  const auto found = catalog->entries.find(table);
  if (found == catalog->entries.end()) throw Error(Fault::kNotFound, "the table no longer exists");
  std::erase_if(families, [&](const Family& family) { return found->second.FindFamily(family.name); });
  if (!families.empty()) router_->AskMaster(master_call::DeclareFamilies{table, std::move(families)});
}

}  // namespace cellfs
