#include "store/core/log.h"

#include "store/model/error.h"

namespace cellfs {

Log::Log(std::shared_ptr<FileSet> files, const LogHeader& header) : files_(std::move(files)) { Start(header); }

void Log::Append(std::span<char> record) {
  ThrowIfFailed();
  const std::lock_guard lock(append_mutex_);
  if (unmarked_sync_ != 0) MarkSync();
  Write(*file_, record, size());
  size_.store(size() + record.size(), std::memory_order_relaxed);
  ++appends_;
}

void Log::DependOn(std::shared_ptr<Pack> pack) {
  const std::lock_guard lock(append_mutex_);
  packs_.insert(std::move(pack));
  ++appends_;
}

void Log::Flush() {
  const uint64_t wanted = appends_;
  if (flushed_appends_ >= wanted) return;
  const auto turn = flush_turn_.TakeUnless([&] { return flushed_appends_ >= wanted; });
  if (!turn) return;
  ThrowIfFailed();
  const uint64_t appends = appends_;
  try {
    file_->Flush();
  } catch (const Error&) {
    Fail(std::current_exception());
    ThrowIfFailed();
  }
  flushed_appends_ = appends;
}

void Log::Sync() {
  const uint64_t wanted = appends_;
  const auto turn = sync_turn_.TakeUnless([&] { return synced_appends_ >= wanted; });
  ThrowIfFailed();
  if (!turn) return;
  const auto [length, appends] = SyncAll();

  const std::lock_guard lock(append_mutex_);
  unmarked_sync_ = length;
  synced_appends_ = appends;
  try {
    MarkSync();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the sync stands, and Write has noted a lasting fault
  }
}

void Log::Roll() {
  const auto sync_turn = sync_turn_.Take();
  ThrowIfFailed();
  const auto [length, appends] = SyncAll();
  const auto flush_turn = flush_turn_.Take();
  const std::lock_guard lock(append_mutex_);
  Start({id_, length});
  synced_appends_ = appends;
}

void Log::Fail(std::exception_ptr cause) {
  const std::lock_guard lock(append_mutex_);
  if (!failed_.exchange(true)) failure_ = std::move(cause);
}

void Log::ThrowIfFailed() const {
  if (!failed_) return;
  const std::lock_guard lock(append_mutex_);
  try {
    std::rethrow_exception(failure_);
  } catch (const std::exception& cause) {
    throw Error(Fault::kIo, "the store takes no writes since a fault of its disk: {}", cause.what())
        .WithRemedy("mend the disk, then unmount and mount again");
  }
}

void Log::Start(const LogHeader& header) {
  const FileName name = files_->NewName(FileKind::kLog);
  Encoder record;
  EncodeHeaderRecord(header, record);
  try {
    auto file = files_->disk().CreateLog(name.ToString());
    Write(*file, {record.data(), record.size()}, 0);
    file_ = std::move(file);
  } catch (const Error&) {
    files_->AddGarbage(name);
    throw;
  }
  id_ = name.id;
  size_ = record.size();
  name_synced_ = false;
  unmarked_sync_ = 0;
  ++appends_;
}

void Log::Write(AppendableFile& file, std::span<char> record, uint64_t offset) {
  SealRecord(record, offset);
  try {
    file.Append({record.data(), record.size()});
  } catch (const Error& error) {
    if (error.fault() != Fault::kNoSpace && !failed_.exchange(true)) failure_ = std::current_exception();
    throw;
  }
}

// Lets recovery tell damage from a tail that never reached the disk.
void Log::MarkSync() {
  Encoder marker;
  EncodeSyncedRecord(unmarked_sync_, marker);
  Write(*file_, {marker.data(), marker.size()}, size());
  size_ += marker.size();
  unmarked_sync_ = 0;
}

std::pair<uint64_t, uint64_t> Log::SyncAll() {
  std::unique_lock lock(append_mutex_);
  const uint64_t length = size();
  const uint64_t appends = appends_;
  const auto packs = std::exchange(packs_, {});
  lock.unlock();
  try {
    for (const auto& pack : packs) pack->Sync();
    file_->Sync();
    if (!name_synced_) files_->disk().SyncNames();
  } catch (const Error&) {
    Fail(std::current_exception());
    ThrowIfFailed();
  }
  name_synced_ = true;
  ++syncs_;
  return {length, appends};
}

}  // namespace cellfs
