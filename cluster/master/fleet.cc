#include "cluster/master/fleet.h"

#include <algorithm>

#include "cluster/net/retry.h"

namespace cellfs {
namespace {

constexpr std::chrono::milliseconds kHeartbeat{250};

uint64_t RegionsOf(const region_call::Report& report, std::optional<TableId> table) {
  uint64_t count = 0;
  for (const auto& [id, regions] : report.regions) count += table.value_or(id) == id ? regions : 0;
  return count;
}

}  // namespace

void Fleet::Announce(std::shared_ptr<const Assignment> assignment) {
  std::vector<std::jthread> ended;
  const std::lock_guard lock(mutex_);
  if (stopping_) return;
  assignment_ = std::move(assignment);
  for (auto at = links_.begin(); at != links_.end();) {
    if (assignment_->layout.servers.contains(at->first)) {
      ++at;
    } else {
      ended.push_back(std::move(at->second.thread));
      at = links_.erase(at);
    }
  }
  for (const auto& [server, entry] : assignment_->layout.servers) {
    if (links_.contains(server)) continue;
    links_[server].thread = std::jthread([this, id = server](const std::stop_token& stop) { Tend(stop, id); });
  }
  changed_.notify_all();
}

void Fleet::Stop() {
  std::vector<std::jthread> ended;
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  for (auto& [server, link] : links_) {
    link.thread.request_stop();
    ended.push_back(std::move(link.thread));
  }
  changed_.notify_all();
}

std::map<ServerId, Fleet::Standing> Fleet::Standings() const {
  const std::lock_guard lock(mutex_);
  std::map<ServerId, Standing> standings;
  for (const auto& [server, link] : links_) standings[server] = link.standing;
  return standings;
}

void Fleet::NoteGone(ServerId server) {
  const std::lock_guard lock(mutex_);
  if (links_.contains(server)) links_[server].standing.health = Health::kGone;
  on_news_();
}

void Fleet::Condemn(ServerId server) {
  const std::lock_guard lock(mutex_);
  if (!links_.contains(server)) return;
  links_[server].standing.condemned = true;
  links_[server].thread.request_stop();
}

void Fleet::NoteFenced(ServerId server) {
  const std::lock_guard lock(mutex_);
  if (links_.contains(server)) links_[server].standing.fenced = true;
  changed_.notify_all();
}

void Fleet::AwaitFollowed(Timestamp version) {
  Await("the change is made, but not every region server has heard of it", [&] {
    return std::ranges::all_of(links_, [&](const auto& link) {
      return link.second.standing.fenced || link.second.standing.report.version >= version;
    });
  });
}

bool Fleet::IsSettled() const {
  const std::lock_guard lock(mutex_);
  return IsSettledLocked();
}

std::shared_ptr<const Assignment> Fleet::AwaitSettled() {
  std::shared_ptr<const Assignment> settled;
  Await("some regions have no server", [&] {
    settled = assignment_;
    return IsSettledLocked();
  });
  return settled;
}

void Fleet::AwaitGone(ServerId server) {
  Await("the server's regions have not been recovered", [&] { return !links_.contains(server); });
}

ServerId Fleet::Choose(TableId table, const Layout& layout) const {
  // What a server is about to get counts as well as what it has reported.
  std::map<ServerId, std::pair<uint64_t, uint64_t>> coming;
  for (const auto& [id, holdings] : layout.tables) {
    for (const Holding& holding : holdings) {
      if (!holding.parcel) continue;
      coming[holding.server].first += id == table ? 1 : 0;
      ++coming[holding.server].second;
    }
  }
  const std::lock_guard lock(mutex_);
  std::optional<std::tuple<Health, uint64_t, uint64_t, ServerId>> best;
  for (const auto& [server, entry] : layout.servers) {
    const Standing standing = links_.contains(server) ? links_.at(server).standing : Standing();
    if (standing.condemned) continue;
    const std::tuple load(standing.health, RegionsOf(standing.report, table) + coming[server].first,
                          RegionsOf(standing.report, std::nullopt) + coming[server].second, server);
    best = std::min(best.value_or(load), load);
  }
  return best ? std::get<ServerId>(*best) : kNobody;
}

void Fleet::Tend(const std::stop_token& stop, ServerId server) {
  pthread_setname_np(pthread_self(), "cellfs-link");
  const Interruption interruption([&] { return stop.stop_requested(); });
  TroubleLog troubles(presence_.options().log);
  Timestamp followed = 0;
  std::unique_lock lock(mutex_);
  while (links_.contains(server) && !stop.stop_requested()) {
    const std::shared_ptr<const Assignment> latest = assignment_;
    lock.unlock();
    const Layout& layout = latest->layout;
    std::optional<region_call::Report> report;
    Health health = Health::kSilent;
    try {
      report = followed == latest->version
                   ? Ask(layout, server, region_call::GetReport())
                   : Ask(layout, server,
                         region_call::Assign{
                             presence_.cluster(), server, {latest->version, latest->catalog, layout.For(server)}});
      health = report->server == server ? Health::kWell : Health::kGone;
    } catch (const Error& error) {
      if (error.fault() == Fault::kRefused || error.fault() == Fault::kMoved) health = Health::kGone;
      if (!IsPassing(error) && !stop.stop_requested()) {
        troubles.Note(fmt::format("{} cannot follow: {}", layout.servers.at(server).name, error.what()));
      }
    }
    lock.lock();
    if (!links_.contains(server)) return;
    Standing& standing = links_[server].standing;
    const bool first_silence = health == Health::kSilent && standing.health == Health::kWell;
    standing.health = health;
    if (health == Health::kWell) standing.report = std::move(*report);
    if (std::exchange(followed, standing.report.version) != followed || health != Health::kWell) {
      changed_.notify_all();
      on_news_();
    }
    // A connection that has ended does not show whether the server has.
    if (!first_silence)
      changed_.wait_for(lock, stop, kHeartbeat, [&] { return assignment_->version != latest->version; });
  }
}

void Fleet::Await(std::string_view what, const std::function<bool()>& done) {
  std::unique_lock lock(mutex_);
  const bool in_time = changed_.wait_for(lock, kUsualPatience, [&] { return stopping_ || done(); });
  if (stopping_) throw Error(Fault::kDisconnected, "the master no longer leads");
  if (!in_time) throw Error(Fault::kTimedOut, "{}", what).WithRemedy("see 'cellfs status'");
}

bool Fleet::IsSettledLocked() const {
  return !assignment_->layout.HasParcels() && std::ranges::all_of(links_, [this](const auto& link) {
    const Standing& standing = link.second.standing;
    return !standing.condemned && standing.health == Health::kWell && standing.report.version == assignment_->version;
  });
}

std::vector<ServerId> ServersOf(const Layout& layout, std::optional<TableId> table) {
  std::vector<ServerId> servers;
  for (const auto& [server, entry] : layout.servers) {
    if (!table || !layout.RowsOf(server, *table).empty()) servers.push_back(server);
  }
  return servers;
}

}  // namespace cellfs
