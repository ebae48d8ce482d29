#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/model/database.h"

namespace cellfs {

class AppendableFile {
 public:
  virtual ~AppendableFile() = default;

  // After kNoSpace the file is as it was. After any other fault its end is unknown.
  virtual void Append(std::span<const std::string_view> pieces) = 0;
  // What was appended now survives this process, and whoever takes the file over will see it. A local file needs
  // nothing for that. This and Sync may run beside Append.
  virtual void Flush() {}
  virtual void Sync() = 0;

  void Append(std::string_view bytes) { Append({&bytes, 1}); }
};

struct DiskEntry {
  std::string name;
  uint64_t size = 0;
};

// All that the engine asks of storage: one flat directory of files that are only ever appended to.
// A power cut may lose any bytes not synced, and any change of names since SyncNames.
class Disk {
 public:
  virtual ~Disk() = default;

  // kExists if it does.
  virtual std::unique_ptr<AppendableFile> Create(const std::string& name) = 0;
  // The same, for many small appends. While the file is open, and after a crash, zeros may follow what was appended.
  virtual std::unique_ptr<AppendableFile> CreateLog(const std::string& name) { return Create(name); }
  // Fills `out`, or throws.
  virtual void Read(const std::string& name, uint64_t offset, std::span<char> out) = 0;
  virtual void Sync(const std::string& name) = 0;
  // Atomically replaces `to`.
  virtual void Rename(const std::string& from, const std::string& to) = 0;
  // A file that is already gone is no fault.
  virtual void Remove(const std::string& name) = 0;
  virtual void SyncNames() = 0;
  virtual std::vector<DiskEntry> List() = 0;
  virtual Space GetSpace() = 0;
  // Where this is, for messages and for backups.
  [[nodiscard]] virtual std::string Location() const = 0;

  std::string ReadAll(const DiskEntry& file) {
    std::string bytes(file.size, '\0');
    Read(file.name, 0, bytes);
    return bytes;
  }
};

}  // namespace cellfs
