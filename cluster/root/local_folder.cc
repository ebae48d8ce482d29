#include "cluster/root/local_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "cluster/root/readers.h"
#include "cluster/root/shared_root.h"
#include "store/io/local_disk.h"
#include "store/model/descriptor.h"
#include "store/model/error.h"

// A writer appends and then checks the name. Who takes the folder over renames it and then reads. So if the check
// passes, it came before the rename, and the append before that: the reader sees the bytes. Neither waits for the
// other, since either may be paused for good.

namespace cellfs {
namespace {

Descriptor OpenToLock(const std::filesystem::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

class Fence {
 public:
  explicit Fence(std::filesystem::path path) : path_(std::move(path)), directory_(OpenToLock(path_)) {
    if (!directory_ || fstat(directory_.get(), &status_) != 0) throw Error::FromErrno("open", path_.native());
  }

  void Check() const {
    struct stat now{};
    const bool found = stat(path_.c_str(), &now) == 0;
    if (!found && errno != ENOENT) throw Error::FromErrno("look at", path_.native());
    if (!found || now.st_ino != status_.st_ino || now.st_dev != status_.st_dev) {
      throw TakenOver(path_);
    }
  }

  // The change counts only if the folder was ours before and after it.
  template <typename Change>
  void Guard(const Change& change) const {
    Check();
    try {
      change();
    } catch (const Error&) {
      Check();
      throw;
    }
    Check();
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Descriptor directory_;  // Keeps its inode number from being used again.
  struct stat status_{};
};

class FencedFile final : public AppendableFile {
 public:
  FencedFile(std::shared_ptr<const Fence> fence, Disk& disk, const std::string& name)
      : fence_(std::move(fence)), file_(disk.Create(name)), lock_(OpenToLock(fence_->path() / name)) {
    if (!lock_ || flock(lock_.get(), LOCK_SH | LOCK_NB) != 0) throw Error::FromErrno("lock", name);
  }

  void Append(std::span<const std::string_view> pieces) override { file_->Append(pieces); }
  void Flush() override {
    file_->Flush();
    fence_->Check();
  }
  void Sync() override {
    file_->Sync();
    fence_->Check();
  }

 private:
  std::shared_ptr<const Fence> fence_;
  std::unique_ptr<AppendableFile> file_;
  Descriptor lock_;
};

class LocalFolder final : public Disk {
 public:
  explicit LocalFolder(const std::filesystem::path& path) : fence_(std::make_shared<Fence>(path)) {
    fence_->Guard([&] { disk_ = OpenLocalDisk(path); });
  }

  std::unique_ptr<AppendableFile> Create(const std::string& name) override {
    std::unique_ptr<AppendableFile> file;
    fence_->Guard([&] { file = std::make_unique<FencedFile>(fence_, *disk_, name); });
    return file;
  }
  void Read(const std::string& name, uint64_t offset, std::span<char> out) override {
    Reader()->Read(name, offset, out);
  }
  void Sync(const std::string& name) override {
    fence_->Guard([&] { Reader()->Sync(name); });
  }
  void Rename(const std::string& from, const std::string& to) override {
    fence_->Guard([&] { disk_->Rename(from, to); });
    readers_.Drop({});
  }
  void Remove(const std::string& name) override {
    fence_->Guard([&] { disk_->Remove(name); });
    readers_.Drop({});
  }
  void SyncNames() override {
    fence_->Guard([&] { disk_->SyncNames(); });
  }
  std::vector<DiskEntry> List() override {
    std::vector<DiskEntry> entries;
    fence_->Guard([&] { entries = disk_->List(); });
    return entries;
  }
  Space GetSpace() override { return disk_->GetSpace(); }
  [[nodiscard]] std::string Location() const override { return disk_->Location(); }

 private:
  // A local disk keeps the files open that it has read, so reads have one of their own that does not last.
  std::shared_ptr<Disk> Reader() {
    return readers_.Get({}, [this] {
      std::shared_ptr<Disk> reader;
      fence_->Guard([&] { reader = OpenLocalDisk(fence_->path()); });
      return reader;
    });
  }

  std::shared_ptr<const Fence> fence_;
  std::shared_ptr<Disk> disk_;
  Readers<Disk> readers_;
};

}  // namespace

std::shared_ptr<Disk> OpenLocalFolder(const std::filesystem::path& directory) {
  return std::make_shared<LocalFolder>(directory);
}

bool IsBeingWritten(const std::filesystem::path& file) {
  const Descriptor opened = OpenToLock(file);
  return !opened || flock(opened.get(), LOCK_EX | LOCK_NB) != 0;
}

}  // namespace cellfs
