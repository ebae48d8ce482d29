#include "cli/status_command.h"

#include <sys/statvfs.h>

#include <array>
#include <cstdio>
#include <map>
#include <sstream>

#include "cli/cluster_commands.h"
#include "cli/mount_facts.h"
#include "cli/mount_table.h"
#include "store/format/manifest.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

void Show(std::string_view name, std::string_view value) { fmt::print("{:<12}{}\n", name, value); }

std::string Bytes(double bytes) {
  constexpr auto kUnits = std::to_array<std::string_view>({"KiB", "MiB", "GiB", "TiB", "PiB"});
  std::string text = fmt::format("{:.0f} bytes", bytes);
  for (const std::string_view unit : kUnits) {
    bytes /= 1024;
    if (bytes >= 1) text = fmt::format("{:.1f} {}", bytes, unit);
  }
  return text;
}

// The sum of each metric's samples.
std::map<std::string, double, std::less<>> Totals(const std::string& stats) {
  std::map<std::string, double, std::less<>> totals;
  std::istringstream lines(stats);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    totals[line.substr(0, line.find_first_of("{ "))] += std::stod(line.substr(line.rfind(' ')));
  }
  return totals;
}

void ShowFigures(const std::filesystem::path& root) {
  struct Figure {
    std::string_view name;
    std::string_view metric;
  };
  constexpr auto kFigures = std::to_array<Figure>({
      {"regions", "cellfs_regions"},
      {"data", "cellfs_store_bytes"},
      {"unflushed", "cellfs_memstore_bytes"},
      {"history", "cellfs_history_bytes"},
      {"snapshots", "cellfs_snapshot_bytes"},
  });
  const auto totals = Totals(ReadHiddenFile(root / "@stats"));
  for (const auto& [name, metric] : kFigures) {
    const auto total = totals.find(metric);
    if (total == totals.end()) continue;
    Show(name, metric.ends_with("_bytes") ? Bytes(total->second) : fmt::format("{:.0f}", total->second));
  }
  if (const auto failed = totals.find("cellfs_log_failed"); failed != totals.end() && failed->second > 0) {
    throw Error(Fault::kIo, "a sync has failed, so the store takes no writes")
        .WithRemedy("check the disk, and mount again");
  }
}

}  // namespace

void RunMountStatus(const std::filesystem::path& directory) {
  const MountEntry mount = ExistingMount(directory);
  Show("store", mount.store);
  Show("directory", mount.directory.native());
  Show("options", mount.options);
  std::fflush(stdout);
  struct statvfs space{};
  if (statvfs(mount.directory.c_str(), &space) != 0) {
    const Error error = Error::FromErrno("ask", mount.directory.native());
    if (error.fault() == Fault::kTimedOut || !IsDead(mount)) throw Error(error);
    throw Error(Fault::kIo, "its daemon is gone").WithRemedy("mount it again; nothing that was closed is lost");
  }
  Show("daemon",
       fmt::format("process {}, since {}", MountFact(mount.directory, "pid"), MountFact(mount.directory, "mounted")));
  Show("timestamps", MountFact(mount.directory, "timestamps"));
  const auto blocks = [&](uint64_t count) { return Bytes(static_cast<double>(count * space.f_frsize)); };
  if (space.f_blocks > 0) Show("free", fmt::format("{} of {}", blocks(space.f_bavail), blocks(space.f_blocks)));
  // The rest is for the mounting user alone.
  if (access((mount.directory / "@stats").c_str(), R_OK) != 0) return;
  ShowFigures(mount.directory);
  if (!IsCluster(mount.store)) return;
  // That location also names the mount's credential.
  RunClusterStatus(ClusterAt(Manifest::Decode(ReadHiddenFile(mount.directory / "@backup")).location));
}

}  // namespace cellfs
