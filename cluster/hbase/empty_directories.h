#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cellfs::hbase {

// The row and family directories of one table that may have no cell. HBase has no place for them.
class EmptyDirectories {
 public:
  // In all of these, no family means the row's own directory.
  void Add(std::string_view row, std::optional<std::string_view> family);
  [[nodiscard]] bool Has(std::string_view row, std::optional<std::string_view> family) const;
  // A family's row stays.
  void Remove(std::string_view row, std::optional<std::string_view> family);
  // A cell keeps both directories now.
  void NoteCell(std::string_view row, std::string_view family);

  [[nodiscard]] std::vector<std::string> FamiliesOf(std::string_view row) const;
  [[nodiscard]] std::optional<std::string> FirstRowFrom(std::string_view start) const;
  [[nodiscard]] bool AnyRowHas(std::string_view family) const;
  // How often NoteCell has taken a directory off.
  [[nodiscard]] uint64_t times_filled() const { return times_filled_; }

 private:
  std::atomic<uint64_t> times_filled_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, std::set<std::string, std::less<>>, std::less<>> rows_;
};

}  // namespace cellfs::hbase
