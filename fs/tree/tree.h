#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "fs/tree/error_log.h"
#include "fs/tree/kernel.h"
#include "fs/tree/late_removals.h"
#include "fs/tree/listings.h"
#include "fs/tree/node_table.h"
#include "fs/tree/request_stats.h"
#include "fs/tree/short_memory.h"
#include "store/model/interruptible_mutex.h"
#include "store/model/worker.h"

namespace cellfs {

struct TreeOptions {
  Owner usual_owner;  // Of whatever has no owner stored.
  Owner mounter;
  // Past this, the kernel is asked to forget files.
  uint64_t node_bytes = 192 << 20;
  // Then it wants the status of each directory on each path.
  bool kernel_checks_permissions = false;
};

// For how long the kernel may rely on a directory that others can change.
inline constexpr Duration kDirectoryLease = std::chrono::milliseconds(250);

// Whether it is other applications' database, in which the mount stores nothing of its own. So it has no past either.
inline bool IsForeign(const Traits& traits) { return !traits.keeps_attributes; }

// Cells that are open and have never been committed. They show in listings all the same.
class NewCells {
 public:
  void Add(const Node& cell, uint64_t inode);
  void Remove(const Node& cell);
  // Their keys and inode numbers. Needs the shape lock.
  [[nodiscard]] std::map<std::string, uint64_t> In(const DirectoryNode& directory) const;

 private:
  mutable std::mutex mutex_;
  std::map<const Node*, uint64_t> inodes_;
};

// What the nodes of one mount share.
//
// The kernel caches names, status and contents for as long as it likes, and never the absence of a name. So a change
// that bypasses a path need only invalidate that node's status: the kernel then asks again, and learns if it is gone.
//
// A shared database tells of no change. There the kernel caches directories for a lease, and nothing else, so every
// call on a file's path begins with a lookup.
//
// Locks, outermost first: the shape lock, a cell's lock, then the database's or the node table's.
class Tree {
 public:
  Tree(Database& database, Kernel& kernel, const TreeOptions& options);
  ~Tree() { Stop(); }

  // Waits for the commands that still run. The kernel's requests must be served meanwhile.
  void Stop();

  // Counts a lookup of what the name leads to. None if there is nothing.
  std::optional<std::pair<std::shared_ptr<Node>, Status>> Lookup(Call& call, DirectoryNode& directory,
                                                                 std::string_view name);
  std::shared_ptr<Node> Adopt(std::shared_ptr<Node> fresh);

  // The node, if there is one, and all below it have changed behind the kernel's back. Needs the shape lock.
  void MarkStale(Call& call, const std::shared_ptr<Node>& node);
  // Tells the kernel what the call has marked. `may_wait` if the kernel holds no directory's lock for the call.
  void Invalidate(Call& call, bool may_wait);
  // For a node whose pages the kernel may have locked for this call.
  void InvalidateLater(std::shared_ptr<Node> node);

  // Runs `command` to its end, in a call of its own, and waits for that unless the caller is killed.
  void RunCommand(Call& call, std::function<void(Call&)> command);
  std::optional<Duration> RemoveLate(LateRemovals::Which which);
  // After a namespace or table has lost its name.
  void OutlastLease(Call& call, std::shared_ptr<Node> parent) const;

  Database& database;
  const Traits traits;
  const Timestamp mounted_at;
  const TreeOptions options;
  const Usual usual;
  // Shared by every call on a node, and held alone by a rename.
  InterruptibleSharedMutex shape;
  NewCells new_cells;
  NodeTable nodes;
  Listings listings;
  ShortMemory short_memory;
  LateRemovals late_removals;
  ErrorLog errors;
  RequestStats stats;

 private:
  std::optional<Status> LookUpCounted(Call& call, Node& node);
  void AddChore(std::function<void()> chore);
  void InvalidateStatus(const Node& node, bool contents);
  void InvalidateName(const Node& node);
  void Prune();
  std::optional<Duration> KeepHouse();

  Kernel& kernel_;
  size_t most_nodes_;

  std::mutex mutex_;
  std::vector<std::function<void()>> chores_;
  std::list<std::shared_future<void>> commands_;
  Worker housekeeper_;
};

}  // namespace cellfs
