#include "store/model/temporary_file.h"

#include <fcntl.h>

#include <cstdlib>

namespace cellfs {
namespace {

const char* Folder() {
  const char* named = secure_getenv("TMPDIR");
  return named ? named : "/var/tmp";
}

}  // namespace

Descriptor OpenTemporaryFile() {
  Descriptor file(open(Folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw TemporaryFileFailure("create");
  return file;
}

Error TemporaryFileFailure(std::string_view action) {
  return Error::FromErrno(action, fmt::format("a temporary file in {}", Folder()))
      .WithRemedy("mount with TMPDIR set to a place with room");
}

}  // namespace cellfs
