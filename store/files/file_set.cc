#include "store/files/file_set.h"

#include <utility>

namespace cellfs {

bool FileSet::IsLeased(FileId id) const {
  const std::lock_guard lock(mutex_);
  return leased_.contains(id);
}

std::vector<FileId> FileSet::LeasedFor(TableId table) const {
  const std::lock_guard lock(mutex_);
  std::vector<FileId> ids;
  for (const auto& [id, leased] : leased_) {
    if (leased.table == table) ids.push_back(id);
  }
  return ids;
}

std::vector<FileName> FileSet::TakeGarbage() {
  const std::lock_guard lock(mutex_);
  return std::exchange(garbage_, {});
}

void FileSet::AddGarbage(const FileName& name) {
  const std::lock_guard lock(mutex_);
  leased_.erase(name.id);
  garbage_.push_back(name);
  if (notify_) notify_();
}

void FileSet::AskForUpkeep() const {
  const std::lock_guard lock(mutex_);
  if (notify_) notify_();
}

void FileSet::OnUpkeepDue(std::function<void()> notify) {
  const std::lock_guard lock(mutex_);
  notify_ = std::move(notify);
}

std::shared_ptr<Pack> FileSet::FindPack(FileId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = leased_.find(id);
  return found == leased_.end() ? nullptr : found->second.pack.lock();
}

void FileSet::RegisterPack(FileId id, const std::shared_ptr<Pack>& pack) {
  const std::lock_guard lock(mutex_);
  leased_[id].pack = pack;
}

FileLease::FileLease(std::shared_ptr<FileSet> files, const FileName& name, TableId table)
    : files_(std::move(files)), name_(name), text_(name.ToString()) {
  const std::lock_guard lock(files_->mutex_);
  files_->leased_.try_emplace(name.id, FileSet::Leased{table});
}

FileLease::~FileLease() {
  if (files_) files_->AddGarbage(name_);
}

}  // namespace cellfs
