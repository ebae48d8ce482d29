#include "cli/store_commands.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cluster_commands.h"
#include "cli/mount_facts.h"
#include "cli/mount_table.h"
#include "cluster/client/administration.h"
#include "store/engine/engine.h"
#include "store/engine/store_lock.h"
#include "store/io/local_disk.h"
#include "store/model/descriptor.h"
#include "store/model/error.h"
#include "store/tools/backup.h"
#include "store/tools/check.h"
#include "store/tools/dump.h"
#include "store/tools/salvage.h"

namespace cellfs {
namespace {

using std::filesystem::path;

constexpr mode_t kPrivate = 0700;

void PrintLine(std::string_view line) { fmt::print("{}\n", line); }

std::string Counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

struct stat StatusOf(const path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) throw Error::FromErrno("open", file.native());
  return status;
}

// Durably, with any parents that it lacks.
void EnsureDirectory(const path& directory) {
  if (access(directory.c_str(), F_OK) == 0) return;
  const path parent = std::filesystem::absolute(directory).parent_path();
  EnsureDirectory(parent);
  if (mkdir(directory.c_str(), kPrivate) != 0 && errno != EEXIST) throw Error::FromErrno("create", directory.native());
  OpenLocalDisk(parent)->SyncNames();
}

void MakePrivate(const path& directory) {
  // Some file systems have no modes.
  if (chmod(directory.c_str(), kPrivate) != 0 && errno != EPERM && errno != ENOTSUP) {
    throw Error::FromErrno("change the mode of", directory.native());
  }
}

void CheckIsDirectoryName(const path& dest) {
  if (dest.native().find("://") == std::string::npos) return;
  throw Error(Fault::kInvalid, "{} is not a directory", dest.native())
      .WithRemedy("name a directory; 'cellfs copy' can then bring that store into a cluster");
}

void CheckEmptyOrAbsent(const path& directory) {
  if (access(directory.c_str(), F_OK) != 0) return;
  for (const DiskEntry& entry : OpenLocalDisk(directory)->List()) {
    if (entry.name == "lost+found") continue;
    throw Error(Fault::kNotEmpty, "{} is not empty", directory.native()).WithRemedy("name an empty or new directory");
  }
}

void SalvageInto(const Inspection& source, const path& directory) {
  EnsureDirectory(directory);
  const StoreLock lock(directory);
  CheckEmptyOrAbsent(directory);
  MakePrivate(directory);
  const auto target = Engine::Open(OpenLocalDisk(directory));
  const uint64_t versions = Salvage(source, *target, PrintLine);
  target->Close();
  fmt::print("salvaged {} into {}\n", Counted(versions, "version"), directory.native());
}

void CheckOutside(const path& dest, const path& mount_dir) {
  path existing = std::filesystem::absolute(dest);
  while (access(existing.c_str(), F_OK) != 0) existing = existing.parent_path();
  if (StatusOf(existing).st_dev != StatusOf(mount_dir).st_dev) return;
  throw Error(Fault::kInvalid, "{} is inside the mount that it would back up", dest.native())
      .WithRemedy("name a directory on a disk");
}

}  // namespace

int RunCheck(const path& store, const std::optional<path>& salvage_to) {
  if (salvage_to) {
    CheckIsDirectoryName(*salvage_to);
    CheckEmptyOrAbsent(*salvage_to);
  }
  const bool cluster = IsCluster(store.native());
  const auto lock = cluster ? std::nullopt : std::optional<StoreLock>(store);
  const Inspection inspection(cluster ? OpenClusterImage(ClusterAt(store.native())).disk : OpenLocalDisk(store));
  const CheckSummary summary = CheckStore(inspection, PrintLine);
  fmt::print("checked {}, {} and {} of {} bytes: {}\n", Counted(summary.tables, "table"),
             Counted(summary.regions, "region"), Counted(summary.files, "file"), summary.bytes,
             summary.faults == 0 ? "no damage" : Counted(summary.faults, "fault"));
  if (salvage_to) {
    SalvageInto(inspection, *salvage_to);
  } else if (summary.faults > 0) {
    fmt::print("to copy all that is readable into a new store, add --salvage DEST\n");
  }
  return summary.faults == 0 ? 0 : 1;
}

int RunDump(const path& file) {
  const uint64_t size = StatusOf(file).st_size;
  const auto name = FileName::Parse(file.filename().native());
  if (!name || name->kind == FileKind::kPack) {
    throw Error(Fault::kInvalid, "{} is neither a log nor a store file", file.native())
        .WithRemedy("name a .log or .cells file under the name that its store gave it");
  }
  int status = 0;
  DumpFile(OpenLocalDisk(std::filesystem::absolute(file).parent_path()), *name, size, PrintLine,
           [&](std::string_view damage) {
             fmt::print(stderr, "{}\n", damage);
             status = 1;
           });
  return status;
}

int RunBackup(const path& mount_dir, const path& dest) {
  CheckIsDirectoryName(dest);
  // The daemon keeps the manifest's files for as long as this is open.
  const path manifest_path = mount_dir / "@backup";
  const Descriptor hold(open(manifest_path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!hold && errno == ENOENT) {
    throw Error(Fault::kInvalid, "{} is not where a store is mounted", mount_dir.native())
        .WithRemedy("name the directory that was given to 'cellfs mount'");
  }
  if (!hold) throw Error::FromErrno("open", manifest_path.native());
  if (const auto mount = FindMount(ResolveMountPoint(mount_dir)); mount && mount->store.starts_with("hbase://")) {
    throw Error(Fault::kNotSupported, "Apache HBase cannot be backed up through a mount")
        .WithRemedy("use its own snapshots, or copy each table's @cells.jsonl");
  }
  CheckOutside(dest, mount_dir);
  const Manifest told = Manifest::Decode(ReadToEnd(hold, manifest_path));
  const auto [manifest, source] = IsCluster(told.location) ? OpenClusterImage(ClusterAt(told.location))
                                                           : ClusterImage{told, OpenLocalDisk(told.location)};

  EnsureDirectory(dest);
  const StoreLock lock(dest);
  const auto target = OpenLocalDisk(dest);
  CheckBackupTarget(target, manifest.root.store_id);
  MakePrivate(dest);

  const bool on_terminal = isatty(STDERR_FILENO) == 1;
  const BackupSummary summary = CopyBackup(manifest, *source, *target, [&](uint64_t done, uint64_t all) {
    if (on_terminal) fmt::print(stderr, "\r{} of {} MiB{}", done >> 20, all >> 20, done == all ? "\r\033[K" : "");
  });
  fmt::print("backed up to {}: copied {} ({} bytes), {} there already, {} removed\n", dest.native(),
             Counted(summary.copied_files, "file"), summary.copied_bytes, summary.kept_files, summary.removed_files);
  return 0;
}

}  // namespace cellfs
