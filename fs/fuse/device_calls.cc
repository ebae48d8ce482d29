#include <linux/fuse.h>
#include <sys/uio.h>
#include <unistd.h>

#include "fs/fuse/mounted.h"

namespace cellfs {
namespace {

ssize_t Send(int device, iovec* parts, int count, void* user_data) {
  auto& is_greeting = static_cast<Mounted*>(user_data)->is_greeting;
  // Without this flag the kernel sends one lookup or readdir at a time for each directory, so all the rows of a table
  // would queue. libfuse before 3.17 cannot ask for it.
  if (is_greeting && is_greeting.exchange(false) && count > 1) {
    static_cast<fuse_init_out*>(parts[1].iov_base)->flags |= FUSE_PARALLEL_DIROPS;
  }
  return writev(device, parts, count);
}

ssize_t Receive(int device, void* buffer, size_t size, void* /*user_data*/) { return read(device, buffer, size); }

}  // namespace

const fuse_custom_io& DeviceCalls() {
  static constexpr fuse_custom_io kCalls{.writev = Send, .read = Receive};
  return kCalls;
}

}  // namespace cellfs
