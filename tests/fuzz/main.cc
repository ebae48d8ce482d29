// One libFuzzer binary for all targets. $CELLFS_FUZZ_TARGET picks one; without it they are listed.
// If $CELLFS_FUZZ_SEEDS names a directory, the target's seeds are written there first.
#include <fmt/format.h>

#include <fstream>

#include "store/model/error.h"
#include "tests/fuzz/target.h"

// NOLINTBEGIN(concurrency-mt-unsafe,readability-identifier-naming): one thread, and libFuzzer's names
namespace {

cellfs::FuzzTarget& Chosen() {
  static cellfs::FuzzTarget target;
  return target;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  cellfs::FuzzTargets targets = cellfs::StoreTargets();
  targets.merge(cellfs::TextTargets());
  targets.merge(cellfs::TypedTargets());
  targets.merge(cellfs::HBaseTargets());
  targets.merge(cellfs::ClusterTargets());
  const char* name = std::getenv("CELLFS_FUZZ_TARGET");
  if (!name || !targets.contains(name)) {
    for (const auto& [known, target] : targets) fmt::print("{}\n", known);
    std::exit(name ? 2 : 0);
  }
  Chosen() = targets.at(name);
  if (const char* corpus = std::getenv("CELLFS_FUZZ_SEEDS")) {
    int number = 0;
    for (const std::string& seed : Chosen().seeds) std::ofstream(fmt::format("{}/seed-{}", corpus, ++number)) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    Chosen().run({reinterpret_cast<const char*>(data), size});
  } catch (const cellfs::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is the right answer to most inputs
  }
  return 0;
}
// NOLINTEND(concurrency-mt-unsafe,readability-identifier-naming)
