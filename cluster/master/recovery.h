#pragma once

#include "cluster/master/fleet.h"

namespace cellfs {

struct RecoveryParts {
  Presence& presence;
  Ledger& ledger;
  Fleet& fleet;
};

// Fences a server, replays its log into files, waits out its lease, and gives its rows to the others in one commit.
// Until that commit it may be cut short and begun again, by any master. It goes on trying, and is false only if
// stopped.
bool RecoverServer(const RecoveryParts& parts, ServerId server, const std::string& name, const std::stop_token& stop);

// Puts rows into the layout, for that server or for whichever is best.
void Receive(region_call::Shipment shipment, ServerId server, Ledger::Change& change);

}  // namespace cellfs
