#pragma once

#include <chrono>

namespace cellfs {

using SteadyClock = std::chrono::steady_clock;
using Deadline = SteadyClock::time_point;

inline Deadline Within(SteadyClock::duration span) { return SteadyClock::now() + span; }
inline bool HasPassed(Deadline deadline) { return SteadyClock::now() >= deadline; }

}  // namespace cellfs
