#include "cli/mount_table.h"

#include <mntent.h>
#include <spawn.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <memory>
#include <vector>

#include "fs/fuse/mount.h"
#include "store/model/error.h"

namespace cellfs {

using std::filesystem::path;

path ResolveMountPoint(const path& directory) {
  path absolute = std::filesystem::absolute(directory);
  while (absolute.has_relative_path() && (!absolute.has_filename() || absolute.filename() == ".")) {
    absolute = absolute.parent_path();
  }
  if (!absolute.has_relative_path() || absolute.filename() == "..") return std::filesystem::weakly_canonical(absolute);
  absolute = std::filesystem::weakly_canonical(absolute.parent_path()) / absolute.filename();
  if (FindMount(absolute) || !std::filesystem::is_symlink(absolute)) return absolute;
  // Follows the links, and fails on a loop of them, before it gets to a dead mount.
  std::error_code failure;
  if (std::ignore = std::filesystem::status(absolute, failure); failure == std::errc::too_many_symbolic_link_levels) {
    throw Error(Fault::kInvalid, "{} is a loop of links", absolute.native());
  }
  return ResolveMountPoint(absolute.parent_path() / std::filesystem::read_symlink(absolute));
}

std::optional<MountEntry> FindMount(const path& directory) {
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"), endmntent);
  if (!table) throw Error::FromErrno("read", "/proc/self/mounts");
  std::optional<MountEntry> found;
  mntent entry{};
  std::array<char, size_t{8} * PATH_MAX> text{};
  while (getmntent_r(table.get(), &entry, text.data(), text.size())) {
    if (directory != entry.mnt_dir) continue;
    found.reset();
    if (std::string_view(entry.mnt_type) == kFileSystemType) found = {directory, entry.mnt_fsname, entry.mnt_opts};
  }
  return found;
}

MountEntry ExistingMount(const path& directory) {
  std::optional<MountEntry> mount = FindMount(ResolveMountPoint(directory));
  if (!mount) {
    throw Error(Fault::kInvalid, "no cellfs is mounted on {}", directory.native())
        .WithRemedy("name the mount point itself; 'findmnt -t fuse.cellfs' lists them");
  }
  return std::move(*mount);
}

bool IsDead(const MountEntry& mount) {
  // Unlike stat, this is never answered from a cache.
  struct statfs status{};
  return statfs(mount.directory.c_str(), &status) != 0 && (errno == ENOTCONN || errno == ECONNABORTED);
}

void Unmount(const MountEntry& mount, IfBusy if_busy) {
  const bool detach = if_busy == IfBusy::kDetach;
  const std::string remedy = "leave it in every shell, and close its files; 'fuser -m DIR' shows who uses it";
  if (geteuid() == 0) {
    if (umount2(mount.directory.c_str(), UMOUNT_NOFOLLOW | (detach ? MNT_DETACH : 0)) == 0) return;
    throw Error::FromErrno("unmount", mount.directory.native()).WithRemedy(remedy);
  }
  std::array<std::string, 4> words = {"fusermount3", detach ? "-uz" : "-u", "--", mount.directory};
  std::array<char*, 5> arguments = {words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  pid_t helper = 0;
  errno = posix_spawnp(&helper, arguments[0], nullptr, nullptr, arguments.data(), environ);
  if (errno != 0) throw Error::FromErrno("run", words[0]);
  int status = 0;
  if (waitpid(helper, &status, 0) < 0 || status != 0) {
    throw Error(Fault::kBusy, "cannot unmount {}", mount.directory.native()).WithRemedy(remedy);
  }
}

}  // namespace cellfs
