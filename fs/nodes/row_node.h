#pragma once

#include "fs/nodes/table_node.h"

namespace cellfs {

// A directory of families.
class RowNode final : public StoredDirectory {
 public:
  using StoredDirectory::StoredDirectory;

  [[nodiscard]] bool IsLive() const override { return table().IsLive(); }

  void List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) override;
  void MakeDirectory(Call& call, std::string_view name, mode_t mode) override;
  void RemoveDirectory(Call& call, std::string_view name) override;
  void Rename(Call& call, std::string_view name, DirectoryNode& target, std::string_view new_name,
              IfExists if_exists) override;

  [[nodiscard]] const TableNode& table() const { return static_cast<const TableNode&>(*parent()); }
  // Applies one operation to this row.
  void Apply(Call& call, Operation operation) const;

 private:
  std::optional<Directory> Describe(Call& call) override;
  [[nodiscard]] bool IsWithinRow() const override { return true; }
  std::shared_ptr<Node> StoredChild(Call& call, std::string_view name) override;
  void SetAttributes(Call& call, const Attributes& changes) override;
  [[nodiscard]] HelpTopic Topic() const override { return HelpTopic::kRow; }

  // The database does not know of the cells that are being created.
  void CheckNoNewCells(Call& call, std::string_view family) const;
};

}  // namespace cellfs
