#include "store/files/file_set.h"

#include <utility>

#include "store/model/error.h"

namespace cellfs {

FileName FileSet::NewName(FileKind kind) {
  if (series_ == FileSeries{} || kind == FileKind::kLog) return {static_cast<FileId>(clock_.Tick()), kind};
  const uint64_t number = ++named_;
  if (number >> kBitsWithinSeries != 0) {
    throw Error(Fault::kNoSpace, "this server has used up its file names").WithRemedy("restart it");
  }
  return {static_cast<FileId>((static_cast<uint64_t>(series_) << kBitsWithinSeries) | number), kind};
}

bool FileSet::IsLeased(FileId id) const {
  const std::lock_guard lock(mutex_);
  return leased_.contains(id);
}

std::vector<FileId> FileSet::LeasedFor(std::optional<TableId> table) const {
  const std::lock_guard lock(mutex_);
  std::vector<FileId> ids;
  for (const auto& [id, leased] : leased_) {
    if (!table || leased.table == table) ids.push_back(id);
  }
  return ids;
}

std::vector<FileName> FileSet::TakeGarbage() {
  const std::lock_guard lock(mutex_);
  return std::exchange(garbage_, {});
}

void FileSet::AddGarbage(const FileName& name) {
  const std::lock_guard lock(mutex_);
  garbage_.push_back(name);
  if (notify_) notify_();
}

void FileSet::EndLease(const FileName& name) {
  {
    const std::lock_guard lock(mutex_);
    if (--leased_.at(name.id).leases > 0) return;
    leased_.erase(name.id);
  }
  AddGarbage(name);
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
  ++files_->leased_.try_emplace(name.id, FileSet::Leased{table}).first->second.leases;
}

FileLease::~FileLease() {
  if (files_) files_->EndLease(name_);
}

}  // namespace cellfs
