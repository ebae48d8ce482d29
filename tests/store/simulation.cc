#include "tests/store/simulation.h"

#include <fmt/format.h>

#include <algorithm>

#include "store/model/error.h"
#include "tests/store/comparison.h"

namespace cellfs {
namespace {

void AdvanceTo(reference::World& world, Timestamp time) {
  for (auto& [name, table] : world) table.AdvanceTo(time);
}

}  // namespace

Simulation::Simulation(uint64_t seed, EngineOptions options) : store_(std::move(options)), maker_(seed) {}

void Simulation::Step() {
  now_ += (maker_.OneIn(25) ? 7 : 1) * kSecond;
  store_.SetTime(now_);
  reference::World before = WorldNow(last_step());
  for (auto& [name, table] : before) {
    // Lets the model adopt what expiry has brought to light.
    const auto is_open = [](const auto& it) { return it.second.pin_is_open; };
    const auto has_open = [&](const auto& row) {
      return is_open(row) || std::ranges::any_of(row.second.families, is_open);
    };
    if (std::ranges::any_of(table.rows, has_open)) {
      CompareTable(*store_->Read(store_->FindTable(kDefaultNamespace, name, std::nullopt).value()), table);
    }
  }
  NoteWindows(before);
  const Action action = maker_.Make(before, [this](const reference::Table& table) { return KeptEpoch(table); });
  story_.push_back(fmt::format("{} {}", now_, action.text));
  for (const auto& [serial, name] : last_names_) {
    if (name == action.purges) kept_from_[serial] = now_ + kSecond / 4;
  }

  std::optional<Fault> expected;
  reference::World after = before;
  try {
    action.apply(after);
    AdvanceTo(after, now_);
  } catch (const Error& error) {
    expected = error.fault();
    story_.back() += " (refused)";
  }
  epochs_.push_back({now_, expected ? before : after});
  NoteWindows(epochs_.back().world);
  try {
    action.run(store_);
  } catch (const Error& error) {
    if (error.fault() == expected) return;
    throw;
  }
  if (expected) throw std::logic_error(fmt::format("the step should have failed with {}", static_cast<int>(*expected)));
  if (action.syncs) synced_ = last_step();
}

std::string Simulation::Verify() { return CompareWorld(*store_, epochs_.back().world, maker_.OneIn(5)); }

std::string Simulation::Probe() {
  std::string differences = ProbePast(*store_, maker_.Below(epochs_.size()));
  for (const auto& [name, table] : epochs_.back().world) {
    differences += ProbeView(*store_->Read(store_->FindTable(kDefaultNamespace, name, std::nullopt).value()), table);
  }
  return differences;
}

std::string Simulation::VerifyPrefix(Database& database, size_t least) {
  std::string differences;
  if (!FindStep(database, least, differences)) return differences;
  // Steps that were lost may have looked like none, so only those that were synced are sure to be history.
  return ProbePast(database, least - std::min<size_t>(least, now_ / kSecond % 10));
}

std::string Simulation::FollowEngine(size_t least) {
  std::string differences;
  const auto step = FindStep(*store_, least, differences);
  if (!step) return differences;
  story_.push_back(fmt::format("goes on from {}, not before {}", epochs_[*step].time, epochs_[least].time));
  reference::World world = WorldNow(*step);
  CompareWorld(*store_, world);
  // An earlier step may look the same, and differ in whether a directory that is not empty is pinned.
  for (auto& [name, table] : world) {
    for (auto& [key, row] : table.rows) {
      row.pin_is_open |= *step > least && !row.empty();
      for (auto& [family, folder] : row.families) folder.pin_is_open |= *step > least && !folder.empty();
    }
  }
  // Of the times since, it is not known which steps they show.
  for (auto& [serial, time] : kept_from_) time = std::max(time, now_ + kSecond);
  epochs_.erase(epochs_.begin(), epochs_.end());
  epochs_.push_back({now_, std::move(world)});
  synced_ = 0;
  return "";
}

std::string Simulation::Story() const {
  const auto latest = std::span(story_).last(std::min<size_t>(story_.size(), 25));
  return fmt::format("after {} steps, the last being:\n{}", story_.size(), fmt::join(latest, "\n"));
}

reference::World Simulation::WorldNow(size_t step) const {
  reference::World world = epochs_.at(step).world;
  AdvanceTo(world, now_);
  return world;
}

std::optional<size_t> Simulation::FindStep(Database& database, size_t least, std::string& differences) {
  for (size_t step = last_step() + 1; step-- > least;) {
    reference::World world = WorldNow(step);
    const std::string difference = CompareWorld(database, world);
    if (difference.empty()) return step;
    if (step == least) differences = fmt::format("no step from {} on matches; at that one, {}", least, difference);
  }
  return std::nullopt;
}

void Simulation::NoteWindows(const reference::World& world) {
  for (const auto& [name, table] : world) {
    last_names_[table.serial] = name;
    windows_[table.serial] = table.settings.rewind;
  }
  for (const auto& [serial, window] : windows_) {
    kept_from_[serial] = std::max(kept_from_[serial], now_ + kSecond - window.count());
  }
}

const Epoch* Simulation::KeptEpoch(const reference::Table& table) {
  const Epoch& epoch = epochs_[last_step() - maker_.Below(std::min<size_t>(epochs_.size(), 60))];
  const bool existed =
      std::ranges::any_of(epoch.world, [&](const auto& it) { return it.second.serial == table.serial; });
  return existed && epoch.time >= kept_from_[table.serial] ? &epoch : nullptr;
}

std::string Simulation::ProbeView(const TableView& view, const reference::Table& table) {
  std::string differences = CompareScan(view, table, maker_.Scan(table));
  for (int count = 0; count < 3; ++count) {
    const std::string row = maker_.Row();
    differences += CompareCell(view, table, row, maker_.AnyColumn());
  }
  return differences;
}

std::string Simulation::ProbePast(Database& database, size_t step) {
  if (step >= last_step()) return "";
  const Timestamp time = epochs_[step].time + kSecond * (step % 2 == 0 ? 3 : 7) / 8;
  reference::World world = epochs_[step].world;
  AdvanceTo(world, time);
  const std::vector<TableInfo> tables = database.Tables(kDefaultNamespace, time);
  if (tables.size() != world.size()) return fmt::format("the tables at {} differ\n", time);
  for (const TableInfo& info : tables) {
    reference::Table& table = world.at(info.name);
    std::shared_ptr<const TableView> view;
    try {
      view = database.Read(info.id, PastTime{time});
    } catch (const Error& error) {
      if (error.fault() == Fault::kOutOfRange && time < kept_from_[table.serial]) continue;
      throw;
    }
    std::string difference = CompareTable(*view, table);
    if (&database == &*store_) difference += ProbeView(*view, table);
    if (!difference.empty()) return fmt::format("table {} at {}: {}", info.name, time, difference);
  }
  return "";
}

}  // namespace cellfs
