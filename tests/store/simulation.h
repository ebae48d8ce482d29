#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/store/actions.h"

namespace cellfs {

// Takes random steps on an engine and on the reference model.
// Functions that return text return what is wrong, or nothing.
class Simulation {
 public:
  explicit Simulation(uint64_t seed, EngineOptions options = TinyOptions());

  [[nodiscard]] TestStore& store() { return store_; }
  [[nodiscard]] const reference::World& world() const { return epochs_.back().world; }

  // A fault that the model does not expect is thrown, and the step may or may not have happened.
  void Step();
  // Compares all of the present.
  std::string Verify();
  // Compares some reads of the present, and of a random time in the past.
  std::string Probe();

  // The number of the last step, and of the last that is known to be on disk.
  [[nodiscard]] size_t last_step() const { return epochs_.size() - 1; }
  [[nodiscard]] size_t synced_step() const { return synced_; }
  // The database must be as it was after some step from `least` on.
  std::string VerifyPrefix(Database& database, size_t least);
  // The same for this engine, after which the model forgets the steps that were lost.
  std::string FollowEngine(size_t least);

  // The latest steps.
  [[nodiscard]] std::string Story() const;

 private:
  [[nodiscard]] reference::World WorldNow(size_t step) const;
  std::optional<size_t> FindStep(Database& database, size_t least, std::string& differences);
  void NoteWindows(const reference::World& world);
  const Epoch* KeptEpoch(const reference::Table& table);
  std::string ProbeView(const TableView& view, const reference::Table& table);
  std::string ProbePast(Database& database, size_t step);

  TestStore store_;
  ActionMaker maker_;
  Timestamp now_ = kStartOfTests;
  std::deque<Epoch> epochs_{{kStartOfTests}};
  size_t synced_ = 0;
  // By the serial of a table: its name, and the time before which it may refuse to be read.
  std::map<int, std::string> last_names_;
  std::map<int, Timestamp> kept_from_;
  std::map<int, Duration> windows_;
  std::vector<std::string> story_;
};

}  // namespace cellfs
