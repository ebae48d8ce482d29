// Random steps of every kind, held to the reference model.
#include <gtest/gtest.h>

#include "store/model/draft.h"
#include "tests/store/simulation.h"

namespace cellfs {
namespace {

void Simulate(uint64_t seed, const EngineOptions& options) {
  constexpr int kSteps = 300;
  Simulation simulation(seed, options);
  std::string difference;
  try {
    for (int step = 0; step < kSteps && difference.empty(); ++step) {
      simulation.Step();
      difference = simulation.Verify();
      if (difference.empty()) difference = simulation.Probe();
    }
  } catch (const std::exception& error) {
    difference = error.what();
  }
  EXPECT_TRUE(difference.empty()) << "seed " << seed << ": " << difference << simulation.Story();
}

TEST(Model, HoldsUnderTinySizes) {
  for (uint64_t seed = 0; seed < Scaled(40) && !HasFailure(); ++seed) Simulate(seed, TinyOptions());
}

TEST(Model, HoldsUnderUsualSizes) {
  for (uint64_t seed = 0; seed < Scaled(10) && !HasFailure(); ++seed) Simulate(~seed, {.background = false});
}

TEST(Model, HoldsWithConcurrentUpkeep) {
  EngineOptions options = TinyOptions();
  options.background = true;
  options.warn = [](std::string_view message) { ADD_FAILURE() << message; };
  for (uint64_t seed = 0; seed < Scaled(6) && !HasFailure(); ++seed) Simulate(seed << 32, options);
}

TEST(Model, ADraftReadsAsAStringDoes) {
  for (uint64_t seed = 0; seed < Scaled(10); ++seed) {
    SCOPED_TRACE(seed);
    TestStore store({.pack_bytes = 200'000, .background = false});
    TestTable table(store);
    ActionMaker random(seed);
    const ChunkWriter writer = [&](std::string_view bytes) { return store->WriteChunk(table.id(), bytes); };
    Draft draft(writer);
    std::string expected;
    for (int step = 0; step < 60; ++step) {
      const size_t offset = random.OneIn(2) ? expected.size() : random.Below(expected.size() + 100'000);
      if (random.OneIn(6)) {
        draft.Resize(offset);
        expected.resize(offset);
      } else {
        const std::string bytes = Noise(1 + random.Below(random.OneIn(3) ? 200'000 : 3000), step);
        draft.Write(offset, bytes);
        expected.resize(std::max(expected.size(), offset + bytes.size()));
        expected.replace(offset, bytes.size(), bytes);
      }
      const size_t from = random.Below(expected.size() + 1);
      std::string read(random.Below(100'000), '?');
      const std::string wanted = expected.substr(from, read.size());
      read.resize(draft.Read(from, read));
      ASSERT_TRUE(read == wanted) << "step " << step;
      if (!random.OneIn(8)) continue;
      table.Apply("r", {Put{TheColumn(), draft.Finish()}});
      if (random.OneIn(3)) store->Compact(table.id());
      ASSERT_TRUE(table.Get("r") == expected) << "step " << step;
      if (random.OneIn(2)) draft = Draft(writer, table.Versions("r").front().value.view());
    }
  }
}

}  // namespace
}  // namespace cellfs
