#include "cli/mount_options.h"

#include <algorithm>
#include <array>

#include "fs/text/units.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

struct Option {
  std::string_view name;  // With "=VALUE" if it takes one.
  std::string_view help;
  void (*apply)(MountSettings& settings, std::string_view value);
};

void SetMemory(MountSettings& settings, std::string_view value) {
  constexpr uint64_t kLeast = 8 << 20;
  settings.memory = ParseSize(value);
  if (settings.memory < kLeast) throw Error(Fault::kInvalid, "memory is at least {}", FormatSize(kLeast));
}

void SetTimeout(MountSettings& settings, std::string_view value) {
  settings.timeout = ParseDuration(value);
  if (settings.timeout < std::chrono::milliseconds(1) || settings.timeout > std::chrono::days(1)) {
    throw Error(Fault::kInvalid, "timeout is between 1ms and 1d");
  }
}

constexpr auto kOptions = std::to_array<Option>({
    {"ro", "Read-only (the default for hbase://)", [](MountSettings& it, std::string_view) { it.read_only = true; }},
    {"rw", "Read and write", [](MountSettings& it, std::string_view) { it.read_only = false; }},
    {"writable", "The same, for hbase:// in /etc/fstab",
     [](MountSettings& it, std::string_view) { it.read_only = false; }},
    {"sync", "Every close waits for the disk", [](MountSettings& it, std::string_view) { it.sync = true; }},
    {"allow_other", "Other users get in, and modes are enforced",
     [](MountSettings& it, std::string_view) { it.allow_other = true; }},
    {"memory=SIZE", "For all caches and write buffers (default 512M)", SetMemory},
    {"timeout=DURATION", "How long a call waits for zk:// or hbase:// (default 30s)", SetTimeout},
    {"credential=FILE", "The secret of zk:// (default $CELLFS_CREDENTIAL, or ~/.config/cellfs/credential)",
     [](MountSettings& it, std::string_view value) { it.credential = value; }},
    {"max_list=N", "The most rows that hbase:// lists of a whole table (default 100000)",
     [](MountSettings& it, std::string_view value) { it.max_list = ParseCount(value); }},
});

// Up to and with any '='.
std::string_view NameOf(std::string_view option) {
  return option.substr(0, std::min(option.find('='), option.size()) + 1);
}

bool IsKernelFlag(std::string_view word) {
  constexpr auto kFlags = std::to_array<std::string_view>({"exec", "noexec", "suid", "nosuid", "dev", "nodev"});
  return std::ranges::count(kFlags, word) > 0;
}

// What /etc/fstab says to mount and systemd, and what makes no difference here.
bool IsIgnored(std::string_view word) {
  constexpr auto kIgnored = std::to_array<std::string_view>(
      {"", "defaults", "auto", "noauto", "nofail", "_netdev", "user", "user=", "users", "nouser", "owner", "group",
       "comment=", "async", "atime", "noatime", "relatime", "nodiratime", "lazytime"});
  return word.starts_with("x-") || word.starts_with("X-") || std::ranges::count(kIgnored, NameOf(word)) > 0;
}

}  // namespace

MountSettings MountSettings::Parse(const std::vector<std::string>& words, StoreKind kind) {
  MountSettings settings{.read_only = kind == StoreKind::kHBase};
  for (const std::string_view word : words) {
    const auto* const option =
        std::ranges::find(kOptions, NameOf(word), [](const Option& it) { return NameOf(it.name); });
    if (option != kOptions.end()) {
      option->apply(settings, word.substr(NameOf(word).size()));
    } else if (IsKernelFlag(word)) {
      settings.kernel_flags.emplace_back(word);
    } else if (!IsIgnored(word)) {
      throw Error(Fault::kInvalid, "{} is no mount option", Quoted(word)).WithRemedy("see cellfs mount --help");
    }
  }
  if (settings.timeout && kind == StoreKind::kDirectory) {
    throw Error(Fault::kInvalid, "timeout is only for zk:// and hbase://");
  }
  if (settings.credential && kind != StoreKind::kCluster) throw Error(Fault::kInvalid, "credential is only for zk://");
  if (settings.max_list && kind != StoreKind::kHBase) throw Error(Fault::kInvalid, "max_list is only for hbase://");
  if (settings.sync && kind == StoreKind::kHBase) {
    throw Error(Fault::kInvalid, "sync is not for hbase://, where each table's DURABILITY decides");
  }
  return settings;
}

std::string MountOptionsHelp() {
  std::string help = "Mount options, with commas between:\n";
  for (const Option& option : kOptions) help += fmt::format("  {:<18}{}\n", option.name, option.help);
  return help;
}

}  // namespace cellfs
