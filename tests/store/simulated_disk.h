#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "store/io/disk.h"

namespace cellfs {

// A disk in memory that knows what has been synced, and can lose the rest.
class SimulatedDisk final : public Disk {
 public:
  enum class Call : uint8_t { kCreate, kAppend, kSync, kRename, kRemove, kSyncNames, kRead, kList };
  // Runs before each call, and makes it fail by throwing. Returning false skips a sync, which still reports success.
  using Watcher = std::function<bool(Call call, const std::string& name)>;

  std::unique_ptr<AppendableFile> Create(const std::string& name) override;
  void Read(const std::string& name, uint64_t offset, std::span<char> out) override;
  void Sync(const std::string& name) override;
  void Rename(const std::string& from, const std::string& to) override;
  void Remove(const std::string& name) override;
  void SyncNames() override;
  std::vector<DiskEntry> List() override;
  Space GetSpace() override;
  [[nodiscard]] std::string Location() const override { return "the simulated disk"; }

  // Only while no other thread uses the disk.
  void Watch(Watcher watcher) { watcher_ = std::move(watcher); }
  void SetCapacity(uint64_t bytes);

  // What the next process would find if this one were killed now.
  [[nodiscard]] std::shared_ptr<SimulatedDisk> Clone() const;
  // The same after a power cut. Of what was not synced, each change of a name and each file's end may be kept or lost,
  // and an end that is kept may be short or have holes.
  [[nodiscard]] std::shared_ptr<SimulatedDisk> AfterPowerCut(uint64_t seed) const;

  [[nodiscard]] std::map<std::string, std::string> Contents() const;
  // Creates or replaces a file, durably.
  void Overwrite(const std::string& name, std::string bytes);

 private:
  class Appender;
  struct File {
    std::string bytes;
    size_t synced = 0;
    // As on Linux, what a failed sync did not write stays readable, and no later sync writes it.
    std::vector<std::pair<size_t, size_t>> dropped;

    [[nodiscard]] std::string AfterPowerCut(std::mt19937_64& random) const;
  };
  using Names = std::map<std::string, std::shared_ptr<File>>;
  // Takes away the name `from`, and gives the name `to` to `file`. Either name may be empty.
  struct NameChange {
    std::string from;
    std::string to;
    std::shared_ptr<File> file;

    void ApplyTo(Names& names) const;
  };

  bool Announce(Call call, const std::string& name) const { return !watcher_ || watcher_(call, name); }
  void SyncFile(const std::string& name, File& file);
  // With the lock.
  void Change(NameChange change);
  [[nodiscard]] std::shared_ptr<File> Find(const std::string& name) const;
  [[nodiscard]] uint64_t Available() const { return capacity_ - std::min(capacity_, used_); }

  Watcher watcher_;
  mutable std::mutex mutex_;
  uint64_t capacity_ = uint64_t{1} << 40;
  uint64_t used_ = 0;
  Names names_;
  Names synced_names_;
  std::vector<NameChange> unsynced_changes_;
};

}  // namespace cellfs
