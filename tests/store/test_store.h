#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/core/table.h"
#include "store/engine/engine.h"
#include "tests/store/simulated_disk.h"

namespace cellfs {

inline constexpr Timestamp kSecond = 1'000'000;
inline constexpr Timestamp kStartOfTests = 1'800'000'000 * kSecond;

// `usual` times $CELLFS_TEST_SCALE.
uint64_t Scaled(uint64_t usual);

// Sizes so small that a few writes fill them all, and no threads.
EngineOptions TinyOptions();

// An engine on a simulated disk, with a clock that moves when it is told to, and by a little whenever it is read.
class TestStore {
 public:
  explicit TestStore(EngineOptions options = TinyOptions(),
                     std::shared_ptr<SimulatedDisk> disk = std::make_shared<SimulatedDisk>(),
                     Timestamp time = kStartOfTests);

  Engine* operator->() const { return engine_.get(); }
  Engine& operator*() const { return *engine_; }
  [[nodiscard]] bool running() const { return engine_ != nullptr; }
  [[nodiscard]] SimulatedDisk& disk() const { return *disk_; }
  [[nodiscard]] Timestamp time() const { return time_; }
  void SetTime(Timestamp time) { time_ = time; }
  void Wait(Duration span) { time_ += span.count(); }

  void Kill() { engine_.reset(); }
  void Close();
  // Each kills the engine first if it runs.
  void Open();
  void OpenAfterPowerCut(uint64_t seed);

 private:
  std::atomic<Timestamp> time_;
  std::shared_ptr<SimulatedDisk> disk_;
  EngineOptions options_;
  std::unique_ptr<Engine> engine_;
};

// A table of the default namespace with the family "f", and short ways to use that.
class TestTable {
 public:
  // Creates the table unless it exists.
  explicit TestTable(const TestStore& store, const std::string& name = "t", const FamilySettings& settings = {});

  [[nodiscard]] TableId id() const { return id_; }
  MutationResult Apply(const std::string& row, std::vector<Operation> operations);
  MutationResult Set(const std::string& row, std::string value);
  [[nodiscard]] std::optional<std::string> Get(const std::string& row, const Moment& moment = Present{}) const;
  [[nodiscard]] std::vector<Version> Versions(const std::string& row, const std::string& qualifier = "q") const;
  [[nodiscard]] std::vector<std::string> Rows(const ScanSpec& spec = {}) const;
  void SetRewind(Duration window);

 private:
  const TestStore& store_;
  TableId id_;
};

// The column that Set and Get use.
inline Column TheColumn() { return {"f", "q"}; }

// Bytes that do not compress.
std::string Noise(size_t size, uint64_t seed);

// The files whose names end so, and that hold `bytes`.
std::vector<std::string> FilesHolding(const SimulatedDisk& disk, std::string_view bytes, std::string_view ending = "");

// Flips a bit where `bytes` stand in the only file with that ending that holds them, and returns its name.
std::string Damage(SimulatedDisk& disk, std::string_view bytes, std::string_view ending);

}  // namespace cellfs
