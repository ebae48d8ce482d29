#include "cluster/master/table_commands.h"

#include <algorithm>

#include "cluster/master/catalog_changes.h"
#include "cluster/net/retry.h"
#include "store/core/core.h"

namespace cellfs {
namespace {

size_t IndexOf(std::span<const std::pair<RowRange, ServerId>> regions, std::string_view row) {
  const auto found = std::ranges::find_if(regions, [&](const auto& it) { return it.first.Contains(row); });
  if (found == regions.end()) throw Error(Fault::kMoved, "the region is on the move");
  return found - regions.begin();
}

}  // namespace

bool TableCommands::operator()(const TableCommand& call) {
  const std::shared_lock no_balancing(reign_.balancing);
  Engine& catalog = reign_.ledger.catalog();
  std::ignore = catalog.core().UserTable(call.table);
  if (const auto* merge = std::get_if<command::Merge>(&call.what)) {
    Merge(call.table, merge->row);
    return true;
  }
  if (std::holds_alternative<command::Purge>(call.what)) {
    Purge(call);
    return true;
  }
  if (const auto* restore = std::get_if<command::Restore>(&call.what)) {
    // Every server must be able to, before any does.
    const auto settled = reign_.fleet.AwaitSettled();
    reign_.fleet.AskEach(settled->layout, ServersOf(settled->layout, call.table),
                         region_call::GetRegions{region_call::Source{call.table, restore->moment}});
    // Here it has no rows, so this brings back only its families.
    ChangeCatalog(reign_, [&] { catalog.Restore(call.table, restore->moment, restore->prefix); });
  }
  const auto* split = std::get_if<command::Split>(&call.what);
  if (split && split->row) CheckRowKey(*split->row);
  return AskAll(call, [&](const Layout& layout) {
    std::vector<ServerId> servers = ServersOf(layout, call.table);
    if (split && split->row) {
      std::erase_if(servers,
                    [&](ServerId it) { return !Covers(layout.RowsOf(it, call.table), RangeOfRow(*split->row)); });
    }
    return servers;
  });
}

Done TableCommands::operator()(const master_call::MoveRegion& call) {
  const std::shared_lock no_balancing(reign_.balancing);
  const auto settled = reign_.fleet.AwaitSettled();
  const Layout& layout = settled->layout;
  const auto target = std::ranges::find_if(layout.servers, [&](const auto& it) {
    return it.second.name == call.server || it.second.address.ToString() == call.server;
  });
  if (target == layout.servers.end()) {
    throw Error(Fault::kNotFound, "the cluster has no region server {}", Quoted(call.server))
        .WithRemedy("give a name or an address from 'cellfs status'");
  }
  const auto regions = reign_.RegionsOf(layout, call.table);
  const auto& [rows, server] = regions[IndexOf(regions, call.row)];
  if (server != target->first && !reign_.Move(call.table, rows, server, target->first)) {
    throw Error(Fault::kMoved, "the region is on the move");
  }
  reign_.fleet.AwaitSettled();
  return {};
}

bool TableCommands::AskAll(const TableCommand& call,
                           const std::function<std::vector<ServerId>(const Layout&)>& servers) {
  for (std::optional<Backoff> backoff;;) {
    try {
      const auto before = reign_.fleet.AwaitSettled();
      const std::vector<ServerId> asked = servers(before->layout);
      const std::vector<bool> answers = reign_.fleet.AskEach(before->layout, asked, call);
      // Taking the ledger waits for a move that is under way.
      if (Ledger::Change(reign_.ledger).layout.handovers == before->layout.handovers) {
        return std::ranges::count(answers, true) > 0;
      }
    } catch (const Error& error) {
      if (!backoff) backoff.emplace(kUsualPatience);
      backoff->After(error);
    }
    if (master_call::Erases(call)) {
      throw Error(Fault::kTimedOut, "a server failed or rows moved during the restore, which may be done in part")
          .WithRemedy("restore again");
    }
  }
}

void TableCommands::Merge(TableId table, std::string_view row) {
  const auto regions = reign_.RegionsOf(reign_.fleet.AwaitSettled()->layout, table);
  if (regions.size() == 1) throw Error(Fault::kInvalid, "the table has only one region");
  const size_t holder = IndexOf(regions, row);
  const bool backwards = holder > 0 && (regions[holder].first.start == row || holder + 1 == regions.size());
  const size_t first = backwards ? holder - 1 : holder;
  const auto& [second, from] = regions[first + 1];
  const ServerId server = regions[first].second;
  if (from != server) reign_.Move(table, second, from, server);
  reign_.fleet.Ask(reign_.fleet.AwaitSettled()->layout, server, TableCommand{table, command::Merge{second.start}});
}

void TableCommands::Purge(const TableCommand& call) {
  // Any server's log may hold the table's values, from before its rows moved on.
  AskAll(call, [](const Layout& layout) { return ServersOf(layout); });
  ChangeCatalog(reign_, [&] { reign_.ledger.catalog().Purge(call.table); });
  Retry(kUsualPatience, [&](Deadline) {
    reign_.fleet.AwaitSettled();
    if (reign_.sweeper.Sweep()) return;
    throw Error(Fault::kBusy, "a backup still reads files that may hold deleted values")
        .WithRemedy("they are erased as soon as it ends; purge again to be sure");
  });
}

}  // namespace cellfs
