#include "cluster/daemon/presence.h"

#include <algorithm>

#include "cluster/daemon/identity.h"
#include "cluster/net/retry.h"
#include "cluster/protocol/layout.h"

namespace cellfs {
namespace {

constexpr Duration kShortPause = std::chrono::milliseconds(100);

}  // namespace

Presence::Presence(ServerOptions options, Role role)
    : options_(std::move(options)),
      role_(role),
      credential_(Credential::Load(options_.credential)),
      root_(SharedRoot::Open(options_.root)),
      registry_(Registry::Open(options_.zookeeper, credential_.KeyFor(kZooKeeperPurpose),
                               std::chrono::duration_cast<std::chrono::milliseconds>(options_.session_timeout))),
      troubles_(options_.log) {
  attendant_.Start("cellfs-attend", [this] {
    Attend();
    return std::chrono::seconds(1);
  });
}

bool Presence::Arrive(const std::stop_token& stop) {
  TroubleLog troubles(options_.log);
  do {
    try {
      // A root that is another's is refused even while ZooKeeper is away.
      const bool founded = ReadClusterId(*root_, options_.zookeeper).has_value();
      CheckSameCluster(*root_, options_.zookeeper, *registry_);
      if (!founded && role_ == Role::kMaster) FoundCluster(*root_, options_.zookeeper);
      cluster_ = ReadClusterId(*root_, options_.zookeeper).value_or("");
      if (!cluster_.empty()) return true;
      troubles.Note("waiting for a master to found the cluster");
    } catch (const Error& error) {
      // kStale while a founder moves the root's identity into place.
      if (!IsPassing(error) && error.fault() != Fault::kStale) throw;
      troubles.Note(fmt::format("waiting: {}", error.what()));
    }
  } while (Pause(stop, kShortPause));
  return false;
}

std::optional<Member> Presence::Announce(const Address& listening, const std::stop_token& stop) {
  constexpr size_t kNameLength = 10;
  Member self{fmt::format("{}-{}", role_ == Role::kMaster ? "m" : "s", RandomName().substr(0, kNameLength)),
              Advertised(listening), Advertised(options_.metrics), cluster_};
  {
    const std::lock_guard lock(mutex_);
    self_ = self;
  }
  Attend();
  while (!ClockIsRight()) {
    if (!Pause(stop, kShortPause)) return std::nullopt;
    if (reference_offset_ == 0) attendant_.Wake();
  }
  attendant_.Wake();
  return self;
}

void Presence::Withdraw() {
  const std::lock_guard lock(mutex_);
  self_.reset();
  try {
    registry_->Leave();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its next name, or the session's end, takes it off the list
  }
}

bool Presence::ClockIsRight() const {
  if (reference_offset_ == 0) return false;
  // This thread may be held up between two readings, so the system's is judged by one before and one after.
  const Timestamp earliest = ReferenceTime() - kClockBound.count();
  const Timestamp time = SystemTime();
  return earliest <= time && time <= ReferenceTime() + kClockBound.count();
}

Timestamp Presence::Time() const {
  const Timestamp reference = ReferenceTime();
  return std::clamp(SystemTime(), reference - kClockBound.count(), reference + kClockBound.count());
}

Timestamp Presence::ReferenceTime() const { return SteadyTime() + reference_offset_.load(std::memory_order_relaxed); }

void Presence::Attend() {
  const std::lock_guard lock(mutex_);
  if (!self_) return;
  try {
    const Timestamp before = SteadyTime();
    const Timestamp time = registry_->Attend(role_, *self_);
    // ZooKeeper read its clock somewhere within the call, so a slow call can only correct what it rules out.
    const Timestamp least = time - SteadyTime();
    const Timestamp greatest = time - before;
    if (greatest - least < kClockBound.count() / 5) {
      reference_offset_ = (least + greatest) / 2;
    } else if (reference_offset_ != 0) {
      reference_offset_ = std::clamp(reference_offset_.load(), least, greatest);
    }
    if (ClockIsRight() || reference_offset_ == 0) {
      troubles_.Clear();
      return;
    }
    registry_->Leave();
    troubles_.Note(fmt::format("refusing to serve: this machine's clock is more than {} ms {} ZooKeeper's",
                               kClockBound.count() / 1000, SystemTime() > ReferenceTime() ? "ahead of" : "behind"));
  } catch (const Error& error) {
    troubles_.Note(error.what());
  }
}

}  // namespace cellfs
