#include "cluster/master/sweeper.h"

#include <unordered_set>

#include "cluster/daemon/identity.h"

namespace cellfs {

Sweeper::Hold Sweeper::TakeHold() {
  const std::lock_guard lock(mutex_);
  due_ = true;
  return hold_;
}

void Sweeper::SweepIfDue(const std::map<ServerId, Fleet::Standing>& standings) {
  uint64_t released = 0;
  for (const auto& [server, standing] : standings) released += standing.report.released_files;
  if (std::exchange(released_, released) != released) due_ = true;
  if (!due_ || !HasPassed(next_)) return;
  // In a large cluster a sweep takes long, and changes wait for part of it.
  const Deadline began = SteadyClock::now();
  Sweep();
  next_ = Within(std::chrono::seconds(1) + (20 * (SteadyClock::now() - began)));
}

bool Sweeper::Sweep() {
  const std::lock_guard lock(mutex_);
  if (hold_.use_count() > 1) return false;
  // A file is leased before it is created, so one that is listed first and not named afterwards is garbage.
  const std::vector<DiskEntry> files = data_->List();
  std::unordered_set<FileId> needed;
  std::vector<std::string> folders;
  {
    const Ledger::Change change(ledger_);
    if (!fleet_.IsSettled()) throw Error(Fault::kTryAgain, "regions are on the move");
    for (const auto& ids : fleet_.AskEach(change.layout, ServersOf(change.layout), region_call::GetNeededFiles())) {
      needed.insert(ids.begin(), ids.end());
    }
    folders = root_.List();
    std::erase_if(folders, [&](const std::string& folder) {
      const auto server = ServerOfFolder(folder);
      // A number that has not been given out may be the next server's.
      return !server || *server >= static_cast<uint32_t>(change.layout.next_series) ||
             change.layout.servers.contains(static_cast<ServerId>(*server));
    });
    // All that was seen counts only if no other master had begun by now.
    if (ledger_.IsLost()) throw Error(Fault::kTryAgain, "the master no longer leads");
    due_ = false;
  }
  try {
    for (const std::string& folder : folders) root_.RemoveFolder(folder);
    for (const DiskEntry& file : files) {
      if (const auto name = FileName::Parse(file.name); name && needed.contains(name->id)) continue;
      data_->Remove(file.name);
      ++collected_;
    }
    data_->SyncNames();
  } catch (const Error&) {
    due_ = true;
    throw;
  }
  return true;
}

}  // namespace cellfs
