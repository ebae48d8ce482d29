#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/hbase/server_clocks.h"
#include "cluster/hbase/table.h"
#include "cluster/hbase/wire/multi.h"
#include "store/model/mutation.h"

namespace cellfs::hbase {

// What was read of a row just before it is written.
struct RowState {
  Cells newest;  // Of each column that the mutation names.
  Cells recent;  // Keys of puts and tombstones: all from now on, and from each timestamp that it gives.
  ServerTime time;
};

// Turns a mutation into HBase's changes, such that nothing hides its puts and it hides no later put.
//
// HBase orders by timestamp alone, and gives one call one timestamp. So no put and no open-ended tombstone is dated in
// the future, a version that is gets a tombstone of its own, and a delete that a put follows is dated just before now.
class RowPlan {
 public:
  struct Write {
    Column column;
    Change::Kind kind = Change::Kind::kPut;
    std::string value;  // The whole of it, unless another has been quicker.
    std::string delta;  // For the server to append or add.
    Millis timestamp = kServerTime;
    std::optional<Duration> ttl;
    bool continues = false;  // It builds on a stored value.
  };

  // Throws if a condition fails, or a put would be hidden. `seed` is a counter's first version, to be replaced.
  RowPlan(Table& table, const Mutation& mutation, const RowState& state, std::optional<KeyValue> seed = {});

  // Their views last as long as this, the mutation and the state.
  [[nodiscard]] std::vector<Change> Changes() const;
  // What must not have changed since it was read. Throws kNotSupported if HBase cannot test that.
  [[nodiscard]] std::optional<Message> Condition() const;
  // HBase can test only one column for absence, unless it tests another for a value. This counter must exist first.
  [[nodiscard]] const Column* CounterToSeed() const;

  [[nodiscard]] const std::deque<Write>& writes() const { return writes_; }
  [[nodiscard]] const Write* last_put() const { return last_put_; }
  // For each Add, its write and its sum.
  [[nodiscard]] const std::vector<std::pair<const Write*, int64_t>>& counters() const { return counters_; }
  [[nodiscard]] bool deletes() const { return !removals_.empty(); }

 private:
  // The versions from `first` to `last` of a column, or of a family.
  struct Removal {
    std::string family;
    std::optional<std::string> qualifier;
    Millis first = 0;
    Millis last = 0;

    [[nodiscard]] bool Covers(std::string_view other_family, std::string_view other_qualifier, Millis time) const;
  };

  void Check(const cellfs::Condition& condition);
  void Plan(const Put& put);
  void Plan(const Add& add);
  void Remove(Removal removal);
  void Plan(const Operation& operation);

  // The write that gives the column its newest version. One that exists already becomes a plain put.
  Write& NewestWrite(const Column& column, bool& is_new);
  // Unless this mutation has removed it.
  [[nodiscard]] const KeyValue* Stored(const Column& column) const;
  void Expect(const Column& column);
  void CheckVisible(const Write& write) const;
  void AddTombstones(const Removal& removal, std::vector<KeyValue>& tombstones) const;
  // Throws kTryAgain if it soon will not be.
  [[nodiscard]] bool IsFuture(Millis time) const;
  [[nodiscard]] bool LacksAnchor() const;

  Table& table_;
  const Mutation& mutation_;
  const RowState& state_;
  std::optional<KeyValue> seed_;
  std::deque<Write> writes_;
  std::map<Column, Write*> newest_writes_;
  std::vector<Removal> removals_;
  std::vector<Expectation> expectations_;
  const Write* last_put_ = nullptr;
  std::vector<std::pair<const Write*, int64_t>> counters_;
};

// Throws unless it is a whole number of milliseconds.
Millis ToMillis(Timestamp timestamp);
// The refusal of a put with a timestamp that the server's clock has not reached.
Error FutureTimestamp(const KeyValue& cell, Millis now);

}  // namespace cellfs::hbase
