#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cluster/root/hdfs/java.h"
#include "store/io/disk.h"

// Hadoop's client, call for call.
namespace cellfs::hdfs {

class Input {
 public:
  explicit Input(java::Object stream) : stream_(std::move(stream)) {}
  Input(Input&&) = default;
  ~Input();

  // For any number of threads. It knows the file only as long as that was when it was opened.
  void Read(uint64_t offset, std::span<char> out) const;

 private:
  java::Object stream_;
};

class Output {
 public:
  explicit Output(java::Object stream);

  // For one thread at a time. The others may run beside it.
  void Write(std::string_view bytes) const;
  void Flush() const;
  void Sync() const;
  void Close() const;

 private:
  java::Object stream_;
  java::Object carrier_;
};

class Client {
 public:
  enum class Patience : bool { kFailAtOnce, kWaitForNameNode };
  enum class Existing : bool { kRefuse, kReplace };

  // Each has leases of its own. All that it creates is private.
  Client(const std::string& location, Patience patience);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  [[nodiscard]] bool Exists(const std::string& path) const;
  [[nodiscard]] std::vector<DiskEntry> List(const std::string& folder) const;
  void MakeFolders(const std::string& path) const;
  void Rename(const std::string& from, const std::string& to, Existing existing) const;
  // With all that it holds. False if it was not there.
  bool Remove(const std::string& path) const;  // NOLINT(modernize-use-nodiscard)

  [[nodiscard]] Input Open(const std::string& path) const;
  // Only in a folder that exists. Each block is synced when it is full or the file is closed.
  [[nodiscard]] Output Create(const std::string& path) const;
  [[nodiscard]] Output Append(const std::string& path) const;

  // Begins to take the file from its writer. True if it is closed.
  [[nodiscard]] bool RecoverLease(const std::string& path) const;
  [[nodiscard]] bool IsClosed(const std::string& path) const;

  // Both count a byte once, however many replicas it has.
  [[nodiscard]] Space GetSpace(const std::string& path) const;
  // None if the folder has none, and then it is slow.
  [[nodiscard]] std::optional<Space> GetQuota(const std::string& folder) const;

 private:
  [[nodiscard]] int16_t Replicas(const java::Object& path) const;

  java::Object file_system_;
};

}  // namespace cellfs::hdfs
