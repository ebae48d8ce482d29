#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cellfs {

inline constexpr std::string_view kZooKeeperPurpose = "zookeeper";

// The secret that all servers and clients of a cluster share. Whoever has it may read and change everything.
class Credential {
 public:
  // From that file, or else $CELLFS_CREDENTIAL, or else ~/.config/cellfs/credential.
  // Makes the file if it is absent. Refuses one that others can read.
  static Credential Load(const std::optional<std::filesystem::path>& named);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  // A key of 64 hexadecimal digits, which tells nothing of those for other purposes.
  [[nodiscard]] std::string KeyFor(std::string_view purpose) const;

 private:
  Credential(std::filesystem::path file, std::string secret) : file_(std::move(file)), secret_(std::move(secret)) {}

  std::filesystem::path file_;
  std::string secret_;
};

// 32 hexadecimal digits that nobody can guess.
std::string RandomName();

}  // namespace cellfs
