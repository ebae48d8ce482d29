#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

#include "fs/fuse/mounted.h"

namespace cellfs {
namespace {

using enum Serving::Lock;

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr uint64_t kBlockSize = 4096;

timespec ToTimespec(int64_t nanoseconds) {
  const int64_t fraction = ((nanoseconds % kNanosPerSecond) + kNanosPerSecond) % kNanosPerSecond;
  return {(nanoseconds / kNanosPerSecond) - (nanoseconds % kNanosPerSecond < 0 ? 1 : 0), fraction};
}

int64_t ToNanoseconds(const timespec& time) {
  constexpr int64_t kMostSeconds = (INT64_MAX / kNanosPerSecond) - 1;
  return (std::clamp<int64_t>(time.tv_sec, -kMostSeconds, kMostSeconds) * kNanosPerSecond) + time.tv_nsec;
}

struct stat ToStat(const Status& status) {
  constexpr uint64_t kSector = 512;
  // Programs size their reads and writes by this.
  constexpr blksize_t kPreferredTransfer = 128 << 10;
  struct stat out{};
  out.st_ino = status.inode;
  out.st_mode = status.mode;
  // For a directory, 1 tells find that the count of subdirectories is unknown.
  out.st_nlink = status.linked ? 1 : 0;
  out.st_uid = status.owner.uid;
  out.st_gid = status.owner.gid;
  out.st_size = static_cast<off_t>(status.size);
  out.st_blksize = status.size > 0 && status.size <= kBlockSize ? kBlockSize : kPreferredTransfer;
  out.st_blocks = static_cast<blkcnt_t>((status.size + kSector - 1) / kSector);
  out.st_atim = out.st_mtim = ToTimespec(status.mtime_ns);
  out.st_ctim = ToTimespec(status.ctime_ns);
  return out;
}

double SecondsUntil(Call& call, Timestamp end) {
  constexpr double kForever = 1e8;
  // The kernel counts in ticks, from when the reply reaches it.
  constexpr double kMargin = 0.05;
  if (end == 0) return 0;
  if (end == kEndOfTime) return kForever;
  const std::chrono::duration<double> left = Duration(end - call.tree.database.Now());
  return std::clamp(left.count() - kMargin, 0.0, kForever);
}

fuse_entry_param ToEntry(Call& call, const Node& node, const Status& status) {
  return {.ino = NodeId(node),
          .attr = ToStat(status),
          .attr_timeout = SecondsUntil(call, status.valid_until),
          .entry_timeout = SecondsUntil(call, status.name_valid_until)};
}

void CheckLength(std::string_view name) {
  if (name.size() > NAME_MAX) {
    throw Error(Fault::kNameTooLong, "a name has at most {} bytes", NAME_MAX)
        .WithRemedy("a longer key has a shortened name, which 'cellfs name KEY' prints");
  }
}

// Runs `make`, and replies with what the name then leads to.
template <typename Make>
void ReplyEntry(fuse_req_t request, Request kind, fuse_ino_t parent, std::string_view name, const Make& make) {
  Serving it(request, kind, parent, name);
  std::optional<std::pair<std::shared_ptr<Node>, Status>> found;
  const bool served = it.Run(kShared, [&] {
    CheckLength(name);
    make(it);
    found = it.call.tree.Lookup(it.call, it.directory(), name);
  });
  if (!served) return;
  if (!found) {
    fuse_reply_err(request, ENOENT);
    return;
  }
  const fuse_entry_param entry = ToEntry(it.call, *found->first, found->second);
  if (fuse_reply_entry(request, &entry) != 0) it.call.tree.nodes.Forget(*found->first, 1);
}

void ReplyStatus(fuse_req_t request, Serving& it, const std::optional<Status>& status) {
  if (!status) {
    fuse_reply_err(request, ENOENT);
    return;
  }
  const struct stat out = ToStat(*status);
  fuse_reply_attr(request, &out, SecondsUntil(it.call, status->valid_until));
}

void Init(void* mounted, fuse_conn_info* connection) {
  static_cast<Mounted*>(mounted)->is_greeting = true;
  // The kernel could not keep the statuses, and each would cost a round trip.
  if (static_cast<Mounted*>(mounted)->tree.traits.shared) {
    connection->want &= ~(FUSE_CAP_READDIRPLUS | FUSE_CAP_READDIRPLUS_AUTO);
  }
  // We say when contents are stale, and the kernel clears setuid bits.
  connection->want &= ~(FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_HANDLE_KILLPRIV);
  // Releases wait in the same queue as reads ahead, and must not be held back behind later requests.
  connection->max_background = 4096;
  connection->congestion_threshold = 3072;
}

void Lookup(fuse_req_t request, fuse_ino_t parent, const char* name) {
  ReplyEntry(request, Request::kLookup, parent, name, [](Serving&) {});
}

void ForgetMany(fuse_req_t request, size_t count, fuse_forget_data* forgotten) {
  Mounted& mounted = Mounted::Of(request);
  for (const fuse_forget_data& one : std::span(forgotten, count))
    mounted.tree.nodes.Forget(mounted.NodeOf(one.ino), one.nlookup);
  fuse_reply_none(request);
}

void Forget(fuse_req_t request, fuse_ino_t node, uint64_t lookups) {
  fuse_forget_data one{node, lookups};
  ForgetMany(request, 1, &one);
}

void Getattr(fuse_req_t request, fuse_ino_t node, fuse_file_info* /*file*/) {
  Serving it(request, Request::kGetattr, node);
  std::optional<Status> status;
  if (it.Run(kShared, [&] { status = it.node.GetStatus(it.call); })) ReplyStatus(request, it, status);
}

void Setattr(fuse_req_t request, fuse_ino_t node, struct stat* wanted, int members, fuse_file_info* file) {
  StatusChange change;
  if ((members & FUSE_SET_ATTR_MODE) != 0) change.attributes.mode = wanted->st_mode & kPermissionBits;
  if ((members & FUSE_SET_ATTR_UID) != 0) change.attributes.uid = wanted->st_uid;
  if ((members & FUSE_SET_ATTR_GID) != 0) change.attributes.gid = wanted->st_gid;
  if ((members & FUSE_SET_ATTR_MTIME) != 0) change.attributes.mtime_ns = ToNanoseconds(wanted->st_mtim);
  if ((members & FUSE_SET_ATTR_SIZE) != 0) change.size = wanted->st_size;
  change.touch = (members & FUSE_SET_ATTR_MTIME_NOW) != 0;
  Serving it(request, Request::kSetattr, node);
  // The kernel's own clock is coarse, and could put it before the version's time.
  if (change.touch) change.attributes.mtime_ns = Nanoseconds(it.call.tree.database.Now());
  std::optional<Status> status;
  const bool served = it.Run(kShared, [&] {
    it.node.SetStatus(it.call, change, file ? &Mounted::HandleOf(*file) : nullptr);
    status = it.node.GetStatus(it.call);
  });
  if (served) ReplyStatus(request, it, status);
}

// Only root's private mount gets this call. Every other has the kernel check permissions.
void Access(fuse_req_t request, fuse_ino_t node, int wanted) {
  Serving it(request, Request::kAccess, node);
  std::optional<Status> status;
  if (!it.Run(kShared, [&] { status = it.node.GetStatus(it.call); })) return;
  const bool denied = status && (wanted & X_OK) != 0 && S_ISREG(status->mode) && (status->mode & 0111) == 0;
  const int refusal = denied ? EACCES : 0;
  fuse_reply_err(request, status ? refusal : ENOENT);
}

void Mkdir(fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode) {
  ReplyEntry(request, Request::kMkdir, parent, name,
             [&](Serving& it) { it.directory().MakeDirectory(it.call, name, mode); });
}

void Mknod(fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode, dev_t /*device*/) {
  Serving it(request, Request::kCreate, parent, name);
  Created created;
  std::optional<Status> status;
  const bool served = it.Run(kNone, [&] {
    std::shared_lock shape(it.call.tree.shape);
    if (!S_ISREG(mode)) it.directory().Refuse();
    created = it.directory().Create(it.call, name, mode, O_WRONLY | O_EXCL);
    status = created.node->ExistingStatus(it.call);
    shape.unlock();
    created.handle->Release(it.call);
  });
  if (!served || !status) return;
  const fuse_entry_param entry = ToEntry(it.call, *created.node, *status);
  fuse_reply_entry(request, &entry);
}

void RefuseLink(fuse_req_t request, fuse_ino_t parent, const char* name) {
  Serving it(request, Request::kLink, parent, name);
  it.Run(kShared, [&] { it.directory().Refuse(); });
}

void Symlink(fuse_req_t request, const char* /*target*/, fuse_ino_t parent, const char* name) {
  RefuseLink(request, parent, name);
}

void Link(fuse_req_t request, fuse_ino_t /*target*/, fuse_ino_t parent, const char* name) {
  RefuseLink(request, parent, name);
}

void Unlink(fuse_req_t request, fuse_ino_t parent, const char* name) {
  Serving it(request, Request::kUnlink, parent, name);
  it.RunAndReply(kShared, [&] { it.directory().Unlink(it.call, name); });
}

void Rmdir(fuse_req_t request, fuse_ino_t parent, const char* name) {
  Serving it(request, Request::kRmdir, parent, name);
  it.RunAndReply(kShared, [&] { it.directory().RemoveDirectory(it.call, name); });
}

void Rename(fuse_req_t request, fuse_ino_t parent, const char* name, fuse_ino_t new_parent, const char* new_name,
            unsigned flags) {
  Serving it(request, Request::kRename, parent, name);
  it.RunAndReply(kAlone, [&] {
    if ((flags & ~RENAME_NOREPLACE) != 0) throw Error(Fault::kInvalid, "two names cannot be exchanged");
    it.directory().Rename(it.call, name, static_cast<DirectoryNode&>(it.mounted.NodeOf(new_parent)), new_name,
                          flags == 0 ? IfExists::kReplace : IfExists::kFail);
  });
}

void HandOut(Serving& it, const Node& node, std::unique_ptr<Handle> handle, fuse_file_info& file) {
  Handle::Caching caching = handle->TakeCaching();
  if (caching.contents) {
    it.mounted.kernel.Store(node, *caching.contents);
    // What was stored may have overtaken a newer write or invalidation.
    if (!handle->IsCacheCurrent()) it.mounted.kernel.Invalidate(node, true);
  }
  file.direct_io = caching.bypass;
  file.keep_cache = caching.keep;
  file.noflush = (file.flags & O_ACCMODE) == O_RDONLY;
  it.mounted.HandOut(std::move(handle), file);
}

void Open(fuse_req_t request, fuse_ino_t node, fuse_file_info* file) {
  Serving it(request, Request::kOpen, node);
  std::unique_ptr<Handle> handle;
  if (!it.Run(kShared, [&] { handle = it.node.Open(it.call, file->flags); })) return;
  HandOut(it, it.node, std::move(handle), *file);
  fuse_reply_open(request, file);
}

void Create(fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode, fuse_file_info* file) {
  Serving it(request, Request::kCreate, parent, name);
  Created created;
  Status status;
  const bool served = it.Run(kShared, [&] {
    created = it.directory().Create(it.call, name, mode, file->flags);
    status = created.node->ExistingStatus(it.call);
  });
  if (!served) return;
  HandOut(it, *created.node, std::move(created.handle), *file);
  const fuse_entry_param entry = ToEntry(it.call, *created.node, status);
  fuse_reply_create(request, &entry, file);
}

std::span<char> ReplyBuffer(size_t size) {
  thread_local std::vector<char> buffer;
  buffer.resize(std::max(buffer.size(), size));
  return std::span(buffer).first(size);
}

void Read(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset, fuse_file_info* file) {
  Serving it(request, Request::kRead, node);
  const std::span<char> buffer = ReplyBuffer(size);
  if (it.Run(kNone, [&] { size = Mounted::HandleOf(*file).Read(it.call, offset, buffer); })) {
    fuse_reply_buf(request, buffer.data(), size);
  }
}

void Write(fuse_req_t request, fuse_ino_t node, const char* bytes, size_t size, off_t offset, fuse_file_info* file) {
  Serving it(request, Request::kWrite, node);
  const Handle::WriteRequest write{{bytes, size},
                                   static_cast<uint64_t>(offset),
                                   (file->flags & O_APPEND) != 0 && !file->writepage,
                                   file->lock_owner};
  if (it.Run(kNone, [&] { Mounted::HandleOf(*file).Write(it.call, write); })) fuse_reply_write(request, size);
}

void Fallocate(fuse_req_t request, fuse_ino_t node, int mode, off_t offset, off_t length, fuse_file_info* file) {
  if (mode != 0) {
    fuse_reply_err(request, EOPNOTSUPP);
    return;
  }
  Serving it(request, Request::kFallocate, node);
  it.RunAndReply(kNone, [&] { Mounted::HandleOf(*file).Allocate(it.call, offset + length); });
}

void Flush(fuse_req_t request, fuse_ino_t node, fuse_file_info* file) {
  Serving it(request, Request::kFlush, node);
  it.RunAndReply(kNone, [&] { Mounted::HandleOf(*file).Flush(it.call, file->lock_owner); });
}

void Fsync(fuse_req_t request, fuse_ino_t node, int /*data_only*/, fuse_file_info* file) {
  Serving it(request, Request::kFsync, node);
  it.RunAndReply(kNone, [&] { Mounted::HandleOf(*file).Sync(it.call); });
}

void Release(fuse_req_t request, fuse_ino_t node, fuse_file_info* file) {
  Serving it(request, Request::kRelease, node);
  it.RunAndReply(kNone, [&] { it.mounted.TakeBack(Mounted::HandleOf(*file))->Release(it.call); });
}

void Opendir(fuse_req_t request, fuse_ino_t node, fuse_file_info* file) {
  if (!Mounted::Of(request).tree.traits.shared) {
    // This answer makes the kernel open directories without asking.
    fuse_reply_err(request, ENOSYS);
    return;
  }
  // Another mount may have removed it, and a listing has no way to say so.
  Serving it(request, Request::kOpen, node);
  if (it.Run(kShared, [&] { it.node.ExistingStatus(it.call); })) fuse_reply_open(request, file);
}

// A failure is left for the entry's own lookup to report.
void AddStatus(Serving& it, std::string_view name, fuse_entry_param& entry) {
  if (name == "." || name == "..") return;
  try {
    if (const auto found = it.call.tree.Lookup(it.call, it.directory(), name))
      entry = ToEntry(it.call, *found->first, found->second);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

template <bool kWithStatus>
void Readdir(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset, fuse_file_info* /*file*/) {
  Serving it(request, Request::kReaddir, node);
  const std::span<char> buffer = ReplyBuffer(size);
  size_t used = 0;
  size_t last_entry = 0;
  std::string name;
  const auto add = [&](const DirectoryEntry& found, uint64_t next) {
    name = found.name;
    fuse_entry_param entry{};
    entry.attr.st_ino = found.inode;
    entry.attr.st_mode = found.type;
    const auto write = [&](std::span<char> room) {
      const auto after = static_cast<off_t>(next);
      return kWithStatus ? fuse_add_direntry_plus(request, room.data(), room.size(), name.c_str(), &entry, after)
                         : fuse_add_direntry(request, room.data(), room.size(), name.c_str(), &entry.attr, after);
    };
    if (write({}) > size - used) return false;
    if (kWithStatus) AddStatus(it, name, entry);
    last_entry = used;
    used += write(buffer.subspan(used));
    return true;
  };
  const bool served = it.Run(kShared, [&] {
    try {
      const auto end = it.call.tree.listings.Read(it.call, it.directory(), offset, add);
      const size_t field = (kWithStatus ? offsetof(fuse_direntplus, dirent) : 0) + offsetof(fuse_dirent, off);
      if (end && used > 0) std::memcpy(&buffer[last_entry + field], &*end, sizeof *end);
    } catch (const Error&) {
      // The entries so far are counted as lookups. The next call meets the fault again.
      if (used == 0) throw;
    }
  });
  if (!served) return;
  // After an empty reply the kernel would answer later listings from its cache, which misses what expires or changes
  // without a new mtime. A fragment too short to be an entry ends the listing as well, and leaves that cache unused.
  static constexpr std::array<char, 8> kFragment{};
  const std::span<const char> reply = used > 0 ? std::span<const char>(buffer.first(used)) : kFragment;
  fuse_reply_buf(request, reply.data(), reply.size());
}

void Fsyncdir(fuse_req_t request, fuse_ino_t node, int /*data_only*/, fuse_file_info* /*file*/) {
  Serving it(request, Request::kFsync, node);
  it.RunAndReply(kNone, [&] { it.call.tree.database.Sync(); });
}

void Statfs(fuse_req_t request, fuse_ino_t node) {
  Serving it(request, Request::kStatfs, node);
  Space space;
  if (!it.Run(kNone, [&] { space = it.call.tree.database.GetSpace(); })) return;
  const struct statvfs status{.f_bsize = kBlockSize,
                              .f_frsize = kBlockSize,
                              .f_blocks = space.total / kBlockSize,
                              .f_bfree = space.free / kBlockSize,
                              .f_bavail = space.available / kBlockSize,
                              .f_namemax = NAME_MAX};
  fuse_reply_statfs(request, &status);
}

}  // namespace

// Locks are left to the kernel, which is enough for one machine, and extended attributes get ENOSYS.
const fuse_lowlevel_ops& Callbacks() {
  static constexpr fuse_lowlevel_ops kCallbacks{
      .init = Init,
      .lookup = Lookup,
      .forget = Forget,
      .getattr = Getattr,
      .setattr = Setattr,
      .mknod = Mknod,
      .mkdir = Mkdir,
      .unlink = Unlink,
      .rmdir = Rmdir,
      .symlink = Symlink,
      .rename = Rename,
      .link = Link,
      .open = Open,
      .read = Read,
      .write = Write,
      .flush = Flush,
      .release = Release,
      .fsync = Fsync,
      .opendir = Opendir,
      .readdir = Readdir<false>,
      .fsyncdir = Fsyncdir,
      .statfs = Statfs,
      .access = Access,
      .create = Create,
      .forget_multi = ForgetMany,
      .fallocate = Fallocate,
      .readdirplus = Readdir<true>,
  };
  return kCallbacks;
}

}  // namespace cellfs
