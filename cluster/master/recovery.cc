#include "cluster/master/recovery.h"

#include <algorithm>

#include "cluster/daemon/identity.h"
#include "cluster/replica/replica.h"

namespace cellfs {
namespace {

// Returns when the server had last been able to renew its lease.
Deadline Fence(SharedRoot& root, ServerId server, const std::string& new_name) {
  const auto number = static_cast<uint32_t>(server);
  const std::vector<std::string> names = root.List();
  const auto old = std::ranges::find(names, number, ServerOfFolder);
  if (old == names.end()) throw Error(Fault::kIo, "{} has lost the folder {}", root.Location(), ServerFolder(number));
  const Deadline renamed = root.TakeOver(*old, new_name);
  std::vector<std::string> packs;
  for (const DiskEntry& file : root.OpenFolder(kDataFolder)->List()) {
    const auto name = FileName::Parse(file.name);
    if (name && name->kind == FileKind::kPack && SeriesOf(name->id) == server) packs.push_back(file.name);
  }
  root.Seal(kDataFolder, packs);
  return renamed;
}

void Recover(const RecoveryParts& parts, ServerId server, const std::stop_token& stop) {
  Presence& presence = parts.presence;
  EngineOptions options = EngineOptions::ForMemory(presence.options().memory);
  options.background = false;
  if (presence.options().skip_damage) options.on_log_damage = presence.options().log;
  options.clock = [&presence] { return presence.Time(); };
  std::shared_ptr<const Assignment> last;
  {
    Ledger::Change change(parts.ledger);
    options.series = change.TakeSeries();
    change.Commit();
    last = parts.ledger.current();
  }
  const std::string folder =
      fmt::format("{}-{}", ServerFolder(static_cast<uint32_t>(server)), static_cast<uint32_t>(options.series));
  // After the lease, this clock must pass every time at which the server's can have read.
  const Deadline safe = Fence(presence.root(), server, folder) + kLease + (2 * kClockBound);
  const auto wait = [&] {
    if (!Pause(stop, std::chrono::ceil<Duration>(safe - SteadyClock::now())))
      throw Error(Fault::kInterrupted, "stopped");
    parts.fleet.NoteFenced(server);
  };

  region_call::Shipment shipment;
  bool retired = false;
  try {
    Replica replica(presence.root(), folder, server, options);
    replica.Follow({last->version, last->catalog, last->layout.For(server)});
    shipment = replica.CopyHoldings();
    retired = replica.retired();
  } catch (const Error&) {
    // Its rows stay away, but changes of the catalog need not wait for it.
    wait();
    throw;
  }
  if (!retired) wait();
  shipment.legacy.clock = std::max(shipment.legacy.clock, presence.Time());
  {
    Ledger::Change change(parts.ledger);
    change.layout.servers.erase(server);
    std::erase_if(shipment.holdings, [&](const auto& it) { return !change.layout.tables.contains(it.first); });
    Receive(std::move(shipment), kNobody, change);
    change.Commit();
  }
}

}  // namespace

bool RecoverServer(const RecoveryParts& parts, ServerId server, const std::string& name, const std::stop_token& stop) {
  const Interruption interruption([&] { return stop.stop_requested(); });
  const auto& log = parts.presence.options().log;
  log(fmt::format("{} is gone; recovering its regions", name));
  TroubleLog troubles(log);
  // Each try uses up a series, so they grow rare.
  for (Duration pause = std::chrono::milliseconds(250);;
       pause = std::min<Duration>(2 * pause, std::chrono::seconds(20))) {
    try {
      Recover(parts, server, stop);
      break;
    } catch (const Error& error) {
      if (!stop.stop_requested()) troubles.Note(fmt::format("cannot recover {} yet: {}", name, error.what()));
    }
    if (!Pause(stop, pause)) return false;
  }
  log(fmt::format("the regions of {} are handed on", name));
  try {
    parts.presence.registry().Evict(Role::kRegionServer, name);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its session will end
  }
  return true;
}

void Receive(region_call::Shipment shipment, ServerId server, Ledger::Change& change) {
  change.catalog().core().clock().Observe(shipment.legacy.clock);
  change.layout.legacy.Add(shipment.legacy);
  ++change.layout.handovers;
  for (auto& [table, holding] : shipment.holdings) {
    holding.server = server;
    change.layout.Assign(table, std::move(holding));
  }
}

}  // namespace cellfs
