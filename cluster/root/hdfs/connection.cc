#include "cluster/root/hdfs/connection.h"

#include <algorithm>
#include <boost/range/iterator_range_core.hpp>
#include <thread>

#include "cluster/root/hdfs/writer.h"
#include "store/model/error.h"

namespace cellfs::hdfs {
namespace {

using namespace std::chrono_literals;

// Counts a file that is gone as done.
template <typename Question>
bool IsDone(const Question& question) {
  try {
    return question();
  } catch (const Error& error) {
    if (error.fault() != Fault::kNotFound) throw;
    return true;
  }
}

template <typename Paths>
auto Below(Paths& paths, const std::string& folder) {
  return boost::make_iterator_range(paths.lower_bound(folder + '/'), paths.lower_bound(folder + char{'/' + 1}));
}

}  // namespace

Connection::Connection(std::string root) : root_(std::move(root)), client_(root_, Client::Patience::kWaitForNameNode) {}

Space Connection::GetSpace() {
  std::unique_lock lock(space_mutex_);
  if (space_.total != 0 && !HasPassed(next_measure_)) return space_;
  next_measure_ = Within(5s);
  const bool look_for_quota = HasPassed(next_look_for_quota_);
  lock.unlock();
  Space space = client_.GetSpace(root_);
  const std::optional<Space> quota = look_for_quota ? client_.GetQuota(root_) : std::nullopt;
  if (quota) {
    const uint64_t left = std::min(space.available, quota->available);
    space = {std::min(space.total, quota->total), left, left};
  }
  lock.lock();
  if (look_for_quota && !quota) next_look_for_quota_ = Within(10min);
  // A name node that has just started knows of no data node yet.
  if (space.total != 0) space_ = space;
  return space_;
}

void Connection::Recover(std::vector<std::string> paths, Deadline earliest) {
  const auto ask = [this](const std::string& path) { return IsDone([&] { return client_.RecoverLease(path); }); };
  const auto look = [this](const std::string& path) { return IsDone([&] { return client_.IsClosed(path); }); };
  std::erase_if(paths, look);
  {
    const std::lock_guard lock(files_mutex_);
    recovered_.insert(paths.begin(), paths.end());
  }

  const Deadline deadline = Within(2min);
  // A recovery can stick on a failing data node. But it begins only with a heartbeat, so asking sooner would undo it.
  for (Deadline ask_again = earliest; !paths.empty(); std::erase_if(paths, look)) {
    if (HasPassed(deadline)) {
      throw Error(Fault::kTimedOut, "HDFS has not closed {} in two minutes", paths.front())
          .WithRemedy(
              "see the logs of the data nodes that hold it; one that reports a length mismatch needs a restart");
    }
    if (HasPassed(ask_again)) {
      std::erase_if(paths, ask);
      ask_again = Within(4s);
    }
    std::this_thread::sleep_for(20ms);
  }
}

std::shared_ptr<Writer> Connection::Create(const std::string& path) {
  auto writer = std::make_shared<Writer>(client_.Create(path));
  const std::lock_guard lock(files_mutex_);
  return writers_[path] = writer;
}

void Connection::Close(const std::shared_ptr<Writer>& writer) {
  writer->Close();
  const std::lock_guard lock(files_mutex_);
  std::erase_if(writers_, [&](const auto& entry) { return entry.second == writer; });
}

void Connection::Sync(const std::string& path) {
  std::unique_lock lock(files_mutex_);
  const auto found = writers_.find(path);
  const std::shared_ptr<Writer> writer = found == writers_.end() ? nullptr : found->second;
  const bool recovered = recovered_.contains(path);
  lock.unlock();
  if (writer) {
    writer->Sync();
  } else if (recovered) {
    Writer reopened(client_.Append(path));
    reopened.Sync();
    reopened.Close();
    Forget(path);
  }
}

void Connection::StopWritersIn(const std::string& folder, const Error& why) {
  const std::lock_guard lock(files_mutex_);
  for (const auto& [path, writer] : Below(writers_, folder)) writer->Fail(why);
}

void Connection::Forget(const std::string& path) {
  const std::lock_guard lock(files_mutex_);
  writers_.erase(path);
  recovered_.erase(path);
  const auto erase_below = [&](auto& paths) {
    const auto below = Below(paths, path);
    paths.erase(below.begin(), below.end());
  };
  erase_below(writers_);
  erase_below(recovered_);
}

}  // namespace cellfs::hdfs
