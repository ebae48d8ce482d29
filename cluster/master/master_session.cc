#include "cluster/master/master_session.h"

#include "cluster/daemon/identity.h"
#include "cluster/master/catalog_changes.h"
#include "cluster/master/store_transfer.h"
#include "cluster/master/table_commands.h"

namespace cellfs {
namespace {

class Membership {
 public:
  explicit Membership(Reign& reign) : reign_(reign) {}

  ServerId operator()(const master_call::Join& call) const {
    if (call.cluster != reign_.presence.cluster()) throw Error(Fault::kBusy, "the master has another root");
    Ledger::Change change(reign_.ledger);
    for (const auto& [server, entry] : change.layout.servers) {
      if (entry.name == call.server.name) return server;
    }
    const ServerId server = change.TakeSeries();
    reign_.presence.root().MakeFolder(ServerFolder(static_cast<uint32_t>(server)));
    change.layout.servers[server] = call.server;
    change.Commit();
    reign_.presence.options().log(
        fmt::format("{} has joined from {}", call.server.name, call.server.address.ToString()));
    return server;
  }

  Done operator()(const master_call::Leave& call) const {
    reign_.fleet.NoteGone(call.server);
    reign_.fleet.AwaitGone(call.server);
    reign_.fleet.AwaitFollowed(reign_.ledger.current()->version);
    return {};
  }

 private:
  Reign& reign_;
};

struct Handlers : CatalogChanges, TableCommands, StoreTransfer, Membership {
  explicit Handlers(Reign& reign)
      : CatalogChanges(reign), TableCommands(reign), StoreTransfer(reign), Membership(reign) {}

  using CatalogChanges::operator();
  using TableCommands::operator();
  using StoreTransfer::operator();
  using Membership::operator();
};

class MasterSession final : public Session {
 public:
  explicit MasterSession(std::function<std::shared_ptr<Reign>()> leading) : leading_(std::move(leading)) {}

  void Serve(Decoder& request, Encoder& answer) override {
    Stamp theirs;
    const auto call = ReadCall<master_call::Any>(request, theirs);
    if (auto leading = leading_(); leading != reign_) {
      handlers_.reset();
      reign_ = std::move(leading);
      if (reign_) handlers_.emplace(*reign_);
    }
    if (!reign_) throw Error(Fault::kTryAgain, "the master does not lead yet");
    Core& core = reign_->ledger.catalog().core();
    // A change of the catalog is later than all that its client has seen.
    if (theirs.clock <= reign_->presence.Time() + (2 * kClockBound.count())) core.clock().Observe(theirs.clock);
    const auto serve = [&]<typename Call>(const Call& it) {
      const typename Call::Answer result = (*handlers_)(it);
      WireWriter{answer}(Stamp{core.clock().Peek()}, result);
    };
    try {
      std::visit(serve, call);
    } catch (const Error& error) {
      if (!core.log().failed() && error.fault() != Fault::kInterrupted) throw;
      throw Error(Fault::kDisconnected, "the master no longer leads: {}", error.what());
    }
  }

 private:
  std::function<std::shared_ptr<Reign>()> leading_;
  std::shared_ptr<Reign> reign_;
  std::optional<Handlers> handlers_;
};

}  // namespace

std::unique_ptr<Session> MakeMasterSession(std::function<std::shared_ptr<Reign>()> leading) {
  return std::make_unique<MasterSession>(std::move(leading));
}

}  // namespace cellfs
