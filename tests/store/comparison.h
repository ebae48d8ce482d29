#pragma once

#include <string>

#include "store/model/database.h"
#include "tests/store/reference.h"

namespace cellfs {

// Each function returns what differs between the engine and the model, or nothing.

// The schema, the directories and every version. First the model adopts what the engine was free to choose.
std::string CompareTable(const TableView& view, reference::Table& table);
// Every table of the default namespace, and their snapshots.
std::string CompareWorld(Database& database, reference::World& world, bool with_snapshots = true);

std::string CompareScan(const TableView& view, const reference::Table& table, const ScanSpec& spec);
// By Get and by Versions.
std::string CompareCell(const TableView& view, const reference::Table& table, const std::string& row,
                        const Column& column);

}  // namespace cellfs
