// Mounts a store in which some calls wait for as long as the directory GATE exists, as they would for a cluster that is
// away: the search for a table, and any change of a row, whose name begins with "slow". Each makes a file in GATE
// when it begins to wait. It ends when its standard input does.

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "fs/fuse/mount.h"
#include "store/engine/engine.h"
#include "store/io/local_disk.h"
#include "store/model/error.h"
#include "store/model/interruption.h"
#include "tests/fuse/forwarding_database.h"

namespace cellfs {
namespace {

using std::filesystem::path;

class StallingDatabase final : public ForwardingDatabase {
 public:
  StallingDatabase(Database& inner, path gate, bool shared)
      : ForwardingDatabase(inner), gate_(std::move(gate)), shared_(shared) {}

  [[nodiscard]] Traits traits() const override { return {.shared = shared_}; }

  std::optional<TableId> FindTable(NamespaceId parent, std::string_view name, std::optional<Timestamp> at) override {
    Stall(name);
    return ForwardingDatabase::FindTable(parent, name, at);
  }

  MutationResult Mutate(TableId id, const Mutation& mutation) override {
    Stall(mutation.row);
    return ForwardingDatabase::Mutate(id, mutation);
  }

  MutationResult MoveCell(const CellAddress& from, const CellAddress& to, IfExists if_exists,
                          std::vector<Operation> first) override {
    Stall(from.row);
    return ForwardingDatabase::MoveCell(from, to, if_exists, std::move(first));
  }

 private:
  void Stall(std::string_view name) const {
    if (!name.starts_with("slow") || !std::ofstream(gate_ / name)) return;
    while (exists(gate_)) {
      Interruption::Check();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  path gate_;
  bool shared_;
};

void Run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 4) throw Error(Fault::kInvalid, "usage: stalling_mount STORE DIR GATE shared|embedded");
  const auto engine = Engine::Open(OpenLocalDisk(arguments[0]));
  StallingDatabase database(*engine, arguments[2], arguments[3] == "shared");
  Mount mount(database, arguments[1], {.source = arguments[0], .node_bytes = 64 << 20});
  fmt::print("ready\n");
  std::fflush(stdout);
  mount.Wait(STDIN_FILENO);
}

}  // namespace
}  // namespace cellfs

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a fault is to end the test loudly.
  cellfs::Run({argv + 1, argv + argc});
}
