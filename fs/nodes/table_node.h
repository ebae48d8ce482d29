#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "fs/nodes/scope.h"
#include "fs/nodes/stored_directory.h"

namespace cellfs {

// A directory of rows: a table, or a selection, past state or snapshot of one.
class TableNode final : public StoredDirectory {
 public:
  TableNode(std::shared_ptr<DirectoryNode> parent, std::string key, bool hidden, Scope scope)
      : StoredDirectory(std::move(parent), std::move(key), hidden), scope_(std::move(scope)), live_(scope_.IsLive()) {}

  std::optional<Status> LookUp(Call& call) override;
  [[nodiscard]] bool StandsFor(const Node& fresh) const override;
  [[nodiscard]] uint64_t PlaceInode() const override;
  [[nodiscard]] bool IsLive() const override { return live_; }

  void List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) override;
  void MakeDirectory(Call& call, std::string_view name, mode_t mode) override;
  void RemoveDirectory(Call& call, std::string_view name) override;
  void Rename(Call& call, std::string_view name, DirectoryNode& target, std::string_view new_name,
              IfExists if_exists) override;

  [[nodiscard]] const Scope& scope() const { return scope_; }
  // Who may use its hidden names: the table's present owner. Throws if the table is gone.
  Owner Keeper(Call& call) const;
  // For cells that the caller may be unable to read. In another table, its owner could export them.
  void CheckMayMoveUnread(Call& call, TableId target) const;

 private:
  std::optional<Directory> Describe(Call& call) override;
  std::shared_ptr<Node> HiddenChild(Call& call, std::string_view name) override;
  std::shared_ptr<Node> StoredChild(Call& call, std::string_view name) override;
  void SetAttributes(Call& call, const Attributes& changes) override;
  [[nodiscard]] HelpTopic Topic() const override { return live_ ? HelpTopic::kTable : HelpTopic::kView; }

  // A hidden name is for the table's keeper alone.
  Directory Guarded(Call& call, Directory directory) const;
  std::optional<std::string> RowOf(Call& call, std::string_view name) const;
  // The table that this is a view of.
  [[nodiscard]] const TableNode& Outermost() const;

  Scope scope_;
  bool live_;
};

inline std::shared_ptr<Node> MakeTableNode(std::shared_ptr<DirectoryNode> parent, std::string key, Scope scope) {
  return std::make_shared<TableNode>(std::move(parent), std::move(key), false, std::move(scope));
}

// Marks all that the kernel has of the table as stale. Takes the shape lock.
void MarkTableStale(Call& call, const TableNode& known);
// The same for what the mutation could have changed.
void MarkRowStale(Call& call, TableNode& table, const Mutation& mutation);

}  // namespace cellfs
