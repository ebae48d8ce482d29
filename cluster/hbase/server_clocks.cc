#include "cluster/hbase/server_clocks.h"

#include "cluster/hbase/wire/fields.h"
#include "cluster/hbase/wire/schema.h"
#include "store/io/clock.h"

namespace cellfs::hbase {
namespace {

using std::chrono::seconds;

// Servers report to the master every three seconds.
constexpr Millis kOldestReport = 5000;

}  // namespace

std::optional<ServerTime> ServerClocks::Sample::Now(Duration oldest) const {
  const auto age = std::chrono::floor<Duration>(SteadyClock::now() - taken);
  if (age > oldest || std::chrono::abs(Duration(SystemTime() - local) - age) > seconds(1)) return std::nullopt;
  return ServerTime{time.now + FloorToMillis(age.count()), time.lag, time.exact};
}

ServerTime ServerClocks::Read(const Address& server) {
  std::unique_lock lock(mutex_);
  Sample& sample = samples_[server];
  if (const auto time = sample.Now(seconds(sample.time.exact ? 300 : 30))) return *time;
  lock.unlock();
  const ServerTime guess{Guess(server), kOldestReport};
  lock.lock();
  sample = {guess, SteadyClock::now(), SystemTime()};
  return guess;
}

void ServerClocks::Learn(const Address& server, Millis time, SteadyClock::time_point sent) {
  const std::lock_guard lock(mutex_);
  const auto now = SteadyClock::now();
  // Both clocks round down.
  const ServerTime learned{time, std::chrono::ceil<std::chrono::milliseconds>(now - sent).count() + 2, true};
  Sample& sample = samples_[server];
  // A slow call says less than a recent quick one.
  const auto known = sample.Now(seconds(10));
  const bool says_less =
      known && known->exact && known->lag < learned.lag && known->now > time && !learned.IsFuture(known->now);
  if (!says_less && learned.lag < kOldestReport) sample = {learned, now, SystemTime()};
}

// This machine's time, unless the server's last report to the master belies it.
Millis ServerClocks::Guess(const Address& server) {
  constexpr uint64_t kLiveServers = 2;
  Millis reported = 0;
  try {
    const Reply reply = servers_.CallMaster("GetClusterStatus", Message().Number(pb::Wrapper::kOnly, kLiveServers),
                                            Within(std::chrono::seconds(2)));
    for (const std::string_view entry :
         Fields(reply.message).Inner(pb::Wrapper::kOnly).All(pb::ClusterStatus::kLiveServer)) {
      const Fields live(entry);
      if (DecodeServerName(live.Bytes(pb::LiveServer::kName)) != server) continue;
      reported = static_cast<Millis>(
          std::min<uint64_t>(live.Inner(pb::LiveServer::kLoad).Number(pb::ServerLoad::kReportTime), kLastMillis));
    }
  } catch (const Error& error) {
    if (error.fault() == Fault::kInterrupted) throw;
  }
  const Millis local = FloorToMillis(SystemTime());
  return reported == 0 || (reported <= local && local <= reported + kOldestReport) ? local : reported;
}

}  // namespace cellfs::hbase
