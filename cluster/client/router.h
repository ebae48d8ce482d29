#pragma once

#include "cluster/client/cluster.h"
#include "cluster/client/master_caller.h"
#include "cluster/net/locations.h"
#include "cluster/protocol/region_calls.h"

namespace cellfs {

// Takes each call to a server that can answer it, and on to the next through moves and failures.
class Router {
 public:
  using Location = region_call::Location;

  // The names of the present.
  struct Catalog {
    Timestamp version = 0;
    std::map<TableId, TableInfo> entries;
    std::map<std::pair<NamespaceId, std::string>, TableId> names;
  };

  // Throws unless ZooKeeper lists a cluster.
  explicit Router(ClusterOptions options);

  [[nodiscard]] const ClusterOptions& options() const { return options_; }
  [[nodiscard]] const Credential& credential() const { return credential_; }
  [[nodiscard]] RpcClient& rpc() { return rpc_; }
  [[nodiscard]] Registry& registry() const { return *registry_; }
  [[nodiscard]] MasterCaller& master() { return master_; }

  // The servers' time. This machine's clock has no part in it.
  Timestamp Now() { return clock_.Tick(); }
  // It holds every change that was complete before the call.
  std::shared_ptr<const Catalog> catalog();
  // As ZooKeeper lists them, or last did.
  std::vector<Address> Servers();

  template <typename Call>
  void Send(RpcLine& line, const Call& call, PackNames* packs = nullptr) {
    SendCall<region_call::Any>(line, call, stamp(), packs);
  }

  template <typename Call>
  typename Call::Answer Receive(RpcLine& line, PackNames* packs = nullptr, Deadline sent = {}) {
    Stamp theirs;
    auto answer = ReceiveAnswer<Call>(line, theirs, packs);
    Learn(theirs, sent);
    return answer;
  }

  template <typename Call>
  typename Call::Answer Ask(RpcLine& line, const Call& call, PackNames* packs = nullptr) {
    const Deadline sent = SteadyClock::now();
    Send(line, call, packs);
    return Receive<Call>(line, packs, sent);
  }

  template <typename Call>
  typename Call::Answer Ask(const Address& server, const Call& call, PackNames* packs = nullptr) {
    RpcLine line(rpc_, server);
    return Ask(line, call, packs);
  }

  template <typename Call>
  typename Call::Answer AskAnyServer(const Call& call) {
    return Retry(options_.patience, [&](Deadline) { return TryAnyServer(call); });
  }

  // Visits the answer of each server that gives one.
  template <typename Call, typename Take>
  void AskThoseUp(const Call& call, const Take& take) {
    for (const Address& server : Servers()) {
      try {
        RpcLine line(rpc_, server);
        take(Ask(line, call));
      } catch (const Error& error) {
        if (!IsPassing(error)) throw;
      }
    }
  }

  // One attempt at the place's location.
  template <typename Attempt>
  auto Visit(TableId table, RowPlace place, const Attempt& attempt) {
    const auto look_up = [&](RowPlace it) { return TryAnyServer(region_call::Locate{table, it.row, it.before}); };
    return LocationsOf(table).Visit(place, look_up, attempt);
  }

  template <typename Attempt>
  auto AtRow(TableId table, RowPlace place, const Attempt& attempt) {
    return Retry(options_.patience, [&](Deadline) { return Visit(table, place, attempt); });
  }

  // Visits the server of each part of the rows, in order. Each visit is repeated until it succeeds.
  void AtEachPart(TableId table, const RowRange& rows,
                  const std::function<void(const Address&, const RowRange&)>& attempt);
  void ForgetLocations(TableId table) { LocationsOf(table).Clear(); }

  // A lost answer gives kTimedOut if the call must not be repeated, or if it may be why the next attempt is refused.
  template <typename Call>
  typename Call::Answer AskMaster(const Call& call) {
    bool in_doubt = false;
    return Retry(options_.patience, [&](Deadline) {
      return master_.Visit([&](RpcLine line) {
        // A connection that had already ended leaves no doubt.
        line.Ping();
        try {
          SendCall<master_call::Any>(line, call, stamp());
          Stamp theirs;
          auto answer = ReceiveAnswer<Call>(line, theirs);
          Learn(theirs, {});
          return answer;
        } catch (const Error& error) {
          NoteRefusal(error, master_call::Erases(call), in_doubt);
          throw;
        }
      });
    });
  }

 private:
  template <typename Call>
  typename Call::Answer TryAnyServer(const Call& call) {
    const Address server = PickServer();
    try {
      return Ask(server, call);
    } catch (const Error& error) {
      if (IsPassing(error)) Avoid(server);
      throw;
    }
  }

  [[nodiscard]] Stamp stamp() const { return {latest_seen_, catalog_version_}; }
  void Learn(const Stamp& theirs, Deadline sent);
  static void NoteRefusal(const Error& error, bool erases, bool& in_doubt);
  Address PickServer();
  void Avoid(const Address& server);
  Locations<Location>& LocationsOf(TableId table);

  ClusterOptions options_;
  Credential credential_;
  RpcClient rpc_;
  std::unique_ptr<Registry> registry_;
  MasterCaller master_;

  std::atomic<Timestamp> latest_seen_ = 0;
  std::atomic<Timestamp> clock_offset_;  // From the steady clock.
  HybridClock clock_;
  std::atomic<Timestamp> catalog_version_ = 0;
  std::atomic<Deadline> catalog_good_until_;

  std::mutex mutex_;
  std::shared_ptr<const Catalog> catalog_;
  std::vector<Address> listed_;
  std::vector<Address> untried_;  // The last is in use.
  std::map<TableId, Locations<Location>> locations_;
};

}  // namespace cellfs
