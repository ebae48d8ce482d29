#include "cli/mount_commands.h"

#include <malloc.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <syslog.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "cli/background.h"
#include "cli/mount_table.h"
#include "fs/fuse/mount.h"
#include "fs/text/units.h"
#include "store/engine/engine.h"
#include "store/engine/store_lock.h"
#include "store/io/local_disk.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

using std::filesystem::path;

struct Options {
  bool read_only = false;
  bool sync = false;
  bool allow_other = false;
  uint64_t memory = 512 << 20;
};

Options ParseOptions(const std::vector<std::string>& words) {
  constexpr std::string_view kMemory = "memory=";
  constexpr uint64_t kLeastMemory = 8 << 20;
  Options options;
  for (const std::string& word : words) {
    if (word == "ro" || word == "rw") {
      options.read_only = word == "ro";
    } else if (word == "sync") {
      options.sync = true;
    } else if (word == "allow_other") {
      options.allow_other = true;
    } else if (word.starts_with(kMemory)) {
      options.memory = ParseSize(word.substr(kMemory.size()));
      if (options.memory < kLeastMemory)
        throw Error(Fault::kInvalid, "memory is at least {}", FormatSize(kLeastMemory));
    } else {
      throw Error(Fault::kInvalid, "{} is no mount option", Quoted(word)).WithRemedy(kMountOptionsHelp);
    }
  }
  return options;
}

bool IsWithin(const path& inner, const path& outer) { return std::ranges::mismatch(outer, inner).in1 == outer.end(); }

void PrepareMountPoint(const path& directory, const path& store) {
  // The daemon would wait for itself, or the store would no longer hold only its own files.
  if (IsWithin(store, directory) || IsWithin(directory, store)) {
    throw Error(Fault::kInvalid, "the store {} and the mount point {} must not lie within each other", store.native(),
                directory.native());
  }
  while (const auto mount = FindMount(directory)) {
    if (!IsDead(*mount)) {
      throw Error(Fault::kBusy, "{} is mounted on {} already", mount->store.native(), directory.native())
          .WithRemedy("unmount it first");
    }
    Unmount(*mount, IfBusy::kDetach);
  }
  if (std::filesystem::exists(directory) && !std::filesystem::is_directory(directory)) {
    throw Error(Fault::kInvalid, "{} is not a directory", directory.native());
  }
}

Owner PrepareStore(const path& store, const Options& options) {
  if (!options.read_only) {
    std::filesystem::create_directories(store.parent_path());
    if (mkdir(store.c_str(), 0700) != 0 && errno != EEXIST) throw Error::FromErrno("create", store.native());
  }
  struct stat status{};
  if (stat(store.c_str(), &status) != 0) throw Error::FromErrno("open", store.native());
  return {status.st_uid, status.st_gid};
}

// Becomes readable at a signal to stop. Threads that start later leave those signals to it.
Descriptor CatchSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  Descriptor stop(signalfd(-1, &signals, SFD_CLOEXEC));
  if (!stop) throw Error::FromErrno("catch", "signals");
  return stop;
}

}  // namespace

void RunMount(const MountRequest& request) {
  const Options options = ParseOptions(request.options);
  if (request.store.native().find("://") != std::string::npos) {
    throw Error(Fault::kNotSupported, "{} is not a directory; only the embedded store can be mounted",
                request.store.native());
  }
  const path directory = ResolveMountPoint(request.directory);
  const path store = ResolveMountPoint(request.store);
  PrepareMountPoint(directory, store);

  std::optional<Background> background;
  if (!request.foreground) background.emplace();
  constexpr int kLargestHeapBlock = 2 << 20;
  // Buffers come and go on many threads. With one arena, what one frees is there for the next, and for the system.
  mallopt(M_ARENA_MAX, 1);                           // NOLINT(concurrency-mt-unsafe): no thread has started
  mallopt(M_MMAP_THRESHOLD, kLargestHeapBlock);      // NOLINT(concurrency-mt-unsafe)
  mallopt(M_TRIM_THRESHOLD, 8 * kLargestHeapBlock);  // NOLINT(concurrency-mt-unsafe)
  const Descriptor stop = CatchSignals();
  const Owner owner = PrepareStore(store, options);
  const StoreLock lock(store);

  EngineOptions engine_options = EngineOptions::ForMemory(options.memory);
  engine_options.read_only = options.read_only;
  engine_options.sync = options.sync;
  openlog("cellfs", LOG_PID | (request.foreground ? LOG_PERROR : 0), LOG_DAEMON);
  engine_options.warn = [](std::string_view message) { syslog(LOG_WARNING, "%s", std::string(message).c_str()); };
  const auto engine = Engine::Open(OpenLocalDisk(store), engine_options);
  lock.Sign("which has it mounted on " + directory.native());
  {
    std::filesystem::create_directories(directory);
    const uint64_t node_bytes = options.memory - engine_options.memstore_bytes - engine_options.cache_bytes;
    Mount mount(*engine, directory, {store, owner, node_bytes, options.read_only, options.allow_other});
    fmt::print("Mounted {} on {}. For what to do there, read {}\n", store.native(), directory.native(),
               (directory / "@help").native());
    std::fflush(stdout);
    if (background) background->Ready();
    mount.Wait(stop.get());
  }
  engine->Close();
}

void RunUnmount(const path& directory) {
  const auto mount = FindMount(ResolveMountPoint(directory));
  if (!mount) throw Error(Fault::kInvalid, "no cellfs is mounted on {}", directory.native());
  const bool dead = IsDead(*mount);
  const auto holder = dead ? std::nullopt : StoreLock::Holder(mount->store);
  const Descriptor daemon(holder ? static_cast<int>(syscall(SYS_pidfd_open, *holder, 0)) : -1);
  Unmount(*mount, dead ? IfBusy::kDetach : IfBusy::kFail);
  pollfd exit{daemon.get(), POLLIN, 0};
  if (daemon) poll(&exit, 1, -1);
}

}  // namespace cellfs
