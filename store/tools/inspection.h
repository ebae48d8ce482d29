#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "store/core/recovery.h"

namespace cellfs {

// A store that is opened to be looked at, which changes nothing in it.
class Inspection {
 public:
  // Throws if there is no store, or if no copy of its root or of meta can be read.
  explicit Inspection(std::shared_ptr<Disk> disk, WallClock clock = SystemTime);

  [[nodiscard]] const std::shared_ptr<FileSet>& files() const { return files_; }
  // Namespaces and dropped tables too.
  [[nodiscard]] const TableStates& tables() const { return tables_; }
  [[nodiscard]] const Root& root() const { return recovered_.root; }
  [[nodiscard]] const FileSizes& logs() const { return recovered_.logs; }
  // What had to be passed over in the logs.
  [[nodiscard]] const std::vector<std::string>& log_damage() const { return log_damage_; }
  // What the second copy of the root and of meta had to make up for, or the first.
  [[nodiscard]] const std::vector<std::string>& root_damage() const { return recovered_.damage; }

  // As namespace/table.
  [[nodiscard]] std::string PathOf(const TableState& table) const;

 private:
  std::shared_ptr<FileSet> files_;
  std::vector<std::string> log_damage_;
  Recovered recovered_;
  TableStates tables_;
};

// The family's name. The rows' own directory records have the empty one, and a family off the record its number.
std::string FamilyName(const TableState& table, FamilyId family);

// One use of a store file.
struct FileUse {
  const TableState& table;
  const TableState& holder;  // The table, or one of its snapshots.
  const RegionRecord& region;
  FamilyId family{};
  const FileRef& ref;
  std::string role;  // Empty if the present needs the file. Otherwise such as "the history of ".
};
void EachFileUse(const TableStates& tables, const std::function<void(const FileUse&)>& visit);

}  // namespace cellfs
