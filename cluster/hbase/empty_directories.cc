#include "cluster/hbase/empty_directories.h"

#include <algorithm>

namespace cellfs::hbase {

void EmptyDirectories::Add(std::string_view row, std::optional<std::string_view> family) {
  const std::lock_guard lock(mutex_);
  auto& families = rows_[std::string(row)];
  if (family) families.emplace(*family);
}

bool EmptyDirectories::Has(std::string_view row, std::optional<std::string_view> family) const {
  const std::lock_guard lock(mutex_);
  const auto found = rows_.find(row);
  return found != rows_.end() && (!family || found->second.contains(*family));
}

void EmptyDirectories::Remove(std::string_view row, std::optional<std::string_view> family) {
  const std::lock_guard lock(mutex_);
  if (family) {
    rows_[std::string(row)].erase(std::string(*family));
  } else {
    rows_.erase(std::string(row));
  }
}

void EmptyDirectories::NoteCell(std::string_view row, std::string_view family) {
  const std::lock_guard lock(mutex_);
  const auto found = rows_.find(row);
  if (found == rows_.end()) return;
  ++times_filled_;
  found->second.erase(std::string(family));
  if (found->second.empty()) rows_.erase(found);
}

std::vector<std::string> EmptyDirectories::FamiliesOf(std::string_view row) const {
  const std::lock_guard lock(mutex_);
  const auto found = rows_.find(row);
  if (found == rows_.end()) return {};
  return {found->second.begin(), found->second.end()};
}

std::optional<std::string> EmptyDirectories::FirstRowFrom(std::string_view start) const {
  const std::lock_guard lock(mutex_);
  const auto found = rows_.lower_bound(start);
  return found == rows_.end() ? std::nullopt : std::optional(found->first);
}

bool EmptyDirectories::AnyRowHas(std::string_view family) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(rows_, [&](const auto& row) { return row.second.contains(family); });
}

}  // namespace cellfs::hbase
