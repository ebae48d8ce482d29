#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "tests/store/reference.h"
#include "tests/store/test_store.h"

namespace cellfs {

// One step, for the engine and for the model.
struct Action {
  std::string text;
  std::function<void(TestStore&)> run;
  std::function<void(reference::World&)> apply = [](reference::World&) {};
  bool syncs = false;  // Once it has returned, all so far is on disk.
  std::optional<std::string> purges;
};

// The model after the step that was taken in the second that begins at `time`.
struct Epoch {
  Timestamp time = 0;
  reference::World world;
};

// Makes random steps over a few keys, so that they often meet.
//
// The model knows the time only roughly, so each second has parts: steps run in its first quarter, the past is read in
// its second and fourth, and every expiry falls in its third.
class ActionMaker {
 public:
  explicit ActionMaker(uint64_t seed);

  // `world` is the model now, and `past` the epochs that are surely still kept. Both must outlive the action.
  Action Make(const reference::World& world, const std::function<const Epoch*(const reference::Table&)>& past);

  std::string Row();
  Column AnyColumn();
  ScanSpec Scan(const reference::Table& table);
  uint64_t Below(uint64_t limit) { return random_() % limit; }
  bool OneIn(uint64_t times) { return Below(times) == 0; }

 private:
  // A value, and how the engine is to get it.
  struct Payload {
    std::string bytes;
    size_t in_chunk = 0;
  };

  template <typename List>
  auto Pick(const List& list) {
    return *std::next(list.begin(), static_cast<ptrdiff_t>(Below(list.size())));
  }
  std::string AnyFamily();
  std::string AnyTable();
  Timestamp AnyTimestamp(const std::string& row, const Column& column);
  std::optional<Duration> AnyTtl(uint64_t rarity);
  Attributes AnyAttributes();
  FamilySettings AnySettings();
  Payload AnyPayload();
  Operation CellOperation(const std::string& row, const Column& column);
  Operation DirectoryOperation(const std::string& family);

  Action Mutate();
  Action Import();
  Action Move();
  Action ChangeFamily();
  Action ChangeTable();
  Action ChangeCatalog();
  Action Snapshot();
  Action Restore(const Epoch* past);
  Action Tend();

  // An action on the chosen table.
  Action OnTable(
      std::string text, std::function<void(Engine&, TableId)> run,
      std::function<void(reference::Table&)> apply = [](reference::Table&) {});

  std::mt19937_64 random_;
  // Each seed has its own mix, since some faults show only where other things are rare.
  uint64_t rows_;
  uint64_t qualifiers_;
  uint64_t oddness_;
  bool uses_attributes_;
  int serial_ = 0;
  const reference::World* world_ = nullptr;
  std::string name_;
  const reference::Table* table_ = nullptr;
};

}  // namespace cellfs
