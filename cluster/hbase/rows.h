#pragma once

#include "cluster/hbase/row_writer.h"

// Changes of rows as a file system sees them: with their directories, and moves.
namespace cellfs::hbase {

MutationResult Mutate(Table& table, RowWriter& writer, const Mutation& mutation);

// Atomic within a row. Between rows the put comes first, so a failure may leave both cells, and never neither.
MutationResult MoveCell(Table& source, const CellAddress& from, Table& target, const CellAddress& to,
                        IfExists if_exists, RowWriter& writer);

}  // namespace cellfs::hbase
