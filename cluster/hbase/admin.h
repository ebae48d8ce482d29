#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cluster/hbase/regions.h"

// What only masters and the administration of region servers do. Each returns when the work is done.
namespace cellfs::hbase {

// A call that starts a procedure at the master.
struct Procedure {
  std::string_view method;
  uint8_t nonce_field;  // The first of two.
};

inline constexpr Procedure kCreateNamespace{"CreateNamespace", 2};
inline constexpr Procedure kDeleteNamespace{"DeleteNamespace", 2};
inline constexpr Procedure kCreateTable{"CreateTable", 3};
inline constexpr Procedure kDisableTable{"DisableTable", 2};
inline constexpr Procedure kDeleteTable{"DeleteTable", 2};
inline constexpr Procedure kAddFamily{"AddColumn", 3};
inline constexpr Procedure kModifyFamily{"ModifyColumn", 3};
inline constexpr Procedure kDeleteFamily{"DeleteColumn", 3};

void RunProcedure(Servers& servers, Procedure procedure, Message request);

std::vector<RegionInfo> DescribeRegions(Regions& regions);
void FlushRegions(Regions& regions);
void CompactRegions(Regions& regions);
void SplitRegions(Regions& regions, std::optional<std::string_view> row);
void MergeRegions(Regions& regions, std::string_view row);

}  // namespace cellfs::hbase
