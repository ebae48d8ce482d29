#pragma once

#include <memory>

#include "cluster/hbase/server_clocks.h"
#include "cluster/hbase/table.h"
#include "store/model/import.h"

namespace cellfs::hbase {

// Nothing is sent until every record has been checked. After that the rows land one by one, so a failure of the
// cluster leaves a part. The commit fails if HBase hides any version.
std::unique_ptr<Import> BeginImport(Table& table, ServerClocks& clocks);

}  // namespace cellfs::hbase
