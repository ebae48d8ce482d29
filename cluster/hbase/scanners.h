#pragma once

#include <memory>

#include "cluster/hbase/table.h"

namespace cellfs::hbase {

std::unique_ptr<Scanner> OpenScanner(Table& table, ScanSpec spec);
std::unique_ptr<RawScanner> OpenRawScanner(Table& table, const ScanSpec& spec);

}  // namespace cellfs::hbase
