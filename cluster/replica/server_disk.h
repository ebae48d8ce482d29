#pragma once

#include <atomic>
#include <mutex>
#include <unordered_set>

#include "cluster/replica/page_cache.h"
#include "cluster/root/shared_root.h"
#include "store/core/options.h"
#include "store/files/file_set.h"

namespace cellfs {

inline constexpr const char* kDataFolder = "data";

// A region server's store: its root and logs in a folder of its own, and its other files in the folder that all
// servers share. It deletes only the files that it wrote and that no other server has heard of. The rest are the
// master's to collect.
class ServerDisk final : public Disk {
 public:
  // On HDFS it takes most of the options' cache for itself.
  ServerDisk(SharedRoot& root, const std::string& folder, EngineOptions& options);

  // While it is still leased.
  void Share(FileId file);
  // How many files it has left to the master.
  [[nodiscard]] uint64_t released() const { return released_; }

  std::unique_ptr<AppendableFile> Create(const std::string& name) override { return DiskOf(name).Create(name); }
  void Read(const std::string& name, uint64_t offset, std::span<char> out) override;
  void Sync(const std::string& name) override { DiskOf(name).Sync(name); }
  void Rename(const std::string& from, const std::string& to) override { own_->Rename(from, to); }
  void Remove(const std::string& name) override;
  void SyncNames() override;
  std::vector<DiskEntry> List() override;
  Space GetSpace() override { return data_->GetSpace(); }
  [[nodiscard]] std::string Location() const override { return own_->Location(); }

 private:
  [[nodiscard]] Disk& DiskOf(const std::string& name) const;

  std::shared_ptr<Disk> own_;
  std::shared_ptr<Disk> data_;
  FileSeries series_;
  std::optional<PageCache> pages_;
  std::atomic<uint64_t> released_ = 0;
  std::mutex mutex_;
  std::unordered_set<FileId> shared_;
};

}  // namespace cellfs
