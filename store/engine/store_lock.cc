#include "store/engine/store_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "store/format/file_name.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

struct Signature {
  pid_t pid = 0;
  std::string purpose;
};

// A signature outlasts its process.
std::optional<Signature> ReadSignature(const std::filesystem::path& store) {
  std::ifstream file(store / kLockFileName);
  Signature signature;
  file >> signature.pid >> std::ws;
  std::getline(file, signature.purpose);
  const bool alive = signature.pid > 0 && (kill(signature.pid, 0) == 0 || errno == EPERM);
  return alive ? std::optional(signature) : std::nullopt;
}

}  // namespace

StoreLock::StoreLock(const std::filesystem::path& store)
    : directory_(open(store.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!directory_) throw Error::FromErrno("open", store.native());
  // A daemon that was killed a moment ago may still be on its way out.
  constexpr int kTries = 50;
  for (int tries = 0; tries < kTries; ++tries) {
    if (flock(directory_.get(), LOCK_EX | LOCK_NB) == 0) return;
    if (errno != EWOULDBLOCK) throw Error::FromErrno("lock", store.native());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  const auto holder = ReadSignature(store);
  throw Error(Fault::kBusy, "the store {} is in use by {}", store.native(),
              holder ? fmt::format("process {}, {}", holder->pid, holder->purpose) : "another process")
      .WithRemedy("unmount it first");
}

void StoreLock::Sign(std::string_view purpose) const {
  // It is only a courtesy, which a full or read-only disk may refuse.
  unlinkat(directory_.get(), kLockFileName, 0);
  const Descriptor file(openat(directory_.get(), kLockFileName, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  const std::string text = fmt::format("{} {}\n", getpid(), purpose);
  if (file) std::ignore = write(file.get(), text.data(), text.size());
}

}  // namespace cellfs
