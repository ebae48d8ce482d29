#pragma once

#include <sys/types.h>

#include <string_view>

namespace cellfs {

// What /proc tells of the thread that made a request.

// The thread itself if nothing is known.
pid_t ProcessOf(pid_t thread);
// Among its supplementary groups.
bool IsInGroup(pid_t thread, gid_t group);
// Whether a signal is ending it, or will as soon as its call returns.
bool IsBeingKilled(pid_t thread);
// Whether it is known to have a descriptor for writing to a file whose path ends in `tail`.
bool HasOpenForWriting(pid_t thread, std::string_view tail);

}  // namespace cellfs
