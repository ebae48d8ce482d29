#pragma once

#include <string>
#include <string_view>

#include "cluster/hbase/servers.h"

namespace cellfs::hbase {

// The active master's, such as 2.6.4.
std::string AskVersion(Servers& servers);
// Before 2.4.3 a server would ignore the condition of a write, or apply a repeated append twice.
void CheckWritable(std::string_view version);

}  // namespace cellfs::hbase
