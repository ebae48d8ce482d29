#pragma once

#include "cluster/master/fleet.h"

namespace cellfs {

struct Rebalance {
  TableId table{};
  ServerId from{};
  ServerId to{};
};

// One move towards servers whose numbers of regions differ by at most one, for each table and in all.
std::optional<Rebalance> PlanRebalance(const std::map<ServerId, Fleet::Standing>& standings);
// Of the table's regions in order, one that keeps each server's rows in few ranges.
std::optional<RowRange> ChooseRegion(const Rebalance& plan, std::span<const std::pair<RowRange, ServerId>> regions);

}  // namespace cellfs
