#include "store/io/open_files.h"

#include <fcntl.h>

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {

std::shared_ptr<const Descriptor> OpenFiles::Open(const std::string& name) {
  const std::lock_guard lock(mutex_);
  auto found = open_.find(name);
  if (found == open_.end()) {
    Descriptor file(openat(directory_.get(), name.c_str(), O_RDONLY | O_CLOEXEC));
    // To the user, ENOENT would say that the cell does not exist.
    if (!file && errno == ENOENT) throw Error(Fault::kIo, "the store's file {} is missing", name);
    if (!file) throw Error::FromErrno("open", name);
    if (read_ahead_ == ReadAhead::kOff) posix_fadvise(file.get(), 0, 0, POSIX_FADV_RANDOM);
    if (open_.size() >= most_) {
      open_.erase(std::ranges::min_element(open_, {}, [](const auto& entry) { return entry.second.last_use; }));
    }
    found = open_.emplace(name, OpenFile{std::make_shared<Descriptor>(std::move(file))}).first;
  }
  found->second.last_use = ++uses_;
  return found->second.file;
}

void OpenFiles::Close(const std::string& name) {
  // The last close of a removed file frees its blocks, which takes too long for the lock.
  decltype(open_)::node_type closing;
  const std::lock_guard lock(mutex_);
  closing = open_.extract(name);
}

}  // namespace cellfs
