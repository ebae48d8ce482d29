#include "cluster/regionserver/region_server.h"

#include "cluster/client/master_caller.h"
#include "cluster/regionserver/life.h"
#include "store/model/interruption.h"

namespace cellfs {
namespace {

class RegionServer final : public Server {
 public:
  explicit RegionServer(ServerOptions options)
      : presence_(std::move(options), Role::kRegionServer),
        rpc_(presence_.credential()),
        master_(rpc_, presence_.registry()) {}

  void Run(const std::stop_token& stop) override {
    if (!presence_.Arrive(stop)) return;
    TroubleLog troubles(presence_.options().log);
    std::optional<Listener> listener;
    std::optional<Member> self;
    do {
      if (!listener) listener.emplace(presence_.options().listen);
      if (!self) self = presence_.Announce(listener->address(), stop);
      if (!self) return;
      try {
        const ServerId id = Join(*self, stop);
        troubles.Clear();
        Live(*std::exchange(listener, std::nullopt), *std::exchange(self, std::nullopt), id, stop);
      } catch (const Error& error) {
        if (error.fault() == Fault::kDenied || error.fault() == Fault::kBusy) throw;
        if (error.fault() != Fault::kInterrupted) troubles.Note(fmt::format("not serving: {}", error.what()));
      }
    } while (Pause(stop, std::chrono::milliseconds(100)));
  }

  std::vector<Metric> Metrics() override {
    const std::lock_guard lock(mutex_);
    std::vector<Metric> metrics = life_ ? life_->Metrics() : std::vector<Metric>();
    metrics.push_back(Metric::Gauge("cellfs_serving", "1 while this server has a lease.", life_ && life_->HasLease()));
    return metrics;
  }

 private:
  ServerId Join(const Member& self, const std::stop_token& stop) {
    const Interruption interruption([&] { return stop.stop_requested(); });
    return master_.Try(master_call::Join{presence_.cluster(), {self.name, self.address}});
  }

  void Live(Listener listener, const Member& self, ServerId id, const std::stop_token& stop) {
    const auto& log = presence_.options().log;
    {
      Life life(presence_, id);
      const Shown shown(*this, life);
      const RpcServer server(std::move(listener), presence_.credential(), life);
      log(fmt::format("serving as {} on {}", self.name, self.address.ToString()));
      while (life.Tend() && presence_.ClockIsRight() && Pause(stop, Duration(kLease) / 4)) {
      }
      life.Retire();
    }
    presence_.Withdraw();
    try {
      const Deadline deadline = Within(std::chrono::seconds(10));
      const Interruption interruption([&] { return HasPassed(deadline); });
      Retry(std::chrono::milliseconds(500), [&](Deadline) { master_.Try(master_call::Leave{id}); });
      log("its regions are handed over");
    } catch (const Error& error) {
      log(fmt::format("its regions wait for a master: {}", error.what()));
    }
  }

  // Lets Metrics see a life.
  class Shown {
   public:
    Shown(RegionServer& server, Life& life) : server_(server) { Show(&life); }
    Shown(Shown&&) = delete;
    ~Shown() { Show(nullptr); }

   private:
    void Show(Life* life) {
      const std::lock_guard lock(server_.mutex_);
      server_.life_ = life;
    }

    RegionServer& server_;
  };

  Presence presence_;
  RpcClient rpc_;
  MasterCaller master_;
  std::mutex mutex_;
  Life* life_ = nullptr;
};

}  // namespace

std::unique_ptr<Server> MakeRegionServer(ServerOptions options) {
  return std::make_unique<RegionServer>(std::move(options));
}

}  // namespace cellfs
