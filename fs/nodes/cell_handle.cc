// The opens of a cell, and the calls on their descriptors.

#include <fcntl.h>

#include "fs/nodes/cell_node.h"
#include "fs/tree/process.h"

namespace cellfs {
namespace {

// Sent along with the open, which saves a read and a getattr.
constexpr uint64_t kLargestPushedValue = 16 << 10;

bool Writes(int flags) { return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) != 0; }

}  // namespace

class CellNode::CellHandle final : public Handle {
 public:
  CellHandle(Call& call, CellNode& node) : node_(node), opener_(call.caller.thread) {}

  Caching TakeCaching() override { return std::move(caching); }

  [[nodiscard]] bool IsCacheCurrent() const override {
    const std::lock_guard lock(node_.mutex_);
    return node_.changes_ == changes_at_open;
  }

  size_t Read(Call& /*call*/, uint64_t offset, std::span<char> out) override {
    std::unique_lock lock(node_.mutex_);
    const OpenCell& cell = node_.held_->cell;
    if (cell.dirty() || !cell.stored() || cell.stored()->value.extents.empty()) return cell.Read(offset, out);
    // The reads ahead of a large value need not take turns.
    const Value value = Slice(cell.stored()->value.view(), offset, out.size());
    lock.unlock();
    return value.view().Read(0, out);
  }

  void Write(Call& call, const WriteRequest& request) override {
    Edit(call, [&](OpenCell& cell, const OpenCell::Target& target) {
      target.database.CheckRoom(request.bytes.size());
      CheckSize(call, (request.append ? cell.size() : request.offset) + request.bytes.size());
      // The kernel drops it after each write.
      node_.held_->draft_was_shown = false;
      const auto offset = request.append ? std::nullopt : std::optional(request.offset);
      if (cell.Write(target, writer, offset, request.bytes) != request.offset) node_.DropKernelCache(call);
    });
  }

  void Allocate(Call& call, uint64_t size) override {
    Edit(call, [&](OpenCell& cell, const OpenCell::Target& target) {
      CheckSize(call, size);
      if (size > cell.size()) cell.Resize(target, writer, size);
    });
  }

  void Flush(Call& call, uint64_t /*process*/) override {
    const Locks locks(call, node_);
    if (writer.failure) throw Error(*writer.failure);
    if (writer.wrote || IsDoneTruncating(call)) node_.Commit(call, &writer);
  }

  void Sync(Call& call) override {
    {
      const Locks locks(call, node_);
      if (writer.failure) throw Error(*writer.failure);
      node_.Commit(call, writer.wrote ? &writer : nullptr);
      writer.lasting = true;
      node_.held_->cell.KeepVersions();
    }
    call.tree.database.Sync();
  }

  void Release(Call& call) override {
    const Locks locks(call, node_);
    const auto leave = [&] {
      node_.held_->cell.Leave(writer);
      if (--node_.held_->handles == 0) node_.SetNew(call, false);
      node_.UnloadIfUnused();
    };
    try {
      if (writer.wrote || node_.held_->cell.IsLastWriter(writer)) node_.Commit(call, &writer);
    } catch (const Error&) {
      leave();
      throw;
    }
    leave();
  }

  Writer writer;
  Caching caching;
  uint32_t changes_at_open = 0;

 private:
  struct Locks {
    Locks(Call& call, CellNode& node) : shape(call.tree.shape), cell(node.mutex_) {}

    std::shared_lock<InterruptibleSharedMutex> shape;
    std::lock_guard<InterruptibleMutex> cell;
  };

  // A release comes after close has returned, which is too late for other mounts. But a shell closes a duplicate before
  // it writes, and they should not see an empty value then.
  [[nodiscard]] bool IsDoneTruncating(Call& call) const {
    const OpenCell& cell = node_.held_->cell;
    if (!call.tree.traits.shared || !cell.dirty() || !cell.IsLastWriter(writer)) return false;
    const pid_t closer = call.caller.thread;
    return (closer == opener_ || ProcessOf(closer) == ProcessOf(opener_)) && !HasOpenForWriting(closer, node_.Path());
  }

  template <typename Change>
  void Edit(Call& call, const Change& change) {
    const Locks locks(call, node_);
    if (writer.failure) throw Error(*writer.failure);
    node_.Attempt(call, writer, [&] { change(node_.held_->cell, node_.TargetOf(call)); });
  }

  CellNode& node_;  // The kernel keeps it for as long as it is open.
  pid_t opener_;
};

Writer& CellNode::WriterOf(Handle& handle) { return static_cast<CellHandle&>(handle).writer; }

Created CellNode::Create(Call& call, std::shared_ptr<CellNode> fresh, const Attributes& attributes, int flags) {
  fresh->CheckWritable();
  call.tree.database.CheckRoom(0);
  const auto node = std::static_pointer_cast<CellNode>(call.tree.Adopt(std::move(fresh)));
  const std::lock_guard lock(node->mutex_);
  try {
    // A cell that another mount has made since the lookup might as well be made after this call.
    if (call.tree.traits.shared && !node->held_) node->Hold(call, std::nullopt);
    node->Load(call);
    OpenCell& cell = node->held_->cell;
    // The lookup before this call found nothing, so the kernel has checked no permission on the cell.
    if (cell.Info()) throw Error((flags & O_EXCL) != 0 ? Fault::kExists : Fault::kStale, "the cell has just appeared");

    auto handle = std::make_unique<CellHandle>(call, *node);
    const OpenCell::Target target = node->TargetOf(call);
    call.tree.database.CheckPut(target.address, target.timestamp);
    cell.Begin(target, handle->writer, attributes);
    // It replaces whatever another mount puts there meanwhile, where an append goes behind that.
    if (call.tree.traits.shared && (flags & O_TRUNC) != 0) cell.Resize(target, handle->writer, 0);
    node->held_->created = static_cast<Timestamp>(attributes.inode.value_or(0));
    if (!target.timestamp) {
      auto history = call.tree.short_memory.TakeHistory(target.address, call.caller.thread);
      if (IsForeign(call.tree.traits) && call.tree.late_removals.Cancel(target.address)) {
        // The old value is still there, and must be replaced.
        cell.Resize(target, handle->writer, 0);
      } else if ((flags & O_EXCL) != 0 || !history.empty()) {
        cell.Claim(target, handle->writer, std::move(history), (flags & O_EXCL) != 0);
      }
      node->SetNew(call, cell.dirty());
    }
    handle->caching.keep = node->IsTracked() && !call.tree.traits.shared;
    cell.Join(handle->writer);
    ++node->held_->handles;
    return {node, std::move(handle)};
  } catch (const Error&) {
    node->UnloadIfUnused();
    call.tree.nodes.Forget(*node, 1);
    throw;
  }
}

std::unique_ptr<Handle> CellNode::Open(Call& call, int flags) {
  if (Writes(flags)) CheckWritable();
  const std::lock_guard lock(mutex_);
  const Unloader unloader{*this};
  Load(call);
  OpenCell& cell = held_->cell;
  // This makes the kernel look the name up again.
  if (!cell.Info() || held_->kernel_has_name) throw Error(Fault::kStale, "the cell no longer exists");

  if (Writes(flags) && call.tree.traits.shared) call.tree.database.CheckPut(TargetOf(call).address, timestamp());

  auto handle = std::make_unique<CellHandle>(call, *this);
  if ((flags & O_TRUNC) != 0) {
    cell.Resize(TargetOf(call), handle->writer, 0);
    ++changes_;
  }
  handle->caching.keep = IsTracked() && !call.tree.traits.shared && cached_ != Cached::kDoubtful;
  handle->changes_at_open = changes_;
  const uint64_t size = cell.size();
  if (handle->caching.keep && cached_ == Cached::kLittle && !Writes(flags) && held_->handles == 0 && size > 0 &&
      size <= kLargestPushedValue) {
    std::string& contents = handle->caching.contents.emplace(size, '\0');
    contents.resize(cell.Read(0, contents));
  }
  // The kernel does not keep the part of a page that was written.
  cached_ = Writes(flags) ? Cached::kLittle : Cached::kCurrent;
  if (Writes(flags)) cell.Join(handle->writer);
  ++held_->handles;
  return handle;
}

}  // namespace cellfs
