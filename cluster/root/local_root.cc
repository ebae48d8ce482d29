#include "cluster/root/local_root.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "cluster/root/local_folder.h"
#include "store/io/local_disk.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

using Path = std::filesystem::path;

void Require(std::error_code failure, std::string_view action, const Path& path) {
  errno = failure.value();
  if (failure) throw Error::FromErrno(action, path.native());
}

// Their clients cache names and sizes, so a server would not notice that it has been fenced.
void RefuseNetworkFileSystem(const Path& path) {
  constexpr uint32_t kGfs2 = 0x01161970;
  constexpr uint32_t kGpfs = 0x47504653;
  constexpr uint32_t kLustre = 0x0BD00BD0;
  constexpr auto kRefused = std::to_array<uint32_t>(
      {AFS_FS_MAGIC, AFS_SUPER_MAGIC, CEPH_SUPER_MAGIC, CIFS_SUPER_MAGIC, CODA_SUPER_MAGIC, FUSE_SUPER_MAGIC,
       NFS_SUPER_MAGIC, OCFS2_SUPER_MAGIC, SMB_SUPER_MAGIC, SMB2_SUPER_MAGIC, V9FS_MAGIC, kGfs2, kGpfs, kLustre});
  struct statfs status{};
  for (Path existing = path; statfs(existing.c_str(), &status) != 0; existing = existing.parent_path()) {
    if (errno != ENOENT) throw Error::FromErrno("look at", existing.native());
  }
  if (std::ranges::count(kRefused, static_cast<uint32_t>(status.f_type)) != 0) {
    throw Error(Fault::kNotSupported, "{} is on a network or FUSE file system, which cannot fence a deposed server",
                path.native())
        .WithRemedy("use a local disk for the servers of one machine, and hdfs://... for several machines");
  }
}

void MakePrivateDirectory(const Path& path) {
  if (access(path.parent_path().c_str(), F_OK) != 0 && errno == ENOENT) MakePrivateDirectory(path.parent_path());
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw Error::FromErrno("create", path.native());
  OpenLocalDisk(path.parent_path())->SyncNames();
}

void RemoveTree(const Path& path) {
  // A deposed server may get in one last change, and another server may be removing it too.
  std::error_code failure;
  do {
    std::filesystem::remove_all(path, failure);
  } while (failure == std::errc::directory_not_empty || failure == std::errc::no_such_file_or_directory);
  Require(failure, "remove", path);
}

class LocalRoot final : public SharedRoot {
 public:
  explicit LocalRoot(Path path) : path_(std::move(path)), disk_(OpenLocalDisk(path_)) {}

  std::vector<std::string> List() override {
    std::vector<std::string> names;
    for (DiskEntry& entry : disk_->List()) {
      if (!entry.name.starts_with(kSparePrefix)) names.push_back(std::move(entry.name));
    }
    return names;
  }

  bool Exists(const std::string& folder) override {
    std::error_code failure;
    const bool found = std::filesystem::exists(path_ / folder, failure);
    Require(failure, "look at", path_ / folder);
    return found;
  }

  void MakeFolder(const std::string& folder) override { MakePrivateDirectory(path_ / folder); }

  void RemoveFolder(const std::string& folder) override {
    RemoveTree(path_ / folder);
    RemoveTree(Spare(folder));
    disk_->SyncNames();
  }

  std::shared_ptr<Disk> OpenFolder(const std::string& folder) override { return OpenLocalFolder(path_ / folder); }

  // The rename stops all acknowledgements. But the old owner may be paused between its check and a write, with the
  // directory and its log open. So both are then replaced by twins that it has never seen.
  SteadyClock::time_point TakeOver(const std::string& folder, const std::string& new_name) override {
    const Path taken = path_ / new_name;
    const Path spare = Spare(new_name);
    Rename(path_ / folder, taken, RENAME_NOREPLACE);
    const auto renamed = SteadyClock::now();
    RemoveTree(Spare(folder));
    try {
      MakeTwin(taken, spare);
      Rename(spare, taken, RENAME_EXCHANGE);
    } catch (const Error&) {
      RemoveTree(spare);
      throw;
    }
    disk_->SyncNames();
    RemoveTree(spare);
    return renamed;
  }

  void Seal(const std::string& /*folder*/, const std::vector<std::string>& /*files*/) override {}

  [[nodiscard]] std::string Location() const override { return path_; }
  [[nodiscard]] bool IsRemote() const override { return false; }

 private:
  static constexpr std::string_view kSparePrefix = ".spare-";

  [[nodiscard]] Path Spare(const std::string& folder) const { return path_ / (std::string(kSparePrefix) + folder); }

  static void Rename(const Path& from, const Path& to, unsigned manner) {
    if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), manner) != 0) {
      throw Error::FromErrno("take over", from.native());
    }
  }

  static void MakeTwin(const Path& original, const Path& twin) {
    RemoveTree(twin);
    if (mkdir(twin.c_str(), 0700) != 0) throw Error::FromErrno("create", twin.native());
    const auto disk = OpenLocalDisk(twin);
    for (const DiskEntry& entry : OpenLocalDisk(original)->List()) {
      const Path file = original / entry.name;
      std::error_code failure;
      if (!IsBeingWritten(file)) {
        std::filesystem::create_hard_link(file, twin / entry.name, failure);
      } else if (std::filesystem::copy_file(file, twin / entry.name, failure)) {
        disk->Sync(entry.name);
      }
      if (failure != std::errc::no_such_file_or_directory) Require(failure, "take over", file);
    }
    disk->SyncNames();
  }

  Path path_;
  std::shared_ptr<Disk> disk_;
};

}  // namespace

std::shared_ptr<SharedRoot> OpenLocalRoot(const std::filesystem::path& directory) {
  Path path = std::filesystem::absolute(directory);
  if (!path.has_filename()) path = path.parent_path();
  RefuseNetworkFileSystem(path);
  if (access(path.c_str(), F_OK) != 0) MakePrivateDirectory(path);
  return std::make_shared<LocalRoot>(std::move(path));
}

}  // namespace cellfs
