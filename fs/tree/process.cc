#include "fs/tree/process.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace cellfs {
namespace {

constexpr uint64_t Bit(int signal) { return uint64_t{1} << (signal - 1); }

// The kernel turns a fatal signal into SIGKILL only if it dumps no core, and no other signal is pending.
bool HasFatalSignal(pid_t thread) {
  constexpr uint64_t kHarmlessByDefault = Bit(SIGCHLD) | Bit(SIGCONT) | Bit(SIGURG) | Bit(SIGWINCH) | Bit(SIGSTOP) |
                                          Bit(SIGTSTP) | Bit(SIGTTIN) | Bit(SIGTTOU);
  uint64_t pending = 0;
  uint64_t harmless = kHarmlessByDefault;
  std::ifstream status(fmt::format("/proc/{0}/task/{0}/status", thread));
  for (std::string line; std::getline(status, line);) {
    const std::string name = line.substr(0, line.find(':'));
    const auto signals = [&] { return std::stoull(line.substr(name.size() + 1), nullptr, 16); };
    if (name == "SigPnd" || name == "ShdPnd") pending |= signals();
    if (name == "SigBlk" || name == "SigIgn" || name == "SigCgt") harmless |= signals();
  }
  return (pending & ~harmless) != 0;
}

std::vector<uint32_t> NumbersInStatus(pid_t thread, std::string_view name) {
  std::ifstream status(fmt::format("/proc/{}/status", thread));
  for (std::string line; std::getline(status, line);) {
    if (!line.starts_with(name)) continue;
    std::istringstream numbers(line.substr(name.size()));
    return {std::istream_iterator<uint32_t>(numbers), {}};
  }
  return {};
}

}  // namespace

pid_t ProcessOf(pid_t thread) {
  const std::vector<uint32_t> process = NumbersInStatus(thread, "Tgid:");
  return process.empty() ? thread : static_cast<pid_t>(process.front());
}

bool IsInGroup(pid_t thread, gid_t group) { return std::ranges::count(NumbersInStatus(thread, "Groups:"), group) > 0; }

bool IsBeingKilled(pid_t thread) {
  constexpr int kFlagsField = 9;
  constexpr uint64_t kSignaled = 0x400;  // PF_SIGNALED
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{0}/task/{0}/stat", thread)), line, '\0');
  // The second field is a name in brackets, which can hold anything.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string field;
  for (int number = 3; fields >> field; ++number) {
    if (number == kFlagsField) return (std::stoull(field) & kSignaled) != 0 || HasFatalSignal(thread);
  }
  return false;
}

bool HasOpenForWriting(pid_t thread, std::string_view tail) {
  namespace files = std::filesystem;
  constexpr int kMostDescriptors = 1024;
  // Without a command line it is within exit or exec, and may hold a lock that a look at its descriptors waits for.
  if (std::ifstream(fmt::format("/proc/{}/cmdline", thread)).get() == EOF) return false;
  std::error_code unknown;
  files::directory_iterator link(fmt::format("/proc/{}/fd", thread), unknown);
  for (int seen = 0; seen < kMostDescriptors && link != files::directory_iterator(); ++seen, link.increment(unknown)) {
    if (files::read_symlink(*link, unknown).native().ends_with(tail) &&
        (files::symlink_status(*link, unknown).permissions() & files::perms::owner_write) != files::perms::none) {
      return true;
    }
  }
  return false;
}

}  // namespace cellfs
