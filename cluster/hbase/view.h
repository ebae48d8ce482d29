#pragma once

#include <memory>

#include "cluster/hbase/table.h"
#include "store/model/table_view.h"

namespace cellfs::hbase {

// The present of a table: each call asks the servers anew. Directories show `mounted` as their time.
std::shared_ptr<const TableView> OpenView(Table& table, Timestamp now, Timestamp mounted);

}  // namespace cellfs::hbase
