#include "cluster/hbase/row_plan.h"

#include <algorithm>
#include <boost/endian/arithmetic.hpp>

#include "cluster/hbase/schema_changes.h"
#include "store/core/counter.h"

namespace cellfs::hbase {
namespace {

std::string Named(const Column& column) { return NameOfColumn(column.family, column.qualifier); }

bool Hides(const KeyValue& tombstone, const Column& column, Millis time) {
  const bool whole_family =
      tombstone.type == CellType::kDeleteFamily || tombstone.type == CellType::kDeleteFamilyVersion;
  const bool and_older = tombstone.type == CellType::kDeleteFamily || tombstone.type == CellType::kDeleteColumn;
  return tombstone.type != CellType::kPut &&
         (whole_family ? tombstone.family == column.family : tombstone.IsIn(column)) &&
         (and_older ? time <= tombstone.timestamp : time == tombstone.timestamp);
}

}  // namespace

bool RowPlan::Removal::Covers(std::string_view other_family, std::string_view other_qualifier, Millis time) const {
  return family == other_family && (!qualifier || qualifier == other_qualifier) && first <= time && time <= last;
}

RowPlan::RowPlan(Table& table, const Mutation& mutation, const RowState& state, std::optional<KeyValue> seed)
    : table_(table), mutation_(mutation), state_(state), seed_(seed) {
  for (const cellfs::Condition& condition : mutation.conditions) Check(condition);
  for (const Operation& operation : mutation.operations) Plan(operation);
  for (const Write& write : writes_) {
    CheckCell({mutation.row, write.column.family, write.column.qualifier, {}, {}, write.value});
    if (write.ttl) CheckTtl(*write.ttl);
    CheckVisible(write);
  }
}

std::vector<Change> RowPlan::Changes() const {
  std::vector<Change> changes;
  Change removal{Change::Kind::kDelete};
  for (const Removal& each : removals_) AddTombstones(each, removal.cells);
  if (!removal.cells.empty()) changes.push_back(std::move(removal));
  for (const Write& write : writes_) {
    auto change =
        std::ranges::find_if(changes, [&](const Change& it) { return it.kind == write.kind && it.ttl == write.ttl; });
    if (change == changes.end()) change = changes.insert(change, {write.kind, {}, write.ttl});
    change->cells.push_back({mutation_.row, write.column.family, write.column.qualifier, write.timestamp,
                             CellType::kPut, write.kind == Change::Kind::kPut ? write.value : write.delta});
  }
  return changes;
}

std::optional<Message> RowPlan::Condition() const {
  if (expectations_.empty()) return std::nullopt;
  if (LacksAnchor()) {
    throw Error(Fault::kNotSupported, "HBase cannot test that several columns are absent")
        .WithRemedy("test one, or also test a column that has a value");
  }
  const bool takes_server_time = std::ranges::any_of(
      writes_, [](const Write& write) { return write.kind == Change::Kind::kPut && write.timestamp == kServerTime; });
  for (const Expectation& expectation : expectations_) {
    const KeyValue* stored = state_.newest.Find(expectation.column);
    if (!takes_server_time || !stored || !IsFuture(stored->timestamp)) continue;
    throw Error(Fault::kNotPermitted,
                "{} is dated in the future, at {}, and HBase would date so any put that depends on it",
                Named(expectation.column), stored->timestamp);
  }
  return EncodeExpectations(mutation_.row, expectations_);
}

const Column* RowPlan::CounterToSeed() const {
  if (!LacksAnchor()) return nullptr;
  for (const auto& [write, sum] : counters_) {
    const bool expected = std::ranges::count(expectations_, write->column, &Expectation::column) > 0;
    const bool tested = std::ranges::count(mutation_.conditions, write->column, &cellfs::Condition::column) > 0;
    if (expected && !tested) return &write->column;
  }
  return nullptr;
}

void RowPlan::Check(const cellfs::Condition& condition) {
  using enum cellfs::Condition::Test;
  const KeyValue* stored = Stored(condition.column);
  if (condition.test == kAbsent && stored) throw Error(Fault::kExists, "the cell {} exists", Named(condition.column));
  if (condition.test == kPresent && !stored)
    throw Error(Fault::kNotFound, "there is no cell {}", Named(condition.column));
  bool holds = true;
  if (condition.test == kNewestIs) holds = stored && NearestTimestamp(stored->timestamp) == condition.timestamp;
  if (condition.test == kEquals) {
    const auto& value = condition.value;
    holds = value ? stored && (stored->value == *value || stored->value == *value + '\n') : !stored;
  }
  if (!holds) throw Error(Fault::kConditionFailed, "the condition on {} does not hold", Named(condition.column));
  Expect(condition.column);
}

void RowPlan::Plan(const Operation& operation) {
  if (const auto* put = std::get_if<Put>(&operation)) {
    Plan(*put);
  } else if (const auto* add = std::get_if<Add>(&operation)) {
    Plan(*add);
  } else if (const auto* one = std::get_if<DeleteVersion>(&operation)) {
    Remove({one->column.family, one->column.qualifier, CeilToMillis(one->timestamp), FloorToMillis(one->timestamp)});
  } else if (const auto* column = std::get_if<DeleteColumn>(&operation)) {
    Remove({column->column.family, column->column.qualifier, -1, FloorToMillis(column->up_to)});
  } else if (const auto* family = std::get_if<DeleteFamily>(&operation)) {
    Remove({family->family, {}, -1, FloorToMillis(family->up_to)});
  }
}

void RowPlan::Plan(const Put& put) {
  const KeyValue* stored = Stored(put.column);
  const std::string bytes = put.value.view().ReadAll();
  const bool amends = stored && put.amends == NearestTimestamp(stored->timestamp);
  bool is_new = true;
  Write& write = put.timestamp ? writes_.emplace_back(put.column) : NewestWrite(put.column, is_new);
  if (put.timestamp) write.timestamp = ToMillis(*put.timestamp);
  if (!put.timestamp && amends) write.timestamp = stored->timestamp;
  if (put.append && is_new) {
    write.value = stored ? stored->value : "";
    write.continues = stored != nullptr;
    const bool untouched = stored == state_.newest.Find(put.column) && removals_.empty();
    if (write.timestamp == kServerTime && untouched) {
      write.kind = Change::Kind::kAppend;
      write.delta = bytes;
    } else if (stored == state_.newest.Find(put.column)) {
      Expect(put.column);
    }
  }
  write.value = put.append ? write.value + bytes : bytes;
  write.ttl = put.ttl;
  last_put_ = &write;
}

void RowPlan::Plan(const Add& add) {
  const KeyValue* stored = Stored(add.column);
  bool is_new = true;
  Write& write = NewestWrite(add.column, is_new);
  std::optional<Version> current;
  if (!is_new || stored) current = {{}, Value::Of(is_new ? std::string(stored->value) : write.value)};
  auto [sum, bytes] = AddToCounter(current, add);
  if (is_new && stored == state_.newest.Find(add.column)) {
    write.continues = stored != nullptr;
    if (add.format == CounterFormat::kBigEndian64 && removals_.empty()) {
      const boost::endian::big_int64_t amount = add.amount;
      write.kind = Change::Kind::kIncrement;
      write.delta.assign(amount.data(), amount.data() + sizeof amount);
    } else {
      Expect(add.column);
    }
  }
  if (stored && seed_ && std::is_eq(CompareKeys(*stored, *seed_))) write.timestamp = stored->timestamp;
  write.value = std::move(bytes);
  write.ttl = add.ttl;
  counters_.emplace_back(&write, sum);
}

void RowPlan::Remove(Removal removal) {
  if (!writes_.empty()) throw NotInHBase("delete after a put in one mutation");
  // No timestamp that cellfs can hold is later, and HBase's may be.
  if (removal.first < 0 && removal.last == kLastMillis) removal.last = kServerTime;
  if (removal.first <= removal.last) removals_.push_back(std::move(removal));
}

RowPlan::Write& RowPlan::NewestWrite(const Column& column, bool& is_new) {
  Write*& write = newest_writes_[column];
  is_new = write == nullptr;
  if (is_new) write = &writes_.emplace_back(column);
  if (std::exchange(write->kind, Change::Kind::kPut) != Change::Kind::kPut) Expect(column);
  return *write;
}

const KeyValue* RowPlan::Stored(const Column& column) const {
  const KeyValue* cell = state_.newest.Find(column);
  const auto covers = [&](const Removal& it) { return it.Covers(column.family, column.qualifier, cell->timestamp); };
  return cell && std::ranges::none_of(removals_, covers) ? cell : nullptr;
}

void RowPlan::Expect(const Column& column) {
  if (std::ranges::count(expectations_, column, &Expectation::column) > 0) return;
  const KeyValue* cell = state_.newest.Find(column);
  expectations_.push_back({column, cell ? std::optional(cell->value) : std::nullopt});
}

void RowPlan::CheckVisible(const Write& write) const {
  const Column& column = write.column;
  const KeyValue* stored = Stored(column);
  const bool dated = write.timestamp != kServerTime;
  if (dated && IsFuture(write.timestamp)) {
    throw FutureTimestamp({mutation_.row, column.family, column.qualifier, write.timestamp}, state_.time.now);
  }
  // HBase dates an increment or an append after the version before, so a busy cell runs ahead of the clock by itself.
  const bool follows = write.kind == Change::Kind::kIncrement ||
                       (write.kind == Change::Kind::kAppend && stored && !state_.time.IsFarAhead(stored->timestamp));
  if (!dated && stored && !follows && IsFuture(stored->timestamp)) {
    throw Error(Fault::kNotPermitted,
                "HBase would hide the write: {} has a version dated in the future, at {}, and the server's time is {}",
                Named(column), stored->timestamp, state_.time.now)
        .WithRemedy("remove that version or the cell first");
  }
  const auto covers = [&](const Removal& it) { return it.Covers(column.family, column.qualifier, write.timestamp); };
  if (dated && std::ranges::any_of(removals_, covers)) {
    throw Error(Fault::kNotPermitted, "HBase would hide the put of {} behind the delete in the same mutation",
                Named(column));
  }
  for (const KeyValue& entry : state_.recent.list) {
    if (!Hides(entry, column, dated ? write.timestamp : state_.time.now) || (!dated && !IsFuture(entry.timestamp)))
      continue;
    if (!table_.TombstonesHideLaterPuts(column.family)) return;
    throw Error(Fault::kNotPermitted, "HBase would hide the write: a tombstone at {} covers {}", entry.timestamp,
                Named(column))
        .WithRemedy("write at a later time, or drop the tombstone with a major compaction: echo compact > TABLE/@ctl");
  }
}

void RowPlan::AddTombstones(const Removal& removal, std::vector<KeyValue>& tombstones) const {
  const auto covers = [&](const KeyValue& cell) { return removal.Covers(cell.family, cell.qualifier, cell.timestamp); };
  const bool reaches_now = removal.last >= state_.time.now;
  for (const KeyValue& entry : state_.recent.list) {
    if (!reaches_now || entry.type != CellType::kPut || entry.timestamp < state_.time.now || !covers(entry)) continue;
    tombstones.push_back({entry.row, entry.family, entry.qualifier, entry.timestamp, CellType::kDelete});
  }
  KeyValue tombstone{mutation_.row, removal.family, {}, removal.last};
  if (removal.qualifier) tombstone.qualifier = *removal.qualifier;
  if (removal.first >= 0) {
    tombstone.type = CellType::kDelete;
    if (!reaches_now) tombstones.push_back(tombstone);
    return;
  }
  tombstone.type = removal.qualifier ? CellType::kDeleteColumn : CellType::kDeleteFamily;
  const bool written = std::ranges::any_of(
      writes_, [&](const Write& write) { return removal.Covers(write.column.family, write.column.qualifier, 0); });
  if (reaches_now && !written && state_.time.IsFuture(removal.last)) {
    tombstone.timestamp = kServerTime;
  } else if (reaches_now) {
    // No later than it must be, in case the estimate of the server's time is ahead.
    tombstone.timestamp = -1;
    for (const KeyValue& cell : state_.newest.list) {
      if (!removal.Covers(cell.family, cell.qualifier, 0)) continue;
      tombstone.timestamp = std::max(tombstone.timestamp, std::min(cell.timestamp, state_.time.now - 1));
    }
  }
  if (tombstone.timestamp >= 0) tombstones.push_back(tombstone);
}

bool RowPlan::IsFuture(Millis time) const {
  if (state_.time.IsFarAhead(time)) return true;
  if (state_.time.IsFuture(time)) throw Error(Fault::kTryAgain, "other applications keep the row ahead of the clock");
  return false;
}

bool RowPlan::LacksAnchor() const {
  return expectations_.size() > 1 &&
         std::ranges::none_of(expectations_, [](const auto& it) { return it.value.has_value(); });
}

Millis ToMillis(Timestamp timestamp) {
  CheckTimestamp(timestamp);
  if (FloorToMillis(timestamp) != CeilToMillis(timestamp)) {
    throw Error(Fault::kInvalid, "HBase has no timestamp for {} microseconds", timestamp);
  }
  return FloorToMillis(timestamp);
}

Error FutureTimestamp(const KeyValue& cell, Millis now) {
  return Error(Fault::kNotPermitted,
               "a version of {} in row {} at {} would hide other applications' puts until then, and the server's time "
               "is {}",
               NameOfColumn(cell.family, cell.qualifier), Quoted(cell.row), cell.timestamp, now)
      .WithRemedy("give HBase milliseconds since 1970, and none in the future");
}

}  // namespace cellfs::hbase
