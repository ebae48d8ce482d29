#pragma once

#include "store/model/descriptor.h"

namespace cellfs {

// Moves the rest of the program into a process of its own. Until that says that it is ready, it keeps the terminal for
// its messages, and the caller waits.
class Background {
 public:
  // Call it before any thread is started. Returns only in the new process: the old one exits as that is ready or fails.
  Background();

  // Lets the caller go.
  void Ready();

 private:
  Descriptor to_caller_;
};

// Becomes readable at a signal to stop. Threads that start later leave those signals to it.
Descriptor CatchSignals();

}  // namespace cellfs
