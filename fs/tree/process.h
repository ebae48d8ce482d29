#pragma once

#include <sys/types.h>

namespace cellfs {

// What /proc tells of the thread that made a request.

// The thread itself if nothing is known.
pid_t ProcessOf(pid_t thread);
// Whether a signal is ending it, or will as soon as its call returns.
bool IsBeingKilled(pid_t thread);

}  // namespace cellfs
