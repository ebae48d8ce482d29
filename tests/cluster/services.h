#pragma once

#include <filesystem>
#include <string>

namespace cellfs {

// A directory that goes with all that it holds.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Real ZooKeeper and HDFS, through mount-scripts/services.sh. They stop with this object.
class Services {
 public:
  ~Services();

  // Those that all tests of this process share.
  static Services& Shared();

  // Returns what the script printed, without its last newline. Throws if it fails.
  std::string Run(const std::string& arguments) const;  // NOLINT(modernize-use-nodiscard)
  void Signal(const std::string& service, int signal) const;

  // Each starts what it needs, and returns a place that nothing has used: HOST:PORT/PATH, and hdfs://...
  std::string NewZooKeeperPath();
  std::string NewHdfsRoot();

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_.path(); }

 private:
  ScratchDirectory directory_;
  int places_ = 0;
};

}  // namespace cellfs
