#include "cluster/client/router.h"

#include <algorithm>
#include <random>

namespace cellfs {

Router::Router(ClusterOptions options)
    : options_(std::move(options)),
      credential_(Credential::Load(options_.credential)),
      rpc_(credential_),
      registry_(Registry::Open(options_.zookeeper, credential_.KeyFor(kZooKeeperPurpose), std::chrono::seconds(30))),
      master_(rpc_, *registry_),
      clock_offset_(SystemTime() - SteadyTime()),
      clock_([this] { return SteadyTime() + clock_offset_.load(std::memory_order_relaxed); }) {
  constexpr std::chrono::minutes kMostPatience{10};
  static_assert(kMostPatience < kReceiptLife);
  if (options_.patience > kMostPatience)
    throw Error(Fault::kInvalid, "the timeout is at most {}m", kMostPatience.count());
  try {
    Retry(std::min<Duration>(options_.patience, std::chrono::seconds(3)), [this](Deadline) {
      if (!Servers().empty() || !registry_->Members(Role::kMaster).empty()) return;
      throw Error(Fault::kTryAgain, "ZooKeeper lists no server there");
    });
  } catch (const Error& error) {
    if (error.fault() != Fault::kTimedOut) throw;
    throw Error(Fault::kTimedOut, "no cluster is up at {}: {}", options_.zookeeper.ToString(), error.what())
        .WithRemedy("name the --zk of its servers, and see that they run");
  }
}

std::shared_ptr<const Router::Catalog> Router::catalog() {
  if (HasPassed(catalog_good_until_.load())) {
    Retry(options_.patience, [this](Deadline) {
      const Deadline sent = SteadyClock::now();
      auto entries = TryAnyServer(region_call::GetCatalog{catalog_version_});
      if (!entries) return;
      auto fresh = std::make_shared<Catalog>(Catalog{entries->first});
      for (TableInfo& entry : entries->second) {
        if (entry.id != EntryOf(kRootNamespace)) fresh->names[{entry.parent, entry.name}] = entry.id;
        fresh->entries[entry.id] = std::move(entry);
      }
      const std::lock_guard lock(mutex_);
      if (fresh->version <= catalog_version_) return;
      catalog_ = std::move(fresh);
      catalog_version_ = catalog_->version;
      catalog_good_until_ = sent + kCatalogLease;
    });
  }
  const std::lock_guard lock(mutex_);
  return catalog_;
}

std::vector<Address> Router::Servers() {
  std::vector<Address> servers;
  try {
    for (Member& member : registry_->Members(Role::kRegionServer)) servers.push_back(std::move(member.address));
  } catch (const Error& error) {
    const std::lock_guard lock(mutex_);
    if (listed_.empty() || !IsPassing(error)) throw;
  }
  const std::lock_guard lock(mutex_);
  if (!servers.empty()) listed_ = std::move(servers);
  return listed_;
}

void Router::AtEachPart(TableId table, const RowRange& rows,
                        const std::function<void(const Address&, const RowRange&)>& attempt) {
  for (RowRange rest = rows; !rest.EndsBy(rest.start);) {
    rest.start = AtRow(table, {rest.start}, [&](const Location& location) {
      attempt(location.server, rest.Intersect({location.start, location.stop}));
      return location.stop;
    });
    if (rest.start.empty()) return;
  }
}

void Router::Learn(const Stamp& theirs, Deadline sent) {
  for (Timestamp seen = latest_seen_; seen < theirs.clock;) {
    if (!latest_seen_.compare_exchange_weak(seen, theirs.clock)) continue;
    clock_offset_.store(theirs.clock - SteadyTime(), std::memory_order_relaxed);
    clock_.Observe(theirs.clock);
    break;
  }
  if (theirs.catalog > catalog_version_) {
    catalog_good_until_ = Deadline();
  } else if (theirs.catalog > 0 && sent != Deadline()) {
    catalog_good_until_ = sent + kCatalogLease;
  }
}

void Router::NoteRefusal(const Error& error, bool erases, bool& in_doubt) {
  in_doubt |= error.fault() == Fault::kDisconnected;
  if (in_doubt && (erases || error.fault() == Fault::kExists || error.fault() == Fault::kNotFound)) {
    throw Error(Fault::kTimedOut, "the master changed during the call, which may have taken effect: {}", error.what());
  }
}

Address Router::PickServer() {
  std::unique_lock lock(mutex_);
  if (untried_.empty()) {
    lock.unlock();
    std::vector<Address> servers = Servers();
    if (servers.empty()) throw Error(Fault::kTryAgain, "no region server is up");
    std::ranges::shuffle(servers, std::random_device());
    lock.lock();
    untried_ = std::move(servers);
  }
  return untried_.back();
}

void Router::Avoid(const Address& server) {
  const std::lock_guard lock(mutex_);
  std::erase(untried_, server);
}

Locations<Router::Location>& Router::LocationsOf(TableId table) {
  const std::lock_guard lock(mutex_);
  return locations_[table];
}

}  // namespace cellfs
