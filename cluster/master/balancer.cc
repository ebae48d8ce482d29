#include "cluster/master/balancer.h"

#include <algorithm>
#include <set>

namespace cellfs {

std::optional<Rebalance> PlanRebalance(const std::map<ServerId, Fleet::Standing>& standings) {
  if (standings.size() < 2) return std::nullopt;
  std::set<TableId> tables;
  std::map<ServerId, uint64_t> totals;
  for (const auto& [server, standing] : standings) {
    uint64_t& total = totals[server];
    for (const auto& [table, count] : standing.report.regions) {
      tables.insert(table);
      total += count;
    }
  }
  const auto count = [&](ServerId server, TableId table) {
    const auto& regions = standings.at(server).report.regions;
    return regions.contains(table) ? regions.at(table) : 0;
  };
  for (const TableId table : tables) {
    const auto [least, most] = std::ranges::minmax_element(
        totals, {}, [&](const auto& server) { return std::pair(count(server.first, table), server.second); });
    if (count(most->first, table) > count(least->first, table) + 1) return Rebalance{table, most->first, least->first};
  }
  const auto [least, most] = std::ranges::minmax_element(totals, {}, [](const auto& server) { return server.second; });
  if (most->second <= least->second + 1) return std::nullopt;
  const auto table =
      std::ranges::find_if(tables, [&](TableId it) { return count(most->first, it) > count(least->first, it); });
  return Rebalance{*table, most->first, least->first};
}

std::optional<RowRange> ChooseRegion(const Rebalance& plan, std::span<const std::pair<RowRange, ServerId>> regions) {
  std::optional<RowRange> last;
  for (size_t index = 0; index < regions.size(); ++index) {
    if (regions[index].second != plan.from) continue;
    last = regions[index].first;
    if (index > 0 && regions[index - 1].second == plan.to) break;
    if (index + 1 < regions.size() && regions[index + 1].second == plan.to) break;
  }
  return last;
}

}  // namespace cellfs
