#include "fs/tree/tree.h"

#include <thread>

#include "fs/tree/process.h"

namespace cellfs {
namespace {

constexpr uint64_t kBytesPerNode = 256;

}  // namespace

void NewCells::Add(const Node& cell, uint64_t inode) {
  const std::lock_guard lock(mutex_);
  inodes_[&cell] = inode;
}

void NewCells::Remove(const Node& cell) {
  const std::lock_guard lock(mutex_);
  inodes_.erase(&cell);
}

std::map<std::string, uint64_t> NewCells::In(const DirectoryNode& directory) const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, uint64_t> cells;
  for (const auto& [cell, inode] : inodes_) {
    if (cell->parent().get() == &directory) cells.emplace(cell->key(), inode);
  }
  return cells;
}

Tree::Tree(Database& database, Kernel& kernel, const TreeOptions& options)
    : database(database),
      traits(database.traits()),
      mounted_at(database.Now()),
      options(options),
      usual(options.usual_owner),
      short_memory([this] { housekeeper_.Wake(); }),
      late_removals(database, [this] { housekeeper_.Wake(); }),
      kernel_(kernel),
      most_nodes_(options.node_bytes / kBytesPerNode) {
  housekeeper_.Start("cellfs-tree", [this] { return KeepHouse(); });
}

void Tree::Stop() {
  housekeeper_.Stop();
  std::unique_lock lock(mutex_);
  const auto commands = std::exchange(commands_, {});
  lock.unlock();
  for (const auto& command : commands) command.wait();
  RemoveLate(LateRemovals::Which::kAll);
}

std::optional<std::pair<std::shared_ptr<Node>, Status>> Tree::Lookup(Call& call, DirectoryNode& directory,
                                                                     std::string_view name) {
  const Timestamp lease_end = traits.shared ? After(database.Now(), kDirectoryLease) : kEndOfTime;
  try {
    while (std::shared_ptr<Node> node = directory.Child(call, name)) {
      node = Adopt(std::move(node));
      std::optional<Status> status = LookUpCounted(call, *node);
      if (status && status->linked) {
        status->name_valid_until = std::min(status->name_valid_until, lease_end);
        return std::pair(std::move(node), *status);
      }
      // An open file has just found that the name is no longer its own.
      if (!status || !traits.shared) return std::nullopt;
    }
  } catch (const Error& error) {
    if (error.fault() == Fault::kNotFound) directory.CheckPath(call);
    throw;
  }
  directory.CheckPath(call);
  return std::nullopt;
}

std::optional<Status> Tree::LookUpCounted(Call& call, Node& node) {
  try {
    const std::optional<Status> status = node.LookUp(call);
    if (!status || !status->linked) nodes.Forget(node, 1);
    return status;
  } catch (const Error&) {
    nodes.Forget(node, 1);
    throw;
  }
}

std::shared_ptr<Node> Tree::Adopt(std::shared_ptr<Node> fresh) {
  if (nodes.size() > most_nodes_) housekeeper_.Wake();
  return nodes.Adopt(std::move(fresh));
}

void Tree::MarkStale(Call& call, const std::shared_ptr<Node>& node) {
  if (!node || node->label().hidden) return;
  call.stale.push_back({node});
  const DirectoryNode* directory = node->AsDirectory();
  if (!directory) return;
  for (const auto& child : nodes.Children(*directory)) MarkStale(call, child);
}

void Tree::Invalidate(Call& call, bool may_wait) {
  for (const auto& [node, contents] : std::exchange(call.stale, {})) {
    bool unnamed = false;
    if (contents) {
      const std::shared_lock lock(shape);
      unnamed = node->Refresh(call);
    }
    InvalidateStatus(*node, contents);
    if (unnamed && may_wait) {
      InvalidateName(*node);
    } else if (unnamed) {
      AddChore([this, node = node] { InvalidateName(*node); });
    }
  }
  if (std::exchange(call.outlasts_lease, false)) std::this_thread::sleep_for(kDirectoryLease);
}

void Tree::OutlastLease(Call& call, std::shared_ptr<Node> parent) const {
  if (!traits.shared) return;
  call.stale.push_back({std::move(parent), false});
  call.outlasts_lease = true;
}

void Tree::InvalidateLater(std::shared_ptr<Node> node) {
  AddChore([this, node = std::move(node)] { InvalidateStatus(*node, true); });
}

void Tree::RunCommand(Call& call, std::function<void(Call&)> command) {
  const std::shared_future<void> done =
      std::async(std::launch::async, [this, caller = call.caller, command = std::move(command)] {
        Call own{*this, caller};
        command(own);
        Invalidate(own, true);
      });
  {
    const std::lock_guard lock(mutex_);
    commands_.remove_if([](const auto& it) { return it.wait_for(Duration::zero()) == std::future_status::ready; });
    commands_.push_back(done);
  }
  // The kernel tells only of the first signal, and a harmless one may come before the fatal one.
  while (done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (IsBeingKilled(call.caller.thread))
      throw Error(Fault::kInterrupted, "the caller was killed; the command goes on");
  }
  done.get();
}

void Tree::AddChore(std::function<void()> chore) {
  const std::lock_guard lock(mutex_);
  chores_.push_back(std::move(chore));
  housekeeper_.Wake();
}

void Tree::InvalidateStatus(const Node& node, bool contents) {
  // A node that the kernel lacks is on its way there, perhaps with an old status, or on its way to being forgotten.
  constexpr Duration kLongestPause = std::chrono::milliseconds(500);
  for (Duration pause(20); !kernel_.Invalidate(node, contents) && nodes.IsKnown(node) && pause < kLongestPause;
       pause *= 2) {
    std::this_thread::sleep_for(pause);
  }
}

void Tree::InvalidateName(const Node& node) {
  std::shared_lock lock(shape);
  const std::shared_ptr<Node> parent = node.parent();
  const std::string name = node.Name();
  lock.unlock();
  kernel_.InvalidateName(*parent, name);
}

void Tree::Prune() {
  constexpr size_t kBatch = 1024;
  const size_t target = most_nodes_ - (most_nodes_ / 16);
  for (size_t excess = std::max(nodes.size(), target) - target; excess > 0 && !housekeeper_.stopping();) {
    const size_t count = std::min(excess, kBatch);
    excess -= count;
    const auto oldest = nodes.TakeOldest(count);
    if (kernel_.Prune(oldest)) continue;
    for (const auto& node : oldest) InvalidateName(*node);
  }
  // The kernel's answers take a moment, and it may have none.
  housekeeper_.Sleep(std::chrono::milliseconds(5));
}

std::optional<Duration> Tree::RemoveLate(LateRemovals::Which which) {
  return late_removals.CarryOut(which,
                                [this](const Error& error) { errors.Add(options.mounter.uid, "rename", "", error); });
}

std::optional<Duration> Tree::KeepHouse() {
  std::unique_lock lock(mutex_);
  const auto chores = std::exchange(chores_, {});
  lock.unlock();
  for (const auto& chore : chores) chore();
  if (nodes.size() > most_nodes_) Prune();
  const std::optional<Duration> removal = RemoveLate(LateRemovals::Which::kDue);
  const std::optional<Duration> expiry = short_memory.Expire();
  return removal && (!expiry || *removal < *expiry) ? removal : expiry;
}

}  // namespace cellfs
