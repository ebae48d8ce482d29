#include "fs/tree/error_log.h"

#include <fmt/format.h>

#include <chrono>
#include <cstring>
#include <iterator>

#include "fs/text/bytes.h"
#include "fs/text/units.h"

namespace cellfs {
namespace {

// What users typed must not break the line, or steer a terminal.
void AppendField(std::string& line, std::string_view text) {
  line += '\t';
  while (!text.empty()) {
    const size_t printable = PrintableSize(text);
    line += text.substr(0, printable);
    if (printable == text.size()) return;
    fmt::format_to(std::back_inserter(line), "\\x{:02X}", static_cast<uint8_t>(text[printable]));
    text.remove_prefix(printable + 1);
  }
}

}  // namespace

void ErrorLog::Add(uid_t user, std::string_view operation, std::string_view path, const Error& error) {
  constexpr size_t kLinesKept = 100;
  const auto now = std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch());
  const char* code = strerrorname_np(static_cast<int>(error.fault()));
  std::string line = FormatTime(now.count());
  for (const std::string_view field : {operation, path, std::string_view(code ? code : ""),
                                       std::string_view(error.what()), std::string_view(error.remedy())}) {
    AppendField(line, field);
  }
  const std::lock_guard lock(mutex_);
  std::deque<std::string>& lines = lines_[user];
  if (lines.size() == kLinesKept) lines.pop_front();
  lines.push_back(line + '\n');
}

std::string ErrorLog::TextFor(uid_t user) const {
  const std::lock_guard lock(mutex_);
  const auto found = lines_.find(user);
  return found == lines_.end() ? "" : fmt::to_string(fmt::join(found->second, ""));
}

}  // namespace cellfs
