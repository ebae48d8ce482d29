#include "fs/nodes/cell_node.h"

namespace cellfs {
namespace {

bool IsRecent(ShortMemory::Clock::time_point time) {
  return ShortMemory::Clock::now() < time + ShortMemory::kGlimpseSpan;
}

}  // namespace

std::optional<Status> CellNode::GetStatus(Call& call) {
  const bool shared = call.tree.traits.shared;
  const std::lock_guard lock(mutex_);
  std::optional<Status> status;
  if (held_) {
    if (!shared || !held_->cell.has_writers()) Load(call);
    status = HeldStatus(call);
  } else if (const std::optional<Version> version = Recall(call)) {
    status = StatusOf(call, *version, version->value.size());
  }
  // An open that checks permissions must go on to create it.
  if (!status && shared) throw Error(Fault::kStale, "the cell no longer exists");
  return status;
}

std::optional<Status> CellNode::LookUp(Call& call) {
  if (!call.tree.traits.shared) return GetStatus(call);
  const std::lock_guard lock(mutex_);
  if (held_) {
    if (!held_->unnamed && !held_->superseded) Reload(call, Changer::kAnyone);
    std::optional<Status> status = HeldStatus(call);
    if (status && held_->superseded) status->linked = false;
    return status;
  }
  std::optional<Version> version = Fetch(call);
  if (!version) return std::nullopt;
  const Status status = StatusOf(call, *version, version->value.size());
  glimpse_ = call.tree.short_memory.Hold({std::move(*version), ShortMemory::Clock::now()});
  return status;
}

Status CellNode::StatusOf(Call& call, const VersionInfo& info, uint64_t size) const {
  Status status = call.tree.usual.Expand(S_IFREG, info.attributes, info.timestamp, info.commit);
  status.inode = IsTracked() && info.attributes.inode ? *info.attributes.inode : PlaceInode();
  status.size = size;
  status.linked = !held_ || !held_->unnamed;
  if (IsTracked() && status.linked && !call.tree.traits.shared) {
    status.valid_until = status.name_valid_until = info.expires;
  }
  return status;
}

std::optional<Status> CellNode::HeldStatus(Call& call) {
  const std::optional<VersionInfo> info = held_->cell.Info();
  held_->draft_was_shown |= held_->cell.dirty();
  return info ? std::optional(StatusOf(call, *info, held_->cell.size())) : std::nullopt;
}

void CellNode::SetStatus(Call& call, const StatusChange& change, Handle* handle) {
  CheckWritable();
  const std::lock_guard lock(mutex_);
  const Unloader unloader{*this};
  Load(call);
  OpenCell& cell = held_->cell;
  if (!cell.Info()) throw Error(Fault::kNotFound, "the cell no longer exists");

  if (change.size && *change.size != cell.size()) {
    CheckSize(call, *change.size);
    Writer alone;
    Writer& writer = handle ? WriterOf(*handle) : alone;
    if (writer.failure) throw Error(*writer.failure);
    Attempt(call, writer, [&] { cell.Resize(TargetOf(call), writer, *change.size); });
    cell.Leave(alone);
    if (!handle) Commit(call, &alone);
  }

  Attributes changes = change.attributes;
  // The commit that is to come, or was just made, sets it anyway.
  if (change.touch && (cell.dirty() || change.size)) changes.mtime_ns.reset();
  if (changes == Attributes{} || !call.tree.traits.keeps_attributes) return;
  if (timestamp() && (!cell.dirty() || changes.WithoutMtime() != Attributes{})) {
    throw Error(Fault::kNotPermitted, "a version has the permissions of its cell, and keeps its mtime");
  }
  const Attributes stored_changes = cell.dirty() ? changes.WithoutMtime() : changes;
  if (cell.stored() && !held_->unnamed && stored_changes != Attributes{}) {
    family().row().Apply(call, SetCellAttributes{{family().key(), key()}, stored_changes});
    cell.SetStored(Fetch(call));
  }
  cell.SetAttributes(changes);
}

bool CellNode::Refresh(Call& call) {
  const std::lock_guard lock(mutex_);
  ++changes_;
  cached_ = Cached::kDoubtful;
  glimpse_.reset();
  if (!held_ || held_->unnamed) return false;
  try {
    Reload(call, Changer::kThisMount);
  } catch (const Error& error) {
    // Its table is gone, or cannot be read. What is open stays readable.
    if (error.fault() == Fault::kNotFound) Unname(call);
    held_->kernel_has_name = held_->unnamed;
  }
  return held_->unnamed;
}

std::string CellNode::Name() const { return label().hidden ? key() : NameOfKey(key(), KeyKind::kQualifier); }

void CellNode::Remove(Call& call) {
  const std::lock_guard lock(mutex_);
  const Unloader unloader{*this};
  // An open that has just looked the name up must still find the value.
  Load(call);
  if (!held_->cell.Info() || held_->unnamed) throw Error(Fault::kNotFound, "the cell no longer exists");
  if (held_->cell.stored()) family().row().Apply(call, DeleteColumn{{family().key(), key()}});
  Unname(call);
}

std::optional<Version> CellNode::PrepareToMove(Call& call) {
  const std::lock_guard lock(mutex_);
  if (!held_) return std::nullopt;
  Commit(call, nullptr);
  return held_->cell.stored();
}

void CellNode::NoteMoved(Call& call, const std::optional<Version>& before, const MutationResult& moved) {
  const std::lock_guard lock(mutex_);
  glimpse_.reset();
  if (held_ && before) held_->cell.NoteMoved(before->timestamp, moved.written);
  call.stale.push_back({shared_from_this(), false});
  NoteExpiry(call, moved.written);
}

void CellNode::PrepareToBeReplaced(Call& call, IfExists if_exists) {
  const std::lock_guard lock(mutex_);
  if (held_ && held_->is_new && if_exists == IfExists::kFail) throw Error(Fault::kExists, "the destination exists");
  Load(call);
}

void CellNode::LoseName(Call& call) {
  const std::lock_guard lock(mutex_);
  Unname(call);
}

void CellNode::CheckWritable() const {
  if (!family().IsLive()) family().Refuse();
}

OpenCell::Target CellNode::TargetOf(Call& call) const {
  return {call.tree.database, family().AddressOf(qualifier()), timestamp()};
}

std::optional<Version> CellNode::Fetch(Call& call) const {
  Database& database = call.tree.database;
  const Scope& scope = family().scope();
  const Column column{family().key(), qualifier()};
  if (!timestamp()) {
    std::optional<Version> newest = scope.Newest(database, *scope.Open(database), family().row().key(), column);
    if (newest && family().Hides(call, qualifier(), newest->timestamp)) newest.reset();
    return newest;
  }
  for (Version& version : scope.Versions(database, *scope.Open(database), family().row().key(), column)) {
    if (version.timestamp == timestamp()) return std::move(version);
  }
  return std::nullopt;
}

std::optional<Version> CellNode::Recall(Call& call) const {
  const auto glimpse = glimpse_.lock();
  return glimpse && IsRecent(glimpse->when) ? glimpse->version : Fetch(call);
}

void CellNode::Hold(Call& call, std::optional<Version> stored) {
  held_ = std::make_unique<Held>();
  held_->cell.SetStored(std::move(stored));
  if (call.tree.traits.shared) held_->read_at = ShortMemory::Clock::now();
  glimpse_.reset();
}

void CellNode::Load(Call& call) {
  if (!held_) {
    Hold(call, Recall(call));
    return;
  }
  if (held_->unnamed || held_->superseded) return;
  if (call.tree.traits.shared) {
    if (!IsRecent(held_->read_at)) Reload(call, Changer::kAnyone);
    return;
  }
  const auto& stored = held_->cell.stored();
  const bool may_have_expired = stored && stored->expires != kEndOfTime && stored->expires <= call.tree.database.Now();
  if (!IsTracked() || may_have_expired || held_->handles == 0) Reload(call, Changer::kThisMount);
}

void CellNode::Reload(Call& call, Changer changer) {
  OpenCell& cell = held_->cell;
  std::optional<Version> stored = Fetch(call);
  const bool in_use = !cell.dirty() && held_->handles > 0;
  if (in_use && !stored) {
    Unname(call);
    held_->kernel_has_name = true;
  } else if (changer == Changer::kThisMount) {
    cell.SetStored(std::move(stored));
  } else if (in_use && !cell.has_writers() && cell.stored() && !Continues(*cell.stored(), *stored)) {
    held_->superseded = true;
    call.tree.nodes.Detach(*this);
  } else {
    cell.Rebase(TargetOf(call), std::move(stored));
    held_->read_at = ShortMemory::Clock::now();
  }
}

void CellNode::UnloadIfUnused() {
  if (held_ && held_->handles == 0 && !held_->unnamed) held_.reset();
}

void CellNode::Unname(Call& call) {
  held_->unnamed = true;
  SetNew(call, false);
  call.tree.nodes.Detach(*this);
}

void CellNode::SetNew(Call& call, bool is_new) {
  if (std::exchange(held_->is_new, is_new) == is_new) return;
  if (is_new) {
    call.tree.new_cells.Add(*this, held_->cell.Info().value().attributes.inode.value_or(PlaceInode()));
  } else {
    call.tree.new_cells.Remove(*this);
  }
}

void CellNode::Commit(Call& call, Writer* writer) {
  if (held_->unnamed) return;
  OpenCell& cell = held_->cell;
  const bool existed = cell.stored().has_value();
  const bool was_dirty = cell.dirty();
  const uint64_t size = cell.size();
  // A new cell has been in its directory since its open.
  const auto directory_mtime = held_->is_new ? family().MtimeSetSince(call, held_->created) : std::nullopt;
  Writer nobody;
  Attempt(call, writer ? *writer : nobody, [&] { cell.Commit(TargetOf(call), writer); });
  if (!was_dirty) return;
  SetNew(call, false);
  if (directory_mtime)
    family().row().Apply(call, SetDirectoryAttributes{family().key(), {.mtime_ns = directory_mtime}});
  // An append went behind a value that someone else has changed.
  if (cell.size() != size) DropKernelCache(call);
  if (timestamp()) {
    family().MarkCellStale(call, qualifier());
    return;
  }
  // Its mtime is now that of the version.
  if (std::exchange(held_->draft_was_shown, false)) call.stale.push_back({shared_from_this(), false});
  if (!existed) call.stale.push_back({parent(), false});
  NoteExpiry(call, cell.stored());
}

void CellNode::NoteExpiry(Call& call, const std::optional<Version>& written) {
  if (!written || written->expires == kEndOfTime) return;
  // The directories were cached as lasting, and may now go with this cell.
  for (std::shared_ptr<Node> node :
       {shared_from_this(), std::shared_ptr<Node>(parent()), std::shared_ptr<Node>(parent()->parent())}) {
    call.stale.push_back({std::move(node), false});
  }
}

void CellNode::Undo(Call& call, Writer& writer, const Error& cause) {
  DropKernelCache(call);
  if (held_->unnamed) return;
  try {
    held_->cell.Abandon(TargetOf(call), writer, cause);
    if (!IsUnanswered(cause)) held_->cell.SetStored(Fetch(call));
  } catch (const Error& second) {
    if (second.fault() != Fault::kConditionFailed) call.tree.errors.Add(call.caller.uid, "undo", Path(), second);
  }
  SetNew(call, held_->is_new && held_->cell.dirty());
  // A cell that the open itself created is gone again.
  if (!held_->cell.Info()) call.stale.push_back({parent(), false});
}

void CellNode::CheckSize(Call& call, uint64_t size) {
  CheckValueSize(size);
  if (size > call.tree.traits.largest_value) {
    throw Error(Fault::kTooLarge, "a value here has at most {} bytes", call.tree.traits.largest_value);
  }
}

void CellNode::DropKernelCache(Call& call) {
  cached_ = Cached::kDoubtful;
  call.stale.push_back({shared_from_this(), false});
  call.tree.InvalidateLater(shared_from_this());
}

}  // namespace cellfs
