#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "fs/nodes/help.h"
#include "fs/tree/tree.h"

namespace cellfs {

// What the root, namespaces, tables, rows and families have in common.
class StoredDirectory : public DirectoryNode {
 public:
  using DirectoryNode::DirectoryNode;

  std::shared_ptr<Node> Child(Call& call, std::string_view name) final;
  std::optional<Status> GetStatus(Call& call) final;
  void SetStatus(Call& call, const StatusChange& change, Handle* handle) final;
  bool Refresh(Call& call) final;
  [[nodiscard]] Error Refusal() const final;

  // Whether users can write here, and the kernel is told of every change.
  [[nodiscard]] virtual bool IsLive() const = 0;
  // For something that the caller makes in here. Throws if this directory is read-only or gone.
  Attributes NewAttributes(Call& call, mode_t mode);

 protected:
  // None, or kNotFound, if it is gone.
  virtual std::optional<Directory> Describe(Call& call) = 0;
  // Whether a write would bring it back if someone had removed it.
  [[nodiscard]] virtual bool IsWithinRow() const { return false; }
  // A name that begins with '@', other than @help.
  virtual std::shared_ptr<Node> HiddenChild(Call& /*call*/, std::string_view /*name*/) { return nullptr; }
  // May throw for a name that no key has.
  virtual std::shared_ptr<Node> StoredChild(Call& call, std::string_view name) = 0;
  virtual void SetAttributes(Call& call, const Attributes& changes) = 0;
  [[nodiscard]] virtual HelpTopic Topic() const = 0;

  // Also notes what NewAttributes needs.
  std::optional<Status> StatusOf(Call& call, const std::optional<Directory>& directory);
  // What a child has: its own number where this is live, and otherwise one that no live file has.
  [[nodiscard]] uint64_t InodeOf(std::string_view key, const Attributes& attributes) const;
  void CheckLive() const;

  // A rename's target, which must be at the same level as this.
  template <typename Same>
  Same& Peer(DirectoryNode& target) const {
    CheckLive();
    auto* peer = dynamic_cast<Same*>(&target);
    if (!peer) Refuse();
    peer->CheckLive();
    return *peer;
  }

 private:
  static constexpr gid_t kNoGroup = static_cast<gid_t>(-1);

  std::atomic<bool> may_be_gone_ = false;
  std::atomic<gid_t> inherited_group_ = kNoGroup;
};

// The status of a hidden name that only `owner` and root may use.
Status PrivateStatus(Call& call, const Node& node, mode_t mode, Owner owner);

// Throws unless there is a key: a shortened name cannot make a new one.
std::string KeyToCreate(std::optional<std::string> key);

}  // namespace cellfs
