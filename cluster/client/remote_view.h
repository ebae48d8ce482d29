#pragma once

#include "cluster/client/router.h"

namespace cellfs {

// As Database::Read. In the present it asks no server before it is used, and each read of a row sees the row's latest.
std::shared_ptr<const TableView> ReadRemote(const std::shared_ptr<Router>& router, TableId table, const Moment& moment);

// hbase/meta, from the servers that answer.
std::shared_ptr<const TableView> ReadRemoteMeta(Router& router);

}  // namespace cellfs
