#include "cluster/replica/server_disk.h"

#include <algorithm>

namespace cellfs {
namespace {

bool IsOfKind(const DiskEntry& entry, FileKind kind) {
  const auto name = FileName::Parse(entry.name);
  return name && name->kind == kind;
}

}  // namespace

ServerDisk::ServerDisk(SharedRoot& root, const std::string& folder, EngineOptions& options)
    : own_(root.OpenFolder(folder)), data_(root.OpenFolder(kDataFolder)), series_(options.series) {
  if (!root.IsRemote()) return;
  const uint64_t budget = options.cache_bytes / 4 * 3;
  pages_.emplace(budget);
  options.cache_bytes -= budget;
}

void ServerDisk::Read(const std::string& name, uint64_t offset, std::span<char> out) {
  const auto parsed = pages_ ? FileName::Parse(name) : std::nullopt;
  if (parsed && parsed->kind == FileKind::kCells) {
    pages_->Read(*data_, *parsed, offset, out);
  } else {
    DiskOf(name).Read(name, offset, out);
  }
}

void ServerDisk::Share(FileId file) {
  const std::lock_guard lock(mutex_);
  if (SeriesOf(file) == series_) shared_.insert(file);
}

void ServerDisk::Remove(const std::string& name) {
  Disk& disk = DiskOf(name);
  if (&disk == data_.get()) {
    const FileId file = FileName::Parse(name)->id;
    if (pages_) pages_->Forget(file);
    const std::lock_guard lock(mutex_);
    if (SeriesOf(file) != series_ || shared_.contains(file)) {
      ++released_;
      return;
    }
  }
  disk.Remove(name);
}

void ServerDisk::SyncNames() {
  data_->SyncNames();
  own_->SyncNames();
}

std::vector<DiskEntry> ServerDisk::List() {
  std::vector<DiskEntry> entries = own_->List();
  // Recovery wants the sizes of the packs. A store that has never had a log is new, and must look empty.
  if (std::ranges::any_of(entries, [](const DiskEntry& it) { return IsOfKind(it, FileKind::kLog); })) {
    std::ranges::copy_if(data_->List(), std::back_inserter(entries),
                         [](const DiskEntry& it) { return IsOfKind(it, FileKind::kPack); });
  }
  return entries;
}

Disk& ServerDisk::DiskOf(const std::string& name) const {
  const auto parsed = FileName::Parse(name);
  return parsed && parsed->kind != FileKind::kLog ? *data_ : *own_;
}

}  // namespace cellfs
