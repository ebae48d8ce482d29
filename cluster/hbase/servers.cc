#include "cluster/hbase/servers.h"

#include <algorithm>

#include "cluster/hbase/wire/exceptions.h"
#include "cluster/hbase/wire/fields.h"
#include "cluster/hbase/wire/schema.h"

namespace cellfs::hbase {
namespace {

constexpr std::array<std::string_view, 4> kServiceNames = {"ClientService", "AdminService", "MasterService",
                                                           "ClientMetaService"};

// For a connection, or a call that a server answers from memory.
Deadline Soon(Deadline deadline = Deadline::max()) { return std::min(deadline, Within(std::chrono::seconds(3))); }

std::string Explain(const Address& master, const Error& error) {
  switch (error.fault()) {
    case Fault::kIo:
      return fmt::format("{} does not speak HBase's protocol", master.ToString());
    case Fault::kNotSupported:
      return fmt::format("{} is no master of HBase 2.3 or later", master.ToString());
    default:
      return error.what();
  }
}

}  // namespace

Deadline ForOneAttempt(Deadline deadline) { return std::min(deadline, Within(std::chrono::seconds(10))); }

Servers::Servers(const HBaseOptions& options)
    : user_(options.user), patience_(options.patience), registries_(options.masters) {
  std::string causes;
  for (const Address& master : options.masters) {
    try {
      Call(master, Service::kRegistry, "GetClusterId", {}, Soon());
    } catch (const Error& error) {
      if (error.fault() == Fault::kDenied) throw;
      causes += (causes.empty() ? "" : "; ") + Explain(master, error);
      continue;
    }
    std::erase(registries_, master);
    registries_.insert(registries_.begin(), master);
    try {
      // So that the mount outlives the masters that it was given.
      FindMeta(Soon());
      const Reply reply = Call(master, Service::kRegistry, "GetMasters", {}, Soon());
      for (const std::string_view entry : Fields(reply.message).All(pb::Wrapper::kOnly)) {
        AddRegistry(DecodeServerName(Fields(entry).Bytes(pb::Wrapper::kOnly)));
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the cluster is starting, or lacks the call
    }
    return;
  }
  throw Error(Fault::kRefused, "no master of HBase answers: {}", causes)
      .WithRemedy(
          fmt::format("give a master's RPC port, usually {}, not ZooKeeper's or the web page's; cellfs has no TLS "
                      "for HBase",
                      kHBaseMasterPort));
}

Reply Servers::Call(const Address& server, Service service, std::string_view method, const Message& request,
                    Deadline deadline, std::string_view cells) {
  ++calls_.at(std::find(kCounted.begin(), kCounted.end() - 1, method) - kCounted.begin());
  Pool<Connection>& pool = pools_.at(static_cast<size_t>(service));
  std::unique_ptr<Connection> connection = pool.Take(server);
  // Otherwise a write on it would seem to have an unknown outcome.
  while (connection && connection->IsClosed()) connection = pool.Take(server);
  if (!connection) connection = Connect(server, service, deadline);
  Reply reply = connection->Call(method, request, cells, deadline);
  pool.GiveBack(server, std::move(connection));
  if (reply.exception) ThrowException(*reply.exception);
  return reply;
}

Reply Servers::CallMaster(std::string_view method, const Message& request, Deadline deadline) {
  std::unique_lock lock(mutex_);
  std::optional<Address> master = master_;
  lock.unlock();
  if (!master) {
    master = AskRegistries("GetActiveMaster", deadline,
                           [](const Fields& reply) { return reply.FindBytes(pb::Wrapper::kOnly); });
    lock.lock();
    master_ = master;
    lock.unlock();
  }
  try {
    return Call(*master, Service::kMaster, method, request, ForOneAttempt(deadline));
  } catch (const Error& error) {
    lock.lock();
    if (IsPassing(error)) master_.reset();
    throw;
  }
}

Address Servers::FindMeta(Deadline deadline) {
  return AskRegistries("GetMetaRegionLocations", deadline, [](const Fields& reply) -> std::optional<std::string_view> {
    for (const std::string_view message : reply.All(pb::Wrapper::kOnly)) {
      const Fields location(message);
      if (location.Inner(pb::RegionLocation::kRegion).Number(pb::RegionInfo::kReplica) == 0) {
        return location.FindBytes(pb::RegionLocation::kServer);
      }
    }
    return std::nullopt;
  });
}

std::vector<Metric> Servers::Metrics() const {
  Metric calls{"cellfs_hbase_calls_total", Metric::Kind::kCounter, "Calls to HBase's servers."};
  calls.samples.reserve(kCounted.size());
  for (size_t index = 0; index < kCounted.size(); ++index) {
    calls.samples.push_back({static_cast<double>(calls_.at(index)), {{"method", std::string(kCounted.at(index))}}});
  }
  return {calls};
}

std::unique_ptr<Connection> Servers::Connect(const Address& server, Service service, Deadline deadline) {
  try {
    return std::make_unique<Connection>(Socket::Connect(server, Soon(deadline)),
                                        kServiceNames.at(static_cast<size_t>(service)), user_);
  } catch (const Error& error) {
    if (error.fault() != Fault::kDisconnected) throw;
    // Nothing was sent.
    throw Error(Fault::kRefused, "{}", error.what());
  }
}

template <typename Pick>
Address Servers::AskRegistries(std::string_view method, Deadline deadline, const Pick& pick) {
  std::unique_lock lock(mutex_);
  const std::vector<Address> registries = registries_;
  lock.unlock();
  std::string cause;
  for (const Address& registry : registries) {
    try {
      const Reply reply = Call(registry, Service::kRegistry, method, {}, Soon(deadline));
      if (const std::optional<std::string_view> name = pick(Fields(reply.message))) {
        Address named = DecodeServerName(*name);
        // From HBase 2.5 on every server is one.
        AddRegistry(named);
        return named;
      }
      cause = fmt::format("{} has no answer to {} yet", registry.ToString(), method);
    } catch (const Error& error) {
      if (error.fault() == Fault::kInterrupted) throw;
      cause = error.what();
    }
    const std::lock_guard again(mutex_);
    std::erase(registries_, registry);
    registries_.push_back(registry);
  }
  throw Error(Fault::kTryAgain, "{}", cause);
}

void Servers::AddRegistry(const Address& address) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(registries_, address) == 0) registries_.push_back(address);
}

}  // namespace cellfs::hbase
