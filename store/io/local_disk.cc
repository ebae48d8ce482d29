#include "store/io/local_disk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <climits>
#include <mutex>

#include "store/io/mapped_tail.h"
#include "store/io/open_files.h"
#include "store/model/descriptor.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

// After a failed sync the kernel takes those pages for written. The next mount must read what the disk really has.
void DropCachedPages(const Descriptor& file) { posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED); }

void SyncFile(const Descriptor& file, std::string_view name) {
  if (fdatasync(file.get()) == 0) return;
  const int cause = errno;
  DropCachedPages(file);
  errno = cause;
  throw Error::FromErrno("sync", name);
}

class LocalFile : public AppendableFile {
 public:
  LocalFile(Descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

  void Append(std::span<const std::string_view> pieces) override {
    boost::container::small_vector<iovec, 4> vectors;
    for (const std::string_view piece : pieces) {
      if (!piece.empty()) vectors.push_back({const_cast<char*>(piece.data()), piece.size()});
    }
    off_t end = size_;
    for (std::span rest(vectors.data(), vectors.size()); !rest.empty();) {
      ssize_t written = pwritev(file_.get(), rest.data(), std::min(static_cast<int>(rest.size()), IOV_MAX), end);
      if (written < 0) Fail();
      end += written;
      for (; !rest.empty() && std::cmp_greater_equal(written, rest.front().iov_len); rest = rest.subspan(1)) {
        written -= static_cast<ssize_t>(rest.front().iov_len);
      }
      if (written > 0) {
        rest.front() = {static_cast<char*>(rest.front().iov_base) + written, rest.front().iov_len - written};
      }
    }
    size_ = end;
  }

  void Sync() override { SyncFile(file_, name_); }

 protected:
  [[noreturn]] void Fail() const {
    const int cause = errno;
    errno = ftruncate(file_.get(), size_) == 0 ? cause : EIO;
    throw Error::FromErrno("write", name_);
  }

  Descriptor file_;
  std::string name_;
  off_t size_ = 0;
};

// While small appends come thick and fast, they go through a mapping.
class LocalLog final : public LocalFile {
 public:
  using LocalFile::LocalFile;

  ~LocalLog() override {
    tail_.Unmap();
    // Zeros that stay do no harm.
    if (has_zeros_) std::ignore = ftruncate(file_.get(), size_);
  }

  void Append(std::span<const std::string_view> pieces) override {
    // A sync writes out all of a mapped page that was touched, and pages can be large.
    constexpr uint64_t kFewAppends = 256;
    constexpr size_t kLargestMapped = 4 << 10;
    const std::lock_guard lock(mutex_);
    if (pieces.size() == 1 && pieces.front().size() <= kLargestMapped && ++appends_since_sync_ > kFewAppends &&
        !sync_failed_) {
      has_zeros_ = true;
      if (tail_.Write(size_, pieces.front())) {
        size_ += static_cast<off_t>(pieces.front().size());
        return;
      }
    }
    try {
      LocalFile::Append(pieces);
    } catch (const Error&) {
      tail_.Unmap();
      appends_since_sync_ = 0;
      throw;
    }
  }

  void Sync() override {
    std::unique_lock lock(mutex_);
    appends_since_sync_ = 0;
    lock.unlock();
    try {
      LocalFile::Sync();
    } catch (const Error&) {
      lock.lock();
      sync_failed_ = true;
      // The kernel drops no page that is mapped.
      tail_.Unmap();
      DropCachedPages(file_);
      throw;
    }
  }

 private:
  std::mutex mutex_;
  MappedTail tail_{file_};
  uint64_t appends_since_sync_ = 0;
  bool has_zeros_ = false;
  bool sync_failed_ = false;
};

class LocalDisk final : public Disk {
 public:
  explicit LocalDisk(const std::filesystem::path& path)
      : path_(std::filesystem::absolute(path)), directory_(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    if (!directory_ || fstat(directory_.get(), &status_) != 0) throw Error::FromErrno("open", path_.native());
  }

  std::unique_ptr<AppendableFile> Create(const std::string& name) override {
    return std::make_unique<LocalFile>(CreateFile(name), name);
  }

  std::unique_ptr<AppendableFile> CreateLog(const std::string& name) override {
    return std::make_unique<LocalLog>(CreateFile(name), name);
  }

  void Read(const std::string& name, uint64_t offset, std::span<char> out) override {
    // The kernel takes the few reads of a short scan for the start of a long one, and fetches three times too much.
    constexpr size_t kLongRead = 32 << 10;
    const auto file = (out.size() < kLongRead ? for_short_reads_ : for_long_reads_).Open(name);
    while (!out.empty()) {
      const ssize_t count = pread(file->get(), out.data(), out.size(), static_cast<off_t>(offset));
      if (count < 0) throw Error::FromErrno("read", name);
      if (count == 0) throw Error(Fault::kIo, "{} is damaged: it ends before byte {}", name, offset + out.size());
      offset += count;
      out = out.subspan(count);
    }
  }

  void Sync(const std::string& name) override { SyncFile(*for_short_reads_.Open(name), name); }

  void Rename(const std::string& from, const std::string& to) override {
    if (renameat(directory_.get(), from.c_str(), directory_.get(), to.c_str()) != 0) {
      throw Error::FromErrno("rename", from);
    }
    Close(from);
    Close(to);
  }

  void Remove(const std::string& name) override {
    if (unlinkat(directory_.get(), name.c_str(), 0) != 0 && errno != ENOENT) throw Error::FromErrno("remove", name);
    Close(name);
  }

  void SyncNames() override {
    if (fsync(directory_.get()) != 0) throw Error::FromErrno("sync", path_.native());
  }

  std::vector<DiskEntry> List() override {
    std::vector<DiskEntry> entries;
    std::error_code failure;
    for (const auto& entry : std::filesystem::directory_iterator(path_, failure)) {
      std::error_code no_file;
      const uint64_t size = entry.file_size(no_file);
      entries.push_back({entry.path().filename(), no_file ? 0 : size});
    }
    errno = failure.value();
    if (failure) throw Error::FromErrno("list", path_.native());
    return entries;
  }

  Space GetSpace() override {
    struct statvfs status{};
    if (fstatvfs(directory_.get(), &status) != 0) throw Error::FromErrno("measure", path_.native());
    return {status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize, status.f_bfree * status.f_frsize};
  }

  [[nodiscard]] std::string Location() const override { return path_; }

 private:
  [[nodiscard]] Descriptor CreateFile(const std::string& name) const {
    Descriptor file(openat(directory_.get(), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file) throw Error::FromErrno("create", name);
    // When root mounts a user's store, that user must be able to mount it afterwards.
    if (geteuid() == 0 && status_.st_uid != 0 && fchown(file.get(), status_.st_uid, status_.st_gid) != 0) {
      throw Error::FromErrno("give the store's owner", name);
    }
    return file;
  }

  void Close(const std::string& name) {
    for_short_reads_.Close(name);
    for_long_reads_.Close(name);
  }

  std::filesystem::path path_;
  Descriptor directory_;
  struct stat status_{};
  OpenFiles for_short_reads_{directory_, 256, OpenFiles::ReadAhead::kOff};
  OpenFiles for_long_reads_{directory_, 64, OpenFiles::ReadAhead::kOn};
};

}  // namespace

std::shared_ptr<Disk> OpenLocalDisk(const std::filesystem::path& directory) {
  return std::make_shared<LocalDisk>(directory);
}

}  // namespace cellfs
