#include "cluster/master/master.h"

#include "cluster/daemon/identity.h"
#include "cluster/master/master_session.h"
#include "cluster/net/retry.h"

namespace cellfs {
namespace {

constexpr Duration kElectionPause = std::chrono::milliseconds(200);

class Master final : public Server, public Service {
 public:
  explicit Master(ServerOptions options) : presence_(std::move(options), Role::kMaster), rpc_(presence_.credential()) {}

  void Run(const std::stop_token& stop) override {
    Listener listener(presence_.options().listen);
    const Address address = listener.address();
    const RpcServer server(std::move(listener), presence_.credential(), *this);
    if (!presence_.Arrive(stop)) return;
    const std::optional<Member> self = presence_.Announce(address, stop);
    if (!self) return;
    presence_.options().log(fmt::format("standing by as {} on {}", self->name, self->address.ToString()));
    TroubleLog troubles(presence_.options().log);
    do {
      try {
        if (IsElected(*self) == true) Lead(*self, stop);
        troubles.Clear();
      } catch (const Error& error) {
        if (error.fault() == Fault::kBusy) throw;
        troubles.Note(fmt::format("not leading: {}", error.what()));
      }
    } while (Pause(stop, kElectionPause));
  }

  std::vector<Metric> Metrics() override {
    const auto reign = Leading();
    std::vector<Metric> metrics = reign ? reign->Metrics() : std::vector<Metric>();
    metrics.push_back(Metric::Gauge("cellfs_master_leading", "1 while this master leads.", reign ? 1 : 0));
    return metrics;
  }

  std::unique_ptr<Session> NewSession() override {
    return MakeMasterSession([this] { return Leading(); });
  }

  void CheckWell() override {}

 private:
  // None while ZooKeeper cannot say.
  std::optional<bool> IsElected(const Member& self) {
    if (!presence_.ClockIsRight()) return false;
    try {
      const std::vector<Member> masters = presence_.registry().Members(Role::kMaster);
      if (masters.empty()) return std::nullopt;
      return masters.front() == self || EvictIfDead(masters.front(), self);
    } catch (const Error& error) {
      if (!IsPassing(error)) throw;
      return std::nullopt;
    }
  }

  // A refused connection need not wait for the session to expire. The next round shows who is first then.
  bool EvictIfDead(const Member& leader, const Member& self) {
    bool dead = leader.address == self.address;
    try {
      Socket::Connect(leader.address, Within(kElectionPause));
    } catch (const Error& error) {
      dead = error.fault() == Fault::kRefused;
    }
    if (dead) presence_.registry().Evict(Role::kMaster, leader.name);
    return false;
  }

  void Lead(const Member& self, const std::stop_token& stop) {
    CheckSameCluster(presence_.root(), presence_.options().zookeeper, presence_.registry());
    const auto reign = std::make_shared<Reign>(presence_, rpc_);
    const auto show = [this](std::shared_ptr<Reign> shown) {
      const std::lock_guard lock(mutex_);
      reign_ = std::move(shown);
    };
    show(reign);
    presence_.options().log("leading");
    const auto end = [&] {
      show(nullptr);
      reign->End();
      presence_.options().log("no longer leading");
    };
    try {
      while (Pause(stop, kElectionPause) && IsElected(self) != false && !reign->ledger.IsLost()) {
      }
    } catch (const Error&) {
      end();
      throw;
    }
    end();
  }

  std::shared_ptr<Reign> Leading() {
    const std::lock_guard lock(mutex_);
    return reign_;
  }

  Presence presence_;
  RpcClient rpc_;
  std::mutex mutex_;
  std::shared_ptr<Reign> reign_;
};

}  // namespace

std::unique_ptr<Server> MakeMaster(ServerOptions options) { return std::make_unique<Master>(std::move(options)); }

}  // namespace cellfs
