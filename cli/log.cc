#include "cli/log.h"

#include <syslog.h>

#include <atomic>
#include <cstdio>
#include <string>

namespace cellfs {
namespace {

std::atomic<bool> to_syslog = false;

void Log(int priority, std::string_view message) {
  const std::string text(message);
  if (to_syslog) {
    syslog(priority, "%s", text.c_str());
  } else {
    std::fprintf(stderr, "cellfs: %s\n", text.c_str());
  }
}

}  // namespace

void LogToSyslog() {
  openlog("cellfs", LOG_PID, LOG_DAEMON);
  to_syslog = true;
}

void LogNote(std::string_view message) { Log(LOG_INFO, message); }
void LogWarning(std::string_view message) { Log(LOG_WARNING, message); }
void LogFailure(std::string_view message) { Log(LOG_ERR, message); }

}  // namespace cellfs
