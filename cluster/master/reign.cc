#include "cluster/master/reign.h"

#include <algorithm>

#include "cluster/master/balancer.h"
#include "cluster/master/recovery.h"
#include "cluster/net/retry.h"

namespace cellfs {

Reign::Reign(Presence& presence, RpcClient& rpc)
    : presence(presence),
      fleet(rpc, presence, [this] { watch_.Wake(); }),
      ledger(
          presence, [this](TableId table, const Layout& layout) { return fleet.Choose(table, layout); },
          [this] { fleet.Announce(ledger.current()); }),
      sweeper(presence.root(), ledger, fleet) {
  // A new version undoes whatever an earlier master had begun and not committed.
  Ledger::Change(ledger).Commit();
  Launch(watch_, "cellfs-watch", [this] { return Watch(); });
  Launch(chores_, "cellfs-chores", [this] { return DoChores(); });
}

void Reign::End() {
  ending_.request_stop();
  fleet.Stop();
  watch_.Stop();
  chores_.Stop();
  recoveries_.clear();
}

std::vector<Metric> Reign::Metrics() {
  const auto now = ledger.current();
  uint64_t waiting = 0;
  for (const auto& [table, holdings] : now->layout.tables) {
    waiting += std::ranges::count_if(holdings, [](const Holding& it) { return it.parcel.has_value(); });
  }
  return {Metric::Gauge("cellfs_master_servers", "Region servers.", now->layout.servers.size()),
          Metric::Gauge("cellfs_master_ranges_in_transit", "Ranges of rows that no server serves.", waiting),
          Metric::Counter("cellfs_master_moves_total", "Regions moved.", moves_),
          Metric::Counter("cellfs_master_recoveries_total", "Servers whose regions were handed on.", recovered_),
          Metric::Counter("cellfs_master_collected_files_total", "Files deleted.", sweeper.collected())};
}

Timestamp Reign::ChangeSettled(const std::function<void(Ledger::Change&)>& change) {
  while (true) {
    fleet.AwaitSettled();
    Ledger::Change changing(ledger);
    if (!fleet.IsSettled()) continue;
    try {
      change(changing);
    } catch (const Error&) {
      changing.layout = changing.before().layout;
      changing.Commit();
      throw;
    }
    changing.Commit();
    return changing.before().version;
  }
}

bool Reign::Move(TableId table, const RowRange& rows, ServerId from, ServerId to) {
  bool moved = false;
  ChangeSettled([&](Ledger::Change& change) {
    Layout& layout = change.layout;
    if (!layout.servers.contains(to) || !Covers(layout.RowsOf(from, table), rows)) return;
    Receive(fleet.Ask(layout, from, region_call::HandOver{change.before().version, table, rows}), to, change);
    ++moves_;
    moved = true;
  });
  return moved;
}

std::vector<std::pair<RowRange, ServerId>> Reign::RegionsOf(const Layout& layout, TableId table) {
  const std::vector<ServerId> servers = ServersOf(layout, table);
  if (servers.empty()) throw Error(Fault::kNotFound, "the table no longer exists");
  auto answers = fleet.AskEach(layout, servers, region_call::GetRegions{region_call::Source{table}});
  std::vector<std::pair<RowRange, ServerId>> regions;
  for (size_t index = 0; index < servers.size(); ++index) {
    for (RegionSummary& region : answers[index]) {
      regions.emplace_back(RowRange{std::move(region.info.start), std::move(region.info.stop)}, servers[index]);
    }
  }
  std::ranges::sort(regions, {}, [](const auto& it) { return std::string_view(it.first.start); });
  return regions;
}

void Reign::Launch(Worker& worker, const char* name, std::function<Duration()> task) {
  worker.Start(name,
               [this, task = std::move(task), troubles = TroubleLog(presence.options().log)]() mutable -> Duration {
                 try {
                   const Interruption interruption([this] { return ending_.stop_requested(); });
                   const Duration pause = task();
                   troubles.Clear();
                   return pause;
                 } catch (const Error& error) {
                   if (!ending_.stop_requested()) troubles.Note(error.what());
                   return std::chrono::seconds(1);
                 }
               });
}

Duration Reign::Watch() {
  std::erase_if(recoveries_,
                [](const auto& it) { return it.second.wait_for(Duration::zero()) == std::future_status::ready; });
  const auto now = ledger.current();
  std::map<ServerId, Timestamp> versions;
  for (const auto& [server, standing] : fleet.Standings()) {
    versions[server] = standing.report.version;
    const auto entry = now->layout.servers.find(server);
    if (standing.condemned || entry == now->layout.servers.end() || !IsDead(entry->second, standing.health)) continue;
    fleet.Condemn(server);
    recoveries_[server] = std::async(std::launch::async, [this, id = server, name = entry->second.name] {
      if (RecoverServer({presence, ledger, fleet}, id, name, ending_.get_token())) ++recovered_;
      sweeper.NoteGarbage();
    });
  }
  ledger.NoteDelivered(versions);
  if (ledger.IsOutdated()) {
    Ledger::Change change(ledger);
    if (ledger.IsOutdated()) change.Commit();
  }
  return std::chrono::seconds(1);
}

Duration Reign::DoChores() {
  constexpr Duration kUsualPause = std::chrono::milliseconds(250);
  if (!fleet.IsSettled()) return kUsualPause / 10;
  const auto standings = fleet.Standings();
  sweeper.SweepIfDue(standings);
  const std::optional<Rebalance> plan = PlanRebalance(standings);
  if (!plan) return kUsualPause;
  const std::unique_lock no_commands(balancing, std::try_to_lock);
  if (!no_commands) return kUsualPause;
  if (const auto rows = ChooseRegion(*plan, RegionsOf(ledger.current()->layout, plan->table))) {
    Move(plan->table, *rows, plan->from, plan->to);
  }
  return kUsualPause / 50;
}

bool Reign::IsDead(const ServerEntry& server, Fleet::Health health) const {
  if (health != Fleet::Health::kSilent) return health == Fleet::Health::kGone;
  // One that answers is left alone whatever ZooKeeper says, so the end of all sessions moves nothing.
  try {
    return std::ranges::count(presence.registry().Members(Role::kRegionServer), server.name, &Member::name) == 0;
  } catch (const Error& error) {
    if (!IsPassing(error)) throw;
    return false;
  }
}

}  // namespace cellfs
