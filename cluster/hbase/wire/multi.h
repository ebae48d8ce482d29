#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cluster/hbase/wire/connection.h"
#include "cluster/hbase/wire/query.h"

namespace cellfs::hbase {

Message RegionNamed(std::string_view name);

// One of HBase's mutations: cells of one row.
struct Change {
  enum class Kind : uint8_t { kAppend, kIncrement, kPut, kDelete };

  Kind kind = Kind::kPut;
  std::vector<KeyValue> cells;
  std::optional<Duration> ttl;
};

// Lets a server tell a repeated call from a new one.
struct Nonce {
  uint64_t group = 0;
  uint64_t number = 0;

  static Nonce Random();
};

// Steps that one region carries out in order, in one call.
class MultiRequest {
 public:
  explicit MultiRequest(std::string_view region) : region_(RegionNamed(region)) {}

  void AddRead(std::string_view row, const Query& query);
  void AddAtomicWrite(std::span<const Change> changes, const std::optional<Message>& condition, Nonce nonce = {});
  // Each succeeds or fails alone.
  void AddWrites(std::span<const Change> changes);

  [[nodiscard]] const Message& message() const { return message_; }
  [[nodiscard]] std::string_view cells() const { return cells_; }

 private:
  Message WriteStep(std::span<const Change> changes, uint64_t nonce);

  Message region_;
  Message message_;
  std::string cells_;
};

struct StepResult {
  std::vector<KeyValue> cells;                // What it read, or what its appends and increments made.
  bool applied = false;                       // Whether an atomic write's condition held.
  std::optional<std::string_view> exception;  // Of the step, or of any part of it.
  std::vector<uint64_t> done;                 // The numbers of the parts that succeeded.

  // Throws the exception.
  void Check() const;
};

std::vector<StepResult> DecodeMultiReply(const Reply& reply, size_t steps);

}  // namespace cellfs::hbase
