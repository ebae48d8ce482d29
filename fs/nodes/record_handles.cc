#include "fs/nodes/record_handles.h"

#include <fcntl.h>

#include <deque>
#include <set>

#include "fs/records/mutation_json.h"
#include "fs/tree/process.h"

namespace cellfs {
namespace {

Attributes ForNewCells(Call& call, TableNode& table) {
  Attributes attributes = table.NewAttributes(call, S_IFREG | 0644);
  attributes.inode.reset();
  return attributes;
}

void ConvertTimestamps(Mutation& mutation, Duration unit) {
  const auto convert = [unit](auto& operation) {
    if constexpr (requires { operation.up_to; }) {
      if (operation.up_to != kEndOfTime) operation.up_to = ToMicroseconds(operation.up_to, unit);
    } else if constexpr (requires { operation.timestamp.has_value(); }) {
      if (operation.timestamp) operation.timestamp = ToMicroseconds(*operation.timestamp, unit);
    }
  };
  for (Operation& operation : mutation.operations) std::visit(convert, operation);
}

// Answers that wait to be read, whatever the offset. A read gives no more than one.
class Answers {
 public:
  void Add(std::string line) { lines_.push_back(std::move(line)); }
  void Clear() { lines_.clear(); }
  [[nodiscard]] size_t size() const { return lines_.size(); }

  size_t Read(std::span<char> out) {
    if (lines_.empty()) return 0;
    const size_t size = lines_.front().copy(out.data(), out.size());
    if (lines_.front().erase(0, size).empty()) lines_.pop_front();
    return size;
  }

 private:
  std::deque<std::string> lines_;
};

class ImportHandle final : public Handle {
 public:
  ImportHandle(Call& call, TableNode& table, ImportFormat format)
      : table_(table),
        importer_(std::in_place, call.tree.database, table.scope().table, format, ForNewCells(call, table)) {}

  size_t Read(Call& /*call*/, uint64_t /*offset*/, std::span<char> out) override {
    const std::lock_guard lock(mutex_);
    return answers_.Read(out);
  }

  void Write(Call& /*call*/, const WriteRequest& request) override {
    Attempt([&](Importer& importer) {
      if (std::exchange(ended_within_line_, false) && !request.bytes.starts_with('\n') &&
          !request.bytes.starts_with("\r\n")) {
        throw Error(Fault::kInvalid,
                    "a close in the middle of a line has committed that line as a record, and now it goes on")
            .WithRemedy("write whole lines between closes, or pipe all through one cat");
      }
      writers_.insert(request.process);
      importer.Feed(request.bytes);
    });
  }

  void Flush(Call& call, uint64_t process) override {
    Attempt([&](Importer& importer) {
      // Every child that inherited the descriptor closes it too, at any moment.
      if (!writers_.contains(process)) return;
      if (IsBeingKilled(call.caller.thread)) {
        throw Error(Fault::kInterrupted, "the writer was killed, so nothing since the last close was imported");
      }
      Commit(call, importer);
    });
  }

  void Sync(Call& call) override {
    Attempt([&](Importer& importer) {
      Commit(call, importer);
      call.tree.database.Sync();
    });
  }

 private:
  template <typename Action>
  void Attempt(const Action& action) {
    const std::lock_guard lock(mutex_);
    if (failure_) throw Error(*failure_);
    try {
      action(importer_.value());
    } catch (const Error& error) {
      failure_ = error;
      importer_.reset();
      answers_.Clear();
      answers_.Add(ResultLine(error));
      throw;
    }
  }

  void Commit(Call& call, Importer& importer) {
    ended_within_line_ |= !importer.AtRecordBoundary();
    answers_.Clear();
    answers_.Add(SummaryLine(importer.Commit()));
    writers_.clear();
    MarkTableStale(call, table_);
  }

  TableNode& table_;
  InterruptibleMutex mutex_;
  std::optional<Importer> importer_;  // Until a failure.
  std::optional<Error> failure_;
  std::set<uint64_t> writers_;  // Of the records that are not committed.
  bool ended_within_line_ = false;
  Answers answers_;
};

class MutateHandle final : public Handle {
 public:
  MutateHandle(Call& call, TableNode& table, bool readable)
      : table_(table), reader_(ForNewCells(call, table)), readable_(readable) {}

  size_t Read(Call& /*call*/, uint64_t /*offset*/, std::span<char> out) override {
    const std::lock_guard lock(mutex_);
    const size_t size = answers_.Read(out);
    if (answers_.size() == 0) failure_.reset();
    return size;
  }

  void Write(Call& call, const WriteRequest& request) override {
    constexpr size_t kMostUnread = 1'000'000;
    const std::lock_guard lock(mutex_);
    if (failure_) throw Error(*failure_);
    last_writer_ = request.process;
    try {
      if (answers_.size() >= kMostUnread) {
        throw Error(Fault::kBusy, "{} results wait to be read", kMostUnread)
            .WithRemedy("read them, or open for writing only");
      }
      reader_.Feed(request.bytes);
      while (std::optional<Mutation> mutation = reader_.Next()) {
        ConvertTimestamps(*mutation, call.tree.traits.timestamp_unit);
        MutationResult result = call.tree.database.Mutate(table_.scope().table, *mutation);
        result.commit /= call.tree.traits.timestamp_unit.count();
        MarkRowStale(call, table_, *mutation);
        if (readable_) answers_.Add(ResultLine(CountersOf(*mutation), result));
      }
    } catch (const Error& error) {
      // What follows in the stream may count on the mutation that failed.
      failure_ = error;
      reader_.Reset();
      answers_.Add(ResultLine(error));
      throw;
    }
  }

  void Flush(Call& /*call*/, uint64_t process) override {
    const std::lock_guard lock(mutex_);
    // No close is known to be the last, so the rest may still come.
    if (process == last_writer_ && reader_.HasPartial()) {
      throw Error(Fault::kInvalid, "the JSON object is not complete, so it has not been applied");
    }
  }

  void Sync(Call& call) override { call.tree.database.Sync(); }

 private:
  TableNode& table_;
  InterruptibleMutex mutex_;
  MutationReader reader_;
  bool readable_;
  uint64_t last_writer_ = 0;
  std::optional<Error> failure_;  // Until its result is read.
  Answers answers_;
};

}  // namespace

std::unique_ptr<Handle> OpenImport(Call& call, TableNode& table, ImportFormat format) {
  return std::make_unique<ImportHandle>(call, table, format);
}

std::unique_ptr<Handle> OpenMutate(Call& call, TableNode& table, int flags) {
  return std::make_unique<MutateHandle>(call, table, (flags & O_ACCMODE) != O_WRONLY);
}

}  // namespace cellfs
