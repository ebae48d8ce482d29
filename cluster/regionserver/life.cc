#include "cluster/regionserver/life.h"

#include <thread>

#include "cluster/daemon/identity.h"
#include "cluster/regionserver/region_session.h"
#include "store/upkeep/upkeep.h"

namespace cellfs {
namespace {

EngineOptions OptionsFor(const Presence& presence, ServerId id) {
  EngineOptions options = EngineOptions::ForMemory(presence.options().memory);
  // A mount gives the rest of its budget to the kernel's files.
  options.cache_bytes = presence.options().memory - (2 * options.memstore_bytes);
  options.import_buffer_bytes = options.memstore_bytes;
  options.clock = [&presence] { return presence.Time(); };
  options.series = id;
  options.warn = presence.options().log;
  return options;
}

}  // namespace

Life::Life(Presence& presence, ServerId id)
    : presence_(presence),
      folder_(ServerFolder(static_cast<uint32_t>(id))),
      replica_(presence.root(), folder_, id, OptionsFor(presence, id)),
      troubles_(presence.options().log) {
  Tend();
}

bool Life::Tend() {
  const Deadline asked = SteadyClock::now();
  try {
    if (!presence_.root().Exists(folder_)) {
      troubles_.Note("the master has fenced this server");
      return false;
    }
    lease_end_ = asked + kLease;
    replica_.core().log().ThrowIfFailed();
    if (asked >= next_expiry_) {
      next_expiry_ = asked + std::chrono::minutes(1);
      replica_.receipts().Expire();
    }
    troubles_.Clear();
  } catch (const Error& error) {
    troubles_.Note(error.what());
  }
  if (const std::chrono::duration<double> span = asked - counted_.first; span >= std::chrono::seconds(1)) {
    const uint64_t requests = requests_;
    requests_a_second_ = static_cast<uint64_t>(static_cast<double>(requests - counted_.second) / span.count());
    counted_ = {asked, requests};
  }
  return !replica_.core().log().failed();
}

void Life::Retire() {
  roller_.Stop();
  replica_.engine().upkeep().compactor.Stop();
  try {
    if (presence_.root().Exists(folder_)) replica_.Retire();
  } catch (const Error& error) {
    troubles_.Note(fmt::format("its log will have to be replayed: {}", error.what()));
  }
  lease_end_ = Deadline();
}

bool Life::HasLease() const { return !HasPassed(lease_end_.load(std::memory_order_relaxed)); }

void Life::CheckWell() {
  if (!HasLease()) throw Error(Fault::kTryAgain, "the server cannot reach its root, or has been fenced");
  if (replica_.core().log().failed()) throw Error(Fault::kTryAgain, "the server's log has failed");
  if (!presence_.ClockIsRight()) throw Error(Fault::kTryAgain, "the server's clock is wrong");
}

void Life::Admit(const Stamp& caller) {
  CheckWell();
  requests_.fetch_add(1, std::memory_order_relaxed);
  // So a write has a later timestamp than all that its client has seen.
  HybridClock& clock = replica_.core().clock();
  if (caller.clock <= presence_.Time() + (2 * kClockBound.count())) clock.Observe(caller.clock);
}

void Life::Await(Timestamp time) {
  const Timestamp ahead = std::max<Timestamp>(time, 0) - replica_.core().clock().Peek();
  if (ahead > 0 && ahead <= 2 * kClockBound.count()) std::this_thread::sleep_for(Duration(ahead));
}

region_call::Report Life::MakeReport() {
  const std::lock_guard lock(mutex_);
  report_.server = replica_.server();
  report_.version = replica_.following()->version;
  report_.requests_a_second = requests_a_second_;
  report_.released_files = replica_.released_files();
  const uint64_t changes = replica_.core().meta_changes();
  if (std::exchange(reported_changes_, changes) == changes) return report_;
  report_.regions.clear();
  report_.bytes = 0;
  for (const auto& [table, state] : replica_.core().AllTables()) {
    if (state->schema().dropped || table->id() == kMetaTable) continue;
    for (const auto& region : state->regions) {
      if (!region->record->elsewhere()) ++report_.regions[table->id()];
      report_.bytes += region->record->LiveBytes();
    }
  }
  return report_;
}

std::vector<Metric> Life::Metrics() {
  std::vector<Metric> metrics = replica_.engine().Metrics();
  // Anyone may read these, so they name no table.
  for (Metric& metric : metrics) {
    double sum = 0;
    for (const Metric::Sample& sample : metric.samples) sum += sample.value;
    metric.samples = {{sum}};
  }
  metrics.push_back(Metric::Counter("cellfs_server_requests_total", "Requests served.", requests_));
  return metrics;
}

std::unique_ptr<Session> Life::NewSession() { return MakeRegionSession(*this); }

}  // namespace cellfs
