#include "cluster/daemon/log_roller.h"

#include "store/upkeep/upkeep.h"

namespace cellfs {

LogRoller::LogRoller(Presence& presence, Engine& engine) {
  if (!presence.root().IsRemote()) return;
  const auto writes = [&engine] { return std::pair(engine.core().last_write(), engine.core().meta_changes()); };
  worker_.Start("cellfs-roll",
                [&engine, writes, rolled = writes(), troubles = TroubleLog(presence.options().log)]() mutable {
                  try {
                    const auto now = writes();
                    if (now != rolled) engine.upkeep().collector.RollLog();
                    rolled = now;
                  } catch (const Error& error) {
                    troubles.Note(error.what());
                  }
                  return std::chrono::minutes(1);
                });
}

}  // namespace cellfs
