#include "cli/daemon_mark.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

namespace cellfs {

DaemonMark::DaemonMark(const std::filesystem::path& directory)
    : directory_(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

void DaemonMark::Set() const {
  struct flock lock{.l_type = F_RDLCK};
  fcntl(directory_.get(), F_SETLK, &lock);
}

void DaemonMark::AwaitExit(const std::filesystem::path& directory) {
  struct flock lock{.l_type = F_WRLCK};
  if (fcntl(DaemonMark(directory).directory_.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return;
  const Descriptor daemon(static_cast<int>(syscall(SYS_pidfd_open, lock.l_pid, 0)));
  pollfd exit{daemon.get(), POLLIN, 0};
  if (daemon) poll(&exit, 1, -1);
}

}  // namespace cellfs
