#pragma once

#include <string_view>

namespace cellfs {

// A daemon's messages go to standard error until it has left its terminal, and then to syslog.
void LogToSyslog();
void LogNote(std::string_view message);
void LogWarning(std::string_view message);
void LogFailure(std::string_view message);

}  // namespace cellfs
