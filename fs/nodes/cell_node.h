#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "fs/nodes/family_node.h"
#include "fs/nodes/open_cell.h"

namespace cellfs {

// A file that holds a cell's newest value. Unless it is open, it remembers nothing.
//
// In a shared database each lookup reads the cell, and the stat or open that follows uses what it read. If the value
// was replaced under descriptors that only read, they keep theirs and the name gets a new node.
class CellNode : public Node {
 public:
  CellNode(std::shared_ptr<DirectoryNode> parent, std::string key, bool hidden = false)
      : Node(std::move(parent), std::move(key), hidden) {}

  // Adopts `fresh` and opens it. The cell gets `attributes` unless it exists.
  static Created Create(Call& call, std::shared_ptr<CellNode> fresh, const Attributes& attributes, int flags);

  std::optional<Status> GetStatus(Call& call) final;
  std::optional<Status> LookUp(Call& call) final;
  void SetStatus(Call& call, const StatusChange& change, Handle* handle) final;
  std::unique_ptr<Handle> Open(Call& call, int flags) final;
  bool Refresh(Call& call) final;
  [[nodiscard]] std::string Name() const final;

  void Remove(Call& call);

  // The steps of a rename. The first commits what was written, and returns the version that will move.
  std::optional<Version> PrepareToMove(Call& call);
  void NoteMoved(Call& call, const std::optional<Version>& before, const MutationResult& moved);
  void PrepareToBeReplaced(Call& call, IfExists if_exists);
  void LoseName(Call& call);

 protected:
  [[nodiscard]] virtual FamilyNode& family() const { return static_cast<FamilyNode&>(*parent()); }
  [[nodiscard]] virtual const std::string& qualifier() const { return key(); }
  // If it stands for one version.
  [[nodiscard]] virtual std::optional<Timestamp> timestamp() const { return std::nullopt; }
  virtual void CheckWritable() const;

 private:
  class CellHandle;

  // While it is open, or has lost its name.
  struct Held {
    OpenCell cell;
    int handles = 0;
    bool is_new = false;  // Listed among the tree's new cells.
    Timestamp created = 0;
    ShortMemory::Clock::time_point read_at;  // Only in a shared database, as is the next.
    bool superseded = false;                 // Another node has the name.
    // It was removed or replaced. Descriptors still read and write it, and nothing is committed.
    bool unnamed = false;
    bool kernel_has_name = false;  // Although it is unnamed.
    bool draft_was_shown = false;  // The kernel has a status of it.
  };

  struct Unloader {
    CellNode& node;
    ~Unloader() { node.UnloadIfUnused(); }
  };

  static Writer& WriterOf(Handle& handle);
  static void CheckSize(Call& call, uint64_t size);

  // With the lock, all of these.
  [[nodiscard]] bool IsTracked() const { return !timestamp() && family().IsLive(); }
  [[nodiscard]] OpenCell::Target TargetOf(Call& call) const;
  [[nodiscard]] std::optional<Version> Fetch(Call& call) const;
  [[nodiscard]] Status StatusOf(Call& call, const VersionInfo& info, uint64_t size) const;
  std::optional<Status> HeldStatus(Call& call);
  // What the last lookup read, or else a fresh read.
  [[nodiscard]] std::optional<Version> Recall(Call& call) const;
  void Hold(Call& call, std::optional<Version> stored);
  // Makes `held_` current.
  void Load(Call& call);
  enum class Changer : uint8_t { kThisMount, kAnyone };
  void Reload(Call& call, Changer changer);
  void UnloadIfUnused();
  void Unname(Call& call);
  void SetNew(Call& call, bool is_new);
  void NoteExpiry(Call& call, const std::optional<Version>& written);
  void Commit(Call& call, Writer* writer);
  // Runs a change of the draft or its commit. If that fails, the previous value comes back.
  template <typename Action>
  void Attempt(Call& call, Writer& writer, const Action& action) {
    ++changes_;
    try {
      action();
    } catch (const Error& error) {
      Undo(call, writer, error);
      throw;
    }
  }
  void Undo(Call& call, Writer& writer, const Error& cause);
  void DropKernelCache(Call& call);

  InterruptibleMutex mutex_;
  std::unique_ptr<Held> held_;
  std::weak_ptr<const ShortMemory::Glimpse> glimpse_;
  uint32_t changes_ = 0;  // Counts the writes and refreshes, and wraps.
  // What the kernel has of the contents: little or nothing, what was read, or perhaps something stale.
  enum class Cached : uint8_t { kLittle, kCurrent, kDoubtful } cached_ = Cached::kLittle;
};

}  // namespace cellfs
