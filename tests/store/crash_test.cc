// Power cuts and failing calls at every point of random histories.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "store/model/error.h"
#include "tests/store/simulation.h"

namespace cellfs {
namespace {

using Call = SimulatedDisk::Call;
using Disks = std::vector<std::shared_ptr<SimulatedDisk>>;

bool ChangesDisk(Call call) { return call != Call::kRead && call != Call::kList; }

// Runs a simulation, and opens what a power cut would have left before each call that changes the disk.
class PowerCutSweep {
 public:
  // `is_obeyed` may say that the disk only pretends to do a sync.
  PowerCutSweep(uint64_t seed, SimulatedDisk::Watcher is_obeyed)
      : simulation_(seed), is_obeyed_(std::move(is_obeyed)), cuts_(seed << 32) {}

  // Returns what is wrong, or nothing.
  std::string Run(int steps) {
    SimulatedDisk& disk = simulation_.store().disk();
    Disks images;
    Collect(disk, images, true);
    std::string difference;
    try {
      for (int step = 0; step < steps && difference.empty(); ++step) {
        const size_t synced_before = simulation_.synced_step();
        simulation_.Step();
        difference = simulation_.Verify();
        for (const auto& image : std::exchange(images, {})) {
          if (difference.empty()) difference = Check(image, synced_before, cuts_ % kRecoveriesPerSweep == 0);
        }
        if (difference.empty()) difference = Check(disk.AfterPowerCut(++cuts_), simulation_.synced_step(), false);
      }
    } catch (const std::exception& error) {
      difference = error.what();
    }
    disk.Watch({});
    return difference.empty() ? "" : difference + '\n' + simulation_.Story();
  }

  [[nodiscard]] uint64_t checked() const { return checked_; }

 private:
  static constexpr uint64_t kRecoveriesPerSweep = 23;

  void Collect(SimulatedDisk& disk, Disks& images, bool kills_too) {
    disk.Watch([this, &disk, &images, kills_too](Call call, const std::string& name) {
      if (ChangesDisk(call)) images.push_back(disk.AfterPowerCut(++cuts_));
      if (ChangesDisk(call) && kills_too && cuts_ % 5 == 0) images.push_back(disk.Clone());
      return is_obeyed_(call, name);
    });
  }

  std::string Check(const std::shared_ptr<SimulatedDisk>& image, size_t least, bool sweep_recovery) {
    ++checked_;
    ++cuts_;
    // Whenever the power goes, the spare is as good as ROOT.
    if (checked_ % 3 == 0 && std::ranges::count(image->List(), "ROOT.spare", &DiskEntry::name) == 1)
      image->Overwrite("ROOT", "");
    Disks images;
    if (sweep_recovery) Collect(*image, images, false);
    TestStore recovered(TinyOptions(), image, simulation_.store().time());
    std::string difference = simulation_.VerifyPrefix(*recovered, least);
    if (sweep_recovery) recovered.Close();
    image->Watch({});
    for (const auto& later : images) {
      if (difference.empty()) difference = Check(later, least, false);
    }
    return difference;
  }

  Simulation simulation_;
  SimulatedDisk::Watcher is_obeyed_;
  uint64_t cuts_;
  uint64_t checked_ = 0;
};

TEST(PowerCut, AtEveryCallLeavesAPrefixWithAllThatWasSynced) {
  uint64_t checked = 0;
  for (uint64_t seed = 0; seed < Scaled(3); ++seed) {
    PowerCutSweep sweep(seed, [](Call, const std::string&) { return true; });
    const std::string difference = sweep.Run(120);
    ASSERT_TRUE(difference.empty()) << "seed " << seed << ": " << difference;
    checked += sweep.checked();
  }
  RecordProperty("cuts", std::to_string(checked));
}

// By the ending of the names that the disk does not sync. The empty one stands for the directory.
class PowerCutOnADiskThatIgnoresSyncs : public testing::TestWithParam<std::string> {};

TEST_P(PowerCutOnADiskThatIgnoresSyncs, FailsTheSweep) {
  const auto is_obeyed = [](Call call, const std::string& name) {
    return GetParam().empty() ? call != Call::kSyncNames : !name.ends_with(GetParam());
  };
  std::string difference;
  for (uint64_t seed = 0; seed < 8 && difference.empty(); ++seed) difference = PowerCutSweep(seed, is_obeyed).Run(120);
  EXPECT_NE(difference, "");
  RecordProperty("finding", difference.substr(0, difference.find('\n')));
}

INSTANTIATE_TEST_SUITE_P(Of, PowerCutOnADiskThatIgnoresSyncs, testing::Values("", "log", "cells", "pack", "new"),
                         [](const auto& it) { return it.param.empty() ? "names" : it.param; });

// A simulation in which chosen calls to the disk fail.
class FaultyRun {
 public:
  // `fails` is asked about each call that could bring this fault.
  FaultyRun(uint64_t seed, Fault fault, std::function<bool()> fails)
      : simulation_(seed), fault_(fault), fails_(std::move(fails)) {}

  // Returns what is wrong, or nothing.
  std::string Run(int steps) {
    std::string difference;
    try {
      for (int step = 0; step < steps && difference.empty(); ++step) difference = Step();
      if (difference.empty()) difference = CutPower(Syncs() ? simulation_.last_step() : simulation_.synced_step());
    } catch (const std::exception& error) {
      difference = error.what();
    }
    return difference.empty() ? ""
                              : fmt::format("{}\nthe last fault: {}\n{}", difference, last_fault_, simulation_.Story());
  }

 private:
  std::string Step() {
    TestStore& store = simulation_.store();
    const size_t before = simulation_.last_step();
    store.disk().Watch([this](Call call, const std::string& name) {
      if ((fault_ == Fault::kNoSpace && (!ChangesDisk(call) || call == Call::kRemove)) || !fails_()) return true;
      last_fault_ = fmt::format("call {} on {}", static_cast<int>(call), name);
      throw Error(fault_, "{} fails", last_fault_);
    });
    bool failed = false;
    try {
      simulation_.Step();
    } catch (const Error& error) {
      if (last_fault_.empty() || (error.fault() != fault_ && error.fault() != Fault::kIo)) throw;
      failed = true;
    }
    store.disk().Watch({});
    if (!failed) return simulation_.Verify();
    if (!store.running()) return CutPower(simulation_.synced_step());
    // The step has happened or it has not. Unless the store has given up, work goes on.
    if (Syncs()) return simulation_.FollowEngine(before);
    const std::string difference = simulation_.VerifyPrefix(*store, before);
    if (Syncs()) return "a sync succeeded after one had failed";
    return difference.empty() ? CutPower(simulation_.synced_step()) : difference;
  }

  bool Syncs() {
    try {
      simulation_.store()->Sync();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  std::string CutPower(size_t least) {
    simulation_.store().OpenAfterPowerCut(++cuts_);
    return simulation_.FollowEngine(least);
  }

  Simulation simulation_;
  Fault fault_;
  std::function<bool()> fails_;
  std::string last_fault_;
  uint64_t cuts_ = 0;
};

class FailingCall : public testing::TestWithParam<Fault> {};

TEST_P(FailingCall, EachInTurnLosesNothing) {
  for (uint64_t seed = 0; seed < Scaled(2); ++seed) {
    uint64_t calls = 1;
    for (uint64_t failing = 0; failing < calls; ++failing) {
      calls = 0;
      const std::string difference = FaultyRun(seed, GetParam(), [&] { return calls++ == failing; }).Run(40);
      ASSERT_TRUE(difference.empty()) << "seed " << seed << ", call " << failing << ": " << difference;
    }
  }
}

TEST_P(FailingCall, ManyInALongHistoryLoseNothing) {
  for (uint64_t seed = 0; seed < Scaled(12); ++seed) {
    ActionMaker random(seed);
    const uint64_t rarity = seed % 2 == 0 ? 8 : 60;
    const std::string difference = FaultyRun(seed, GetParam(), [&] { return random.OneIn(rarity); }).Run(300);
    ASSERT_TRUE(difference.empty()) << "seed " << seed << ": " << difference;
  }
}

INSTANTIATE_TEST_SUITE_P(With, FailingCall, testing::Values(Fault::kIo, Fault::kNoSpace),
                         [](const auto& it) { return it.param == Fault::kIo ? "EIO" : "ENOSPC"; });

}  // namespace
}  // namespace cellfs
