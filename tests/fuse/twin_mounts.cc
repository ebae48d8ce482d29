// Mounts one store twice, as two clients of a cluster or of HBase would see it. It ends when its standard input does.
// While the file FAULTS/down exists, reads and writes of rows time out. While FAULTS/deaf does, writes time out after
// they were carried out.

#include <fmt/core.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "fs/fuse/mount.h"
#include "store/engine/engine.h"
#include "store/io/local_disk.h"
#include "store/model/error.h"
#include "tests/fuse/forwarding_database.h"

namespace cellfs {
namespace {

using std::filesystem::path;

constexpr Traits kLikeCluster{.shared = true};
constexpr Traits kLikeHBase{.shared = true,
                            .keeps_attributes = false,
                            .timestamp_unit = std::chrono::milliseconds(1),
                            .most_listed_rows = 20,
                            .largest_value = 1 << 20};

class Client final : public ForwardingDatabase {
 public:
  Client(Database& inner, const Traits& traits, path faults)
      : ForwardingDatabase(inner), traits_(traits), faults_(std::move(faults)) {}

  [[nodiscard]] Traits traits() const override { return traits_; }

  std::shared_ptr<const TableView> Read(TableId id, const Moment& moment) override {
    ++reads_;
    FailIf("down");
    return ForwardingDatabase::Read(id, moment);
  }

  MutationResult Mutate(TableId id, const Mutation& mutation) override {
    ++writes_;
    FailIf("down");
    MutationResult result = ForwardingDatabase::Mutate(id, traits_.keeps_attributes ? mutation : Dated(mutation));
    FailIf("deaf");
    return result;
  }

  MutationResult MoveCell(const CellAddress& from, const CellAddress& to, IfExists if_exists,
                          std::vector<Operation> first) override {
    if (traits_.keeps_attributes) return ForwardingDatabase::MoveCell(from, to, if_exists, std::move(first));
    const Put put{to.column, Read(from.table, {})->Get(from.row, from.column).value().value};
    return Mutate(to.table, {.row = to.row, .operations = {put, DeleteColumn{from.column}}});
  }

  std::vector<Metric> Metrics() override {
    return {Metric::Counter("test_reads_total", "Views.", reads_),
            Metric::Counter("test_writes_total", "Mutations.", writes_)};
  }

 private:
  void FailIf(std::string_view fault) const {
    if (exists(faults_ / fault)) throw Error(Fault::kTimedOut, "the server is {}", fault);
  }

  // Gives each put a millisecond of its own.
  Mutation Dated(Mutation mutation) {
    const Duration unit = traits_.timestamp_unit;
    std::this_thread::sleep_for(unit);
    for (Operation& operation : mutation.operations) {
      auto* put = std::get_if<Put>(&operation);
      if (put && !put->timestamp) put->timestamp = put->amends.value_or(Now() / unit.count() * unit.count());
    }
    return mutation;
  }

  Traits traits_;
  path faults_;
  std::atomic<uint64_t> reads_ = 0;
  std::atomic<uint64_t> writes_ = 0;
};

void Run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 5)
    throw Error(Fault::kInvalid, "usage: twin_mounts STORE DIR DIR FAULTS cluster|checked|hbase");
  const auto engine = Engine::Open(OpenLocalDisk(arguments[0]));
  const Traits traits = arguments[4] == "hbase" ? kLikeHBase : kLikeCluster;
  const MountOptions options{.source = arguments[0], .node_bytes = 64 << 20, .allow_other = arguments[4] == "checked"};
  Client one(*engine, traits, arguments[3]);
  Client other(*engine, traits, arguments[3]);
  Mount first(one, arguments[1], options);
  const Mount second(other, arguments[2], options);
  fmt::print("ready\n");
  std::fflush(stdout);
  first.Wait(STDIN_FILENO);
}

}  // namespace
}  // namespace cellfs

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a fault is to end the test loudly.
  cellfs::Run({argv + 1, argv + argc});
}
