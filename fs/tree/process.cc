#include "fs/tree/process.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

namespace cellfs {

pid_t ProcessOf(pid_t thread) {
  std::ifstream status(fmt::format("/proc/{}/status", thread));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("Tgid:")) return std::stoi(line.substr(line.find(':') + 1));
  }
  return thread;
}

bool IsBeingKilled(pid_t thread) {
  constexpr int kFlagsField = 9;
  constexpr int kPendingSignalsField = 31;
  constexpr uint64_t kSignaled = 0x400;  // PF_SIGNALED
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{0}/task/{0}/stat", thread)), line, '\0');
  // The second field is a name in brackets, which can hold anything.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string field;
  for (int number = 3; fields >> field; ++number) {
    if (number == kFlagsField && (std::stoull(field) & kSignaled) != 0) return true;
    // The kernel turns each fatal signal into a pending SIGKILL for every thread.
    if (number == kPendingSignalsField) return ((std::stoull(field) >> (SIGKILL - 1)) & 1) != 0;
  }
  return false;
}

}  // namespace cellfs
