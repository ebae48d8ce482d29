#pragma once

#include "cluster/client/row_writer.h"

namespace cellfs {

// Keeps the records here until the commit, so a bad one stores nothing. Then each server takes its rows in one commit
// of its own, and those of a server that fails go to its successors.
std::unique_ptr<Import> MakeRemoteImport(RowWriter& writer, const TableInfo& table, const Attributes& attributes);

}  // namespace cellfs
