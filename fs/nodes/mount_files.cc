#include "fs/nodes/mount_files.h"

#include <unistd.h>

#include "fs/nodes/hidden_file.h"
#include "fs/records/metrics_text.h"
#include "fs/text/units.h"

namespace cellfs {
namespace {

std::string Stats(Call& call) {
  std::vector<Metric> metrics = call.tree.stats.Metrics();
  metrics.push_back(
      Metric::Gauge("cellfs_nodes", "Files and directories that the kernel knows.", call.tree.nodes.size()));
  std::ranges::move(call.tree.database.Metrics(), std::back_inserter(metrics));
  return PrometheusText(metrics);
}

// For other commands. It asks the database nothing.
std::string Facts(Call& call) {
  return fmt::format("pid {}\nmounted {}\ntimestamps {}\n", getpid(), FormatTime(call.tree.mounted_at),
                     NameOfUnit(call.tree.traits.timestamp_unit));
}

// For `cellfs backup`. The files that the manifest names stay until this is closed.
class BackupHandle final : public Handle {
 public:
  size_t Read(Call& call, uint64_t offset, std::span<char> out) override {
    const std::lock_guard lock(mutex_);
    if (!image_) {
      image_ = call.tree.database.Backup();
      manifest_ = image_->Manifest();
    }
    return ReadText(manifest_, offset, out);
  }

 private:
  InterruptibleMutex mutex_;
  std::unique_ptr<BackupImage> image_;
  std::string manifest_;
};

}  // namespace

std::shared_ptr<Node> MakeMountFile(std::shared_ptr<DirectoryNode> root, std::string_view name) {
  if (name == "@errors") {
    return MakeTextFile(std::move(root), name, 0444, Mounter,
                        {[](Call& call) { return call.tree.errors.TextFor(call.caller.uid); }});
  }
  if (name == "@mount") return MakeTextFile(std::move(root), name, 0444, Mounter, {Facts});
  // It names every table.
  if (name == "@stats") return MakeTextFile(std::move(root), name, 0400, Mounter, {Stats});
  if (name != "@backup") return nullptr;
  return std::make_shared<HiddenFile>(std::move(root), name, 0400, Mounter,
                                      [](Call&, int) { return std::make_unique<BackupHandle>(); });
}

}  // namespace cellfs
