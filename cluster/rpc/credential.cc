#include "cluster/rpc/credential.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <pwd.h>
#include <sys/stat.h>

#include <array>
#include <fstream>

#include "store/io/local_disk.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

void MakeCredential(const std::filesystem::path& file) {
  const std::filesystem::path directory = std::filesystem::absolute(file).parent_path();
  std::filesystem::create_directories(directory);
  const auto disk = OpenLocalDisk(directory);
  const std::string draft = RandomName();
  const auto written = disk->Create(draft);
  written->Append(RandomName() + RandomName() + '\n');
  written->Sync();
  // Of several that start together, one wins, and all read its file.
  const bool exists = link((directory / draft).c_str(), file.c_str()) == 0 || errno == EEXIST;
  const Error failure = Error::FromErrno("create", file.native());
  disk->Remove(draft);
  if (!exists) throw Error(failure);
  disk->SyncNames();
}

std::filesystem::path UsualPath() {
  if (const char* named = secure_getenv("CELLFS_CREDENTIAL")) return named;
  const char* home = secure_getenv("HOME");
  // A mount at boot has no environment.
  const passwd* user = home ? nullptr : getpwuid(geteuid());  // NOLINT(concurrency-mt-unsafe): at start only
  if (!home && !user) throw Error(Fault::kNotFound, "this user has no home").WithRemedy("set CELLFS_CREDENTIAL");
  return std::filesystem::path(home ? home : user->pw_dir) / ".config/cellfs/credential";
}

}  // namespace

Credential Credential::Load(const std::optional<std::filesystem::path>& named) {
  const std::filesystem::path file = named ? *named : UsualPath();
  if (access(file.c_str(), F_OK) != 0 && errno == ENOENT) MakeCredential(file);
  struct stat status{};
  std::ifstream in(file);
  if (!in || stat(file.c_str(), &status) != 0) throw Error::FromErrno("read the credential", file.native());
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw Error(Fault::kDenied, "others have access to the credential {}", file.native()).WithRemedy("chmod 600 it");
  }
  constexpr size_t kShortest = 32;
  std::string secret;
  in >> secret;
  if (secret.size() < kShortest) {
    throw Error(Fault::kInvalid, "{} is no credential: that is a word of {} or more random characters", file.native(),
                kShortest)
        .WithRemedy("copy the cluster's credential there");
  }
  return {std::filesystem::absolute(file), std::move(secret)};
}

std::string Credential::KeyFor(std::string_view purpose) const {
  std::array<unsigned char, 32> key{};
  if (!HMAC(EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()),
            reinterpret_cast<const unsigned char*>(purpose.data()), purpose.size(), key.data(), nullptr)) {
    throw Error(Fault::kIo, "OpenSSL cannot derive a key");
  }
  return fmt::format("{:02x}", fmt::join(key, ""));
}

std::string RandomName() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw Error(Fault::kIo, "OpenSSL has no random bytes");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace cellfs
