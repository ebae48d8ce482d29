#pragma once

#include "cluster/daemon/presence.h"
#include "store/engine/engine.h"
#include "store/model/worker.h"

namespace cellfs {

// An open file of HDFS never gets back a data node that has failed, so fault by fault a log would be left with one
// copy. Once a minute this begins a new log in place of one that was written to, and HDFS then mends the old one.
class LogRoller {
 public:
  LogRoller(Presence& presence, Engine& engine);
  ~LogRoller() { Stop(); }

  void Stop() { worker_.Stop(); }

 private:
  Worker worker_;
};

}  // namespace cellfs
