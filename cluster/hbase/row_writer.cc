#include "cluster/hbase/row_writer.h"

#include <boost/endian/conversion.hpp>
#include <thread>

#include "cluster/hbase/row_reads.h"

namespace cellfs::hbase {
namespace {

using std::chrono::milliseconds;

Query NewestOf(const Column& column) { return {.columns = {{column.family, column.qualifier}}}; }

// If another has written the cell since, `seen` is that version, and ours is taken to be just before it.
Version Written(const KeyValue& seen, std::string_view value) {
  return VersionOf({.timestamp = seen.timestamp - (seen.value == value ? 0 : 1), .value = value});
}

// The usual write, in one call: the server itself sees that no version is as late as now. None if that is not enough.
std::optional<MutationResult> TryPlainPut(Table& table, ServerClocks& clocks, const Mutation& mutation) {
  const Put* put = mutation.operations.size() == 1 ? std::get_if<Put>(mutation.operations.data()) : nullptr;
  if (!put || put->append || put->amends || put->timestamp || !mutation.conditions.empty() || table.IsPlanned())
    return {};
  const std::string value = put->value.view().ReadAll();
  const Change change{.cells = {{.row = mutation.row,
                                 .family = put->column.family,
                                 .qualifier = put->column.qualifier,
                                 .value = value}},
                      .ttl = put->ttl};
  CheckCell(change.cells.front());
  if (put->ttl) CheckTtl(*put->ttl);
  return table.regions.At(
      {mutation.row}, [&](const Region& region, Deadline deadline) -> std::optional<MutationResult> {
        const ServerTime time = clocks.Read(*region.server);
        if (!time.exact) return std::nullopt;
        Query query = NewestOf(put->column);
        MultiRequest request(region.name);
        if (mutation.keep_directories) request.AddRead(mutation.row, query);
        request.AddAtomicWrite({&change, 1}, EncodeNothingSince(mutation.row, put->column, time.now));
        // Which spares the server its files. Clocks drift.
        query.since = time.now - 100;
        request.AddRead(mutation.row, query);
        const auto sent = SteadyClock::now();
        const Reply reply = table.regions.Send(region, request, deadline);
        const std::vector<StepResult> steps = DecodeMultiReply(reply, mutation.keep_directories ? 3 : 2);
        const StepResult& write = steps[steps.size() - 2];
        write.Check();
        if (!write.applied) return std::nullopt;
        const std::optional<Cells> again = steps.back().exception ? table.Get(mutation.row, query) : std::nullopt;
        const std::vector<KeyValue>& after = again ? again->list : steps.back().cells;
        if (after.empty() || (after[0].value != value && after[0].timestamp < time.now)) return std::nullopt;

        if (after[0].value == value && !time.IsFarAhead(after[0].timestamp))
          clocks.Learn(*region.server, after[0].timestamp, sent);
        MutationResult result{.written = Written(after[0], value)};
        result.commit = result.written->timestamp;
        if (mutation.keep_directories && !steps[0].cells.empty()) result.previous = VersionOf(steps[0].cells[0]);
        return result;
      });
}

// Whether it appends or adds to the column's value.
bool BuildsOn(const Operation& operation, const Column& column) {
  const auto* put = std::get_if<Put>(&operation);
  const auto* add = std::get_if<Add>(&operation);
  return (put && put->append && put->column == column) || (add && add->column == column);
}

bool MayChange(const Operation& operation, const Column& column) {
  return std::visit(
      [&](const auto& it) {
        if constexpr (requires { it.column; }) return it.column == column;
        return true;
      },
      operation);
}

// One mutation on its way, with the row's turn.
class Attempts {
 public:
  Attempts(Table& table, ServerClocks& clocks, const Mutation& mutation, int rewrites_left = 3)
      : table_(table), clocks_(clocks), mutation_(mutation), rewrites_left_(rewrites_left) {}

  MutationResult Run() {
    try {
      return Retry(table_.regions.servers().patience(), [&](Deadline /*deadline*/) { return Try(); });
    } catch (const Error& error) {
      if (error.fault() == Fault::kConditionFailed) WithdrawSeed();
      throw;
    }
  }

 private:
  struct Outcome {
    Address server;
    SteadyClock::time_point sent;
    Cells made;   // By appends and increments.
    Cells after;  // The newest versions of the columns that were written.
  };

  // kTryAgain if the row has changed since it was read.
  MutationResult Try() {
    RowState reading = ReadForWrite(table_, clocks_, mutation_);
    // A column that others write all the time is never quiet, so the later attempts wait only for what is well ahead.
    if (const Millis wait = TimeToWait(reading, mutation_);
        wait > (std::exchange(waited_, true) ? reading.time.lag : 0)) {
      std::this_thread::sleep_for(milliseconds(wait));
      reading = ReadForWrite(table_, clocks_, mutation_);
    }
    const RowPlan plan(table_, mutation_, reading, Seed());
    if (const Column* counter = plan.CounterToSeed()) {
      Plant(*counter);
      throw Error(Fault::kTryAgain, "other applications keep deleting the counter");
    }
    const std::optional<Outcome> outcome = Send(plan);
    if (!outcome) throw Error(Fault::kTryAgain, "other applications keep changing the row");
    // Another application's next put must not fall into the tombstone's millisecond.
    if (plan.deletes()) std::this_thread::sleep_for(kMillisecond);

    MutationResult result{.commit = NearestTimestamp(reading.time.now)};
    std::map<const RowPlan::Write*, Version> versions;
    for (const RowPlan::Write& write : plan.writes()) {
      last_made_ = versions[&write] = Confirm(write, reading, *outcome);
      result.commit = last_made_.timestamp;
    }
    result.counters.reserve(plan.counters().size());
    for (const auto& [write, sum] : plan.counters()) {
      const std::string& bytes = versions[write].value.tail;
      const bool by_server = write->kind == Change::Kind::kIncrement && bytes.size() == sizeof sum;
      result.counters.push_back(
          by_server ? boost::endian::load_big_s64(reinterpret_cast<const unsigned char*>(bytes.data())) : sum);
    }
    if (const RowPlan::Write* put = plan.last_put()) {
      result.written = std::move(versions[put]);
      if (const KeyValue* previous = reading.newest.Find(put->column)) result.previous = VersionOf(*previous);
    }
    return result;
  }

  std::optional<Outcome> Send(const RowPlan& plan) {
    const std::vector<Change> changes = plan.Changes();
    if (changes.empty()) return Outcome{};
    const std::optional<Message> condition = plan.Condition();
    Query written;
    Nonce nonce;
    for (const RowPlan::Write& write : plan.writes()) {
      if (write.timestamp == kServerTime) written.columns.push_back({write.column.family, write.column.qualifier});
      if (write.kind != Change::Kind::kPut && nonce.group == 0) nonce = Nonce::Random();
    }
    const bool reads_back = !written.columns.empty();
    bool may_have_applied = false;
    const auto sent = SteadyClock::now();
    return table_.regions.At({mutation_.row}, [&](const Region& region, Deadline deadline) -> std::optional<Outcome> {
      MultiRequest request(region.name);
      request.AddAtomicWrite(changes, condition, nonce);
      if (reads_back) request.AddRead(mutation_.row, written);
      Reply reply;
      std::vector<StepResult> steps;
      try {
        reply = table_.regions.Send(region, request, deadline);
        steps = DecodeMultiReply(reply, reads_back ? 2 : 1);
        steps[0].Check();
      } catch (const Error& error) {
        may_have_applied |= error.fault() == Fault::kDisconnected;
        throw;
      }
      if (!steps[0].applied && may_have_applied) {
        throw Error(Fault::kTimedOut,
                    "a server was lost during a conditional write, which may or may not have happened");
      }
      if (!steps[0].applied) return std::nullopt;
      std::ranges::sort(steps[0].cells,
                        [](const auto& one, const auto& other) { return std::is_lt(CompareKeys(one, other)); });
      Outcome outcome{*region.server, sent, {reply.owner, std::move(steps[0].cells)}, {reply.owner}};
      if (reads_back) outcome.after.list = std::move(steps[1].cells);
      if (reads_back && steps[1].exception) outcome.after = table_.Get(mutation_.row, written).value_or(Cells{});
      return outcome;
    });
  }

  // The version that the write made.
  Version Confirm(const RowPlan::Write& write, const RowState& reading, const Outcome& outcome) {
    if (write.timestamp != kServerTime) return VersionOf({.timestamp = write.timestamp, .value = write.value});
    const KeyValue* before = reading.newest.Find(write.column);
    const KeyValue* after = outcome.after.Find(write.column);
    const KeyValue* made = outcome.made.Find(write.column);
    // Whatever was deleted since it was built on was deleted after this write, for all that anyone can tell.
    if (made && (after || write.continues)) {
      if (!before && made->value == write.delta) clocks_.Learn(outcome.server, made->timestamp, outcome.sent);
      return VersionOf(*made);
    }
    if (!after && write.continues) return VersionOf({.timestamp = reading.time.now, .value = write.value});
    const bool is_old = after && before && after->timestamp == before->timestamp;
    if (after && !(is_old && after->value == before->value && after->value != write.value)) {
      if (!is_old && after->value == write.value) clocks_.Learn(outcome.server, after->timestamp, outcome.sent);
      return Written(*after, write.value);
    }
    return Rewrite(write, after ? reading.time.lag : 2);
  }

  // It fell into the millisecond of a tombstone, or the server's clock is behind what it was taken to be.
  Version Rewrite(const RowPlan::Write& write, Millis pause) {
    if (rewrites_left_ == 0) {
      throw Error(Fault::kNotPermitted, "HBase hides the write of {} behind a tombstone or a later version",
                  NameOfColumn(write.column.family, write.column.qualifier))
          .WithRemedy("see the row in TABLE/@raw.jsonl");
    }
    std::this_thread::sleep_for(milliseconds(pause));
    Mutation alone{mutation_.row};
    // An append or an addition is worked out again, since another application may have written meanwhile.
    std::ranges::copy_if(mutation_.operations, std::back_inserter(alone.operations),
                         [&](const Operation& operation) { return BuildsOn(operation, write.column); });
    if (alone.operations.empty() || std::ranges::count_if(mutation_.operations, [&](const Operation& it) {
                                      return MayChange(it, write.column);
                                    }) > std::ssize(alone.operations)) {
      alone.operations = {Put{.column = write.column, .value = Value::Of(write.value), .ttl = write.ttl}};
    }
    std::ranges::copy_if(mutation_.conditions, std::back_inserter(alone.conditions),
                         [&](const Condition& condition) { return condition.column == write.column; });
    Attempts again(table_, clocks_, alone, rewrites_left_ - 1);
    again.Run();
    return std::move(again.last_made_);
  }

  [[nodiscard]] std::optional<KeyValue> Seed() const {
    if (!seed_) return std::nullopt;
    return KeyValue{mutation_.row, seed_->column.family, seed_->column.qualifier, ToMillis(seed_->timestamp)};
  }

  void Plant(const Column& counter) {
    const Mutation zero{mutation_.row, {{counter, Condition::Test::kAbsent}}, {Put{counter, Value::Of("0")}}};
    try {
      seed_ = {counter, Attempts(table_, clocks_, zero).Run().written.value().timestamp};
    } catch (const Error& error) {
      if (error.fault() != Fault::kExists) throw;
    }
  }

  void WithdrawSeed() {
    if (!seed_) return;
    const Mutation removal{mutation_.row,
                           {{seed_->column, Condition::Test::kEquals, "0"},
                            {seed_->column, Condition::Test::kNewestIs, {}, seed_->timestamp}},
                           {*seed_}};
    try {
      Attempts(table_, clocks_, removal).Run();
    } catch (const Error& error) {
      if (error.fault() != Fault::kConditionFailed) throw;
    }
  }

  Table& table_;
  ServerClocks& clocks_;
  const Mutation& mutation_;
  int rewrites_left_;
  bool waited_ = false;
  Version last_made_;
  std::optional<DeleteVersion> seed_;  // The zero with which this mutation began a counter.
};

}  // namespace

MutationResult RowWriter::Write(Table& table, const Mutation& mutation) {
  CheckRowKey(mutation.row);
  Turn& turn = turns_.at((std::hash<std::string>()(mutation.row) + static_cast<size_t>(table.id)) % turns_.size());
  const Deadline deadline = Within(table.regions.servers().patience());
  const std::lock_guard lock(turn.mutex);
  if (HasPassed(deadline)) throw Error(Fault::kTimedOut, "earlier writes to the row have taken all the time");
  std::this_thread::sleep_until(turn.free);
  std::optional<MutationResult> result = TryPlainPut(table, clocks_, mutation);
  if (!result) result = Attempts(table, clocks_, mutation).Run();
  turn.free = Within(kMillisecond);
  return std::move(*result);
}

void RowWriter::CheckPut(Table& table, const CellAddress& cell, std::optional<Timestamp> timestamp) {
  const Mutation mutation{cell.row, {}, {Put{.column = cell.column, .timestamp = timestamp}}};
  RowState reading = ReadForWrite(table, clocks_, mutation, Probe::kPermission);
  reading.time.now += TimeToWait(reading, mutation);
  try {
    const RowPlan plan(table, mutation, reading);
  } catch (const Error& error) {
    // The put will wait for that.
    if (error.fault() != Fault::kTryAgain) throw;
  }
}

}  // namespace cellfs::hbase
