#pragma once

#include <atomic>
#include <boost/intrusive/list_hook.hpp>
#include <boost/intrusive/set.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fs/tree/status.h"
#include "store/model/database.h"
#include "store/model/error.h"

namespace cellfs {

class DirectoryNode;
class Node;
class Tree;

// One request of the kernel's.
struct Call {
  // Something that the kernel has cached and that this call has changed behind its back.
  struct Stale {
    std::shared_ptr<Node> node;
    bool contents = true;  // Not only the status.
  };

  Tree& tree;
  Caller caller;
  // The kernel is told after the call has let go of its locks, and before it returns.
  std::vector<Stale> stale;
  bool outlasts_lease = false;  // It returns only when what other mounts have cached has run out.
};

// What the descriptors of one open share. The kernel calls these without any lock of ours.
class Handle : public boost::intrusive::list_base_hook<> {
 public:
  struct Caching {
    bool bypass = false;                  // Reads and writes come straight here.
    bool keep = false;                    // What the kernel has cached of this file is current.
    std::optional<std::string> contents;  // For the kernel to cache now.
  };

  struct WriteRequest {
    std::string_view bytes;
    uint64_t offset = 0;
    bool append = false;
    uint64_t process = 0;  // Tells processes apart, and is the same in Flush. Only if caching is bypassed.
  };

  virtual ~Handle() = default;

  // Asked once, right after the open.
  virtual Caching TakeCaching() { return {.bypass = true}; }
  // Whether the contents from TakeCaching are still current.
  [[nodiscard]] virtual bool IsCacheCurrent() const { return false; }

  virtual size_t Read(Call& call, uint64_t offset, std::span<char> out);
  virtual void Write(Call& call, const WriteRequest& request);
  virtual void Allocate(Call& call, uint64_t size);
  // At each close of a descriptor.
  virtual void Flush(Call& /*call*/, uint64_t /*process*/) {}
  virtual void Sync(Call& /*call*/) {}
  // After the last. No later request that could notice it is served before this is done.
  virtual void Release(Call& /*call*/) {}
};

// Which of a directory's children a node is: the one with this key, or with this hidden name.
struct Label {
  bool hidden = false;
  std::string_view key;

  auto operator<=>(const Label&) const = default;
};

// A file or directory that the kernel knows. It stands for a place, and asks the database what is there.
// Its functions run under the tree's shape lock, so its ancestors and their keys stay as they are.
class Node : public std::enable_shared_from_this<Node> {
 public:
  Node(std::shared_ptr<DirectoryNode> parent, std::string key, bool hidden)
      : parent_(std::move(parent)), key_(std::move(key)), hidden_(hidden), is_root_(!parent_) {}
  virtual ~Node() = default;

  // None if nothing is there.
  virtual std::optional<Status> GetStatus(Call& call) = 0;
  // The same for a lookup, with which each call on a path begins unless the kernel has the name.
  virtual std::optional<Status> LookUp(Call& call) { return GetStatus(call); }
  virtual void SetStatus(Call& call, const StatusChange& change, Handle* handle);
  virtual std::unique_ptr<Handle> Open(Call& call, int flags);

  // Whether this node will do for `fresh`, which a lookup of the same name has just made.
  [[nodiscard]] virtual bool StandsFor(const Node& /*fresh*/) const { return true; }
  // After a change that bypassed this node. Returns whether it has lost its name while it was open.
  virtual bool Refresh(Call& /*call*/) { return false; }
  [[nodiscard]] virtual std::string Name() const;
  // The inode number that it has unless one is stored.
  [[nodiscard]] virtual uint64_t PlaceInode() const;
  virtual DirectoryNode* AsDirectory() { return nullptr; }

  [[nodiscard]] const std::shared_ptr<DirectoryNode>& parent() const { return parent_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] Label label() const { return {hidden_, key_}; }
  [[nodiscard]] bool is_root() const { return is_root_; }
  [[nodiscard]] std::string Path() const;
  // Throws kNotFound.
  Status ExistingStatus(Call& call);
  // Throws kStale, which makes the kernel walk the path again, if its namespace or table has given its name to another.
  void CheckPath(Call& call) const;

 private:
  friend class DirectoryNode;
  friend class NodeTable;

  std::shared_ptr<DirectoryNode> parent_;
  std::string key_;

  // The node table's.
  std::shared_ptr<Node> self_;  // While the kernel knows it.
  uint64_t lookups_ = 0;
  boost::intrusive::set_member_hook<boost::intrusive::optimize_size<true>> sibling_hook_;
  boost::intrusive::list_member_hook<> age_hook_;

  bool hidden_;
  bool is_root_;
};

struct DirectoryEntry {
  std::string_view name;
  std::string_view position;  // Where the listing goes on after it.
  mode_t type = S_IFDIR;
  uint64_t inode = 0;
};

// Returns whether it wants more.
using EntrySink = std::function<bool(const DirectoryEntry&)>;

struct Created {
  std::shared_ptr<Node> node;  // Counted as one lookup.
  std::unique_ptr<Handle> handle;
};

// Whatever a directory does not provide for, it refuses with the cause that Refusal gives.
class DirectoryNode : public Node {
 public:
  using Node::Node;

  // A new node for the name, or null if nothing can be there.
  virtual std::shared_ptr<Node> Child(Call& call, std::string_view name) = 0;
  virtual void List(Call& call, std::optional<std::string_view> after, const EntrySink& sink) = 0;

  virtual void MakeDirectory(Call& call, std::string_view name, mode_t mode);
  virtual Created Create(Call& call, std::string_view name, mode_t mode, int flags);
  virtual void Unlink(Call& call, std::string_view name);
  virtual void RemoveDirectory(Call& call, std::string_view name);
  // The only call that holds the shape lock alone.
  virtual void Rename(Call& call, std::string_view name, DirectoryNode& target, std::string_view new_name,
                      IfExists if_exists);
  [[noreturn]] void Refuse() const { throw Refusal(); }
  [[nodiscard]] virtual Error Refusal() const;

  DirectoryNode* AsDirectory() final { return this; }

 protected:
  std::shared_ptr<DirectoryNode> self() { return std::static_pointer_cast<DirectoryNode>(shared_from_this()); }

 private:
  friend class NodeTable;

  struct LabelOf {
    using type = Label;  // NOLINT(readability-identifier-naming): Boost's name
    Label operator()(const Node& node) const { return node.label(); }
  };

  // Those that the kernel knows. The node table's.
  boost::intrusive::set<Node, boost::intrusive::member_hook<Node, decltype(Node::sibling_hook_), &Node::sibling_hook_>,
                        boost::intrusive::key_of_value<LabelOf>, boost::intrusive::constant_time_size<false>>
      children_;
};

}  // namespace cellfs
