#include "tests/store/simulated_disk.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {

class SimulatedDisk::Appender final : public AppendableFile {
 public:
  Appender(SimulatedDisk& disk, std::string name, std::shared_ptr<File> file)
      : disk_(disk), name_(std::move(name)), file_(std::move(file)) {}

  void Append(std::span<const std::string_view> pieces) override {
    std::string bytes;
    for (const std::string_view piece : pieces) bytes += piece;
    try {
      disk_.Announce(Call::kAppend, name_);
    } catch (const Error& error) {
      // Half of it, or all.
      if (error.fault() != Fault::kNoSpace) Store(bytes.substr(0, bytes.size() / (1 + bytes.size() % 2)));
      throw;
    }
    Store(bytes);
  }

  void Sync() override { disk_.SyncFile(name_, *file_); }

 private:
  void Store(std::string_view bytes) {
    const std::lock_guard lock(disk_.mutex_);
    if (bytes.size() > disk_.Available()) throw Error(Fault::kNoSpace, "cannot write {}: the disk is full", name_);
    disk_.used_ += bytes.size();
    file_->bytes += bytes;
  }

  SimulatedDisk& disk_;
  std::string name_;
  std::shared_ptr<File> file_;
};

std::unique_ptr<AppendableFile> SimulatedDisk::Create(const std::string& name) {
  Announce(Call::kCreate, name);
  const std::lock_guard lock(mutex_);
  if (names_.contains(name)) throw Error(Fault::kExists, "{} exists", name);
  Change({.to = name, .file = std::make_shared<File>()});
  return std::make_unique<Appender>(*this, name, names_.at(name));
}

void SimulatedDisk::Read(const std::string& name, uint64_t offset, std::span<char> out) {
  Announce(Call::kRead, name);
  const std::lock_guard lock(mutex_);
  const std::string& bytes = Find(name)->bytes;
  if (offset > bytes.size() || out.size() > bytes.size() - offset) {
    throw Error(Fault::kIo, "{} is damaged: it ends too soon", name);
  }
  bytes.copy(out.data(), out.size(), offset);
}

void SimulatedDisk::Sync(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto file = Find(name);
  lock.unlock();
  SyncFile(name, *file);
}

void SimulatedDisk::Rename(const std::string& from, const std::string& to) {
  Announce(Call::kRename, from);
  const std::lock_guard lock(mutex_);
  Change({from, to, Find(from)});
}

void SimulatedDisk::Remove(const std::string& name) {
  Announce(Call::kRemove, name);
  const std::lock_guard lock(mutex_);
  if (names_.contains(name)) Change({.from = name});
}

void SimulatedDisk::SyncNames() {
  if (!Announce(Call::kSyncNames, "")) return;
  const std::lock_guard lock(mutex_);
  for (const NameChange& change : std::exchange(unsynced_changes_, {})) change.ApplyTo(synced_names_);
}

std::vector<DiskEntry> SimulatedDisk::List() {
  Announce(Call::kList, "");
  const std::lock_guard lock(mutex_);
  std::vector<DiskEntry> entries;
  for (const auto& [name, file] : names_) entries.push_back({name, file->bytes.size()});
  return entries;
}

Space SimulatedDisk::GetSpace() {
  const std::lock_guard lock(mutex_);
  return {capacity_, Available()};
}

void SimulatedDisk::SetCapacity(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  capacity_ = bytes;
}

std::shared_ptr<SimulatedDisk> SimulatedDisk::Clone() const {
  const std::lock_guard lock(mutex_);
  std::map<const File*, std::shared_ptr<File>> copies{{nullptr, nullptr}};
  const auto copy = [&](const std::shared_ptr<File>& file) {
    if (!copies.contains(file.get())) copies[file.get()] = std::make_shared<File>(*file);
    return copies.at(file.get());
  };
  auto clone = std::make_shared<SimulatedDisk>();
  clone->capacity_ = capacity_;
  clone->used_ = used_;
  for (const auto& [name, file] : names_) clone->names_[name] = copy(file);
  for (const auto& [name, file] : synced_names_) clone->synced_names_[name] = copy(file);
  for (const auto& [from, to, file] : unsynced_changes_) clone->unsynced_changes_.push_back({from, to, copy(file)});
  return clone;
}

std::shared_ptr<SimulatedDisk> SimulatedDisk::AfterPowerCut(uint64_t seed) const {
  const std::lock_guard lock(mutex_);
  std::mt19937_64 random(seed);
  Names names = synced_names_;
  const uint64_t kept_of_two = random() % 3;
  for (const NameChange& change : unsynced_changes_) {
    if (random() % 2 < kept_of_two) change.ApplyTo(names);
  }
  auto after = std::make_shared<SimulatedDisk>();
  after->capacity_ = capacity_;
  for (const auto& [name, file] : names) after->Overwrite(name, file->AfterPowerCut(random));
  return after;
}

std::map<std::string, std::string> SimulatedDisk::Contents() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> contents;
  for (const auto& [name, file] : names_) contents[name] = file->bytes;
  return contents;
}

void SimulatedDisk::Overwrite(const std::string& name, std::string bytes) {
  const std::lock_guard lock(mutex_);
  const size_t size = bytes.size();
  used_ += size - (names_.contains(name) ? names_.at(name)->bytes.size() : 0);
  names_[name] = synced_names_[name] = std::make_shared<File>(File{std::move(bytes), size});
}

std::string SimulatedDisk::File::AfterPowerCut(std::mt19937_64& random) const {
  constexpr size_t kSector = 512;
  std::string kept = bytes;
  const auto zero = [&](size_t begin, size_t end) { std::fill(kept.data() + begin, kept.data() + end, '\0'); };
  for (const auto& [begin, end] : dropped) zero(begin, end);
  if (synced == kept.size()) return kept;
  switch (random() % 4) {
    case 0:
      kept.resize(synced);
      break;
    case 1:
      kept.resize(synced + random() % (kept.size() - synced));
      break;
    case 2:
      // A sector holds what it held at some time, so it lacks the appends from some point on.
      for (size_t sector = synced / kSector * kSector; sector < kept.size(); sector += kSector) {
        if (random() % 3 == 0) zero(std::max(sector, synced), std::min(sector + kSector, kept.size()));
      }
      break;
    default:
      break;
  }
  return kept;
}

void SimulatedDisk::NameChange::ApplyTo(Names& names) const {
  names.erase(from);
  if (file) names[to] = file;
}

void SimulatedDisk::SyncFile(const std::string& name, File& file) {
  try {
    if (!Announce(Call::kSync, name)) return;
  } catch (const Error&) {
    const std::lock_guard lock(mutex_);
    file.dropped.emplace_back(file.synced, file.bytes.size());
    throw;
  }
  const std::lock_guard lock(mutex_);
  file.synced = file.bytes.size();
}

void SimulatedDisk::Change(NameChange change) {
  const auto gone = names_.find(change.file ? change.to : change.from);
  if (gone != names_.end()) used_ -= gone->second->bytes.size();
  change.ApplyTo(names_);
  unsynced_changes_.push_back(std::move(change));
}

std::shared_ptr<SimulatedDisk::File> SimulatedDisk::Find(const std::string& name) const {
  const auto found = names_.find(name);
  if (found == names_.end()) throw Error(Fault::kIo, "the store's file {} is missing", name);
  return found->second;
}

}  // namespace cellfs
