#pragma once

#include <functional>
#include <string_view>

#include "cluster/hbase/table.h"

namespace cellfs::hbase {

// Only one that this mount made, and only while it is empty.
void RemoveTable(Table& table);

void AddFamily(Table& table, const Family& family);
// The same on first use: only if the table's families are open, and another may have been quicker.
void DeclareFamily(Table& table, const Family& family);
void AlterFamily(Table& table, std::string_view family, const std::function<void(FamilySettings&)>& change);
void RemoveFamily(Table& table, std::string_view family);

// Each throws unless the family could be declared.
void CheckNewFamily(const Family& family);
void CheckFamiliesAreOpen(const Table& table, std::string_view family);

// kNotSupported, for what would put other applications' data at risk.
Error NotInHBase(std::string_view action);

}  // namespace cellfs::hbase
