#pragma once

#include "fs/nodes/row_node.h"

namespace cellfs {

class CellNode;

// A directory of cells.
class FamilyNode final : public StoredDirectory {
 public:
  using StoredDirectory::StoredDirectory;

  [[nodiscard]] bool IsLive() const override { return row().IsLive(); }

  void List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) override;
  Created Create(Call& call, std::string_view name, mode_t mode, int flags) override;
  void Unlink(Call& call, std::string_view name) override;
  void Rename(Call& call, std::string_view name, DirectoryNode& target, std::string_view new_name,
              IfExists if_exists) override;

  [[nodiscard]] const RowNode& row() const { return static_cast<const RowNode&>(*parent()); }
  [[nodiscard]] const Scope& scope() const { return row().table().scope(); }
  [[nodiscard]] CellAddress AddressOf(std::string_view qualifier) const {
    return {scope().table, row().key(), {key(), std::string(qualifier)}};
  }

  void RemoveVersion(Call& call, std::string_view qualifier, Timestamp timestamp);
  // After a change of the cell that did not go through its own name.
  void MarkCellStale(Call& call, std::string_view qualifier);
  // Whether the cell, whose newest version has that timestamp, is as good as removed.
  [[nodiscard]] bool Hides(Call& call, std::string_view qualifier, Timestamp newest) const;
  // The mtime, if someone has set it since that time.
  [[nodiscard]] std::optional<int64_t> MtimeSetSince(Call& call, Timestamp time) const;

 private:
  std::optional<Directory> Describe(Call& call) override;
  [[nodiscard]] bool IsWithinRow() const override { return true; }
  std::shared_ptr<Node> StoredChild(Call& call, std::string_view name) override;
  void SetAttributes(Call& call, const Attributes& changes) override;
  [[nodiscard]] HelpTopic Topic() const override { return HelpTopic::kFamily; }

  // Mostly the node that the kernel has just looked up.
  std::shared_ptr<CellNode> CellFor(Call& call, std::string qualifier);
  std::optional<std::string> QualifierOf(Call& call, std::string_view name) const;
  // For a name that is to be created or renamed.
  std::string PlainQualifierOf(Call& call, std::string_view name) const;

  std::atomic<Timestamp> mtime_set_at_ = 0;
};

}  // namespace cellfs
