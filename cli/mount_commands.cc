#include "cli/mount_commands.h"

#include <malloc.h>

#include <algorithm>
#include <cstdio>

#include "cli/back_end.h"
#include "cli/background.h"
#include "cli/daemon_mark.h"
#include "cli/log.h"
#include "cli/mount_table.h"
#include "fs/fuse/mount.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

using std::filesystem::path;

bool IsWithin(const path& inner, const path& outer) { return std::ranges::mismatch(outer, inner).in1 == outer.end(); }

void PrepareMountPoint(const path& directory, const StoreName& store) {
  // The daemon would wait for itself, or the store would no longer hold only its own files.
  if (store.kind == StoreKind::kDirectory && (IsWithin(store.text, directory) || IsWithin(directory, store.text))) {
    throw Error(Fault::kInvalid, "the store {} and the mount point {} must not lie within each other", store.text,
                directory.native());
  }
  while (const auto mount = FindMount(directory)) {
    if (!IsDead(*mount)) {
      throw Error(Fault::kBusy, "{} is mounted on {} already", mount->store, directory.native())
          .WithRemedy("unmount it first");
    }
    Unmount(*mount, IfBusy::kDetach);
  }
  if (std::filesystem::exists(directory) && !std::filesystem::is_directory(directory)) {
    throw Error(Fault::kInvalid, "{} is not a directory", directory.native());
  }
}

// Buffers come and go on many threads. With one arena, what one frees is there for the next, and for the system.
void TuneAllocator() {
  constexpr int kLargestHeapBlock = 2 << 20;
  mallopt(M_ARENA_MAX, 1);                           // NOLINT(concurrency-mt-unsafe): no thread has started
  mallopt(M_MMAP_THRESHOLD, kLargestHeapBlock);      // NOLINT(concurrency-mt-unsafe)
  mallopt(M_TRIM_THRESHOLD, 8 * kLargestHeapBlock);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace

void RunMount(const MountRequest& request) {
  const StoreName store = StoreName::Parse(request.store);
  const MountSettings settings = MountSettings::Parse(request.options, store.kind);
  const path directory = ResolveMountPoint(request.directory);
  PrepareMountPoint(directory, store);

  std::optional<Background> background;
  if (!request.foreground) background.emplace();
  TuneAllocator();
  const Descriptor stop = CatchSignals();
  std::optional<DaemonMark> mark;  // It outlives the store.
  const BackEnd back_end = OpenBackEnd(store, settings);
  if (back_end.lock) back_end.lock->Sign("which has it mounted on " + directory.native());
  {
    std::filesystem::create_directories(directory);
    mark.emplace(directory);
    Mount mount(*back_end.database, directory,
                {store.text, back_end.usual_owner, back_end.node_bytes, settings.read_only, settings.allow_other,
                 settings.kernel_flags});
    mark->Set();
    fmt::print("Mounted {} on {}{}. For what to do there, read {}\n", store.text, directory.native(),
               settings.read_only ? ", read-only" : "", (directory / "@help").native());
    std::fflush(stdout);
    if (background) {
      background->Ready();
      LogToSyslog();
      LogNote(fmt::format("mounted {} on {}", store.text, directory.native()));
    }
    mount.Wait(stop.get());
  }
  back_end.close();
  LogNote(fmt::format("unmounted {} and closed {}", directory.native(), store.text));
}

void RunUnmount(const path& directory) {
  const MountEntry mount = ExistingMount(directory);
  try {
    Unmount(mount, IfBusy::kFail);
  } catch (const Error&) {
    if (!IsDead(mount)) throw;
    Unmount(mount, IfBusy::kDetach);
  }
  DaemonMark::AwaitExit(mount.directory);
}

}  // namespace cellfs
