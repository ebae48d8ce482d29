#include "tests/cluster/services.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "store/model/error.h"

namespace cellfs {

ScratchDirectory::ScratchDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "cellfs-test-XXXXXX";
  if (!mkdtemp(name.data())) throw Error::FromErrno("create", name);
  path_ = name;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Services::~Services() {
  try {
    Run("stop");
  } catch (const Error& error) {
    std::fputs(error.what(), stderr);
  }
}

Services& Services::Shared() {
  static Services shared;
  return shared;
}

std::string Services::Run(const std::string& arguments) const {
  const std::string command =
      fmt::format("SERVICES_OWNER={} '{}' '{}' {}", getpid(), CELLFS_SERVICES_SCRIPT, directory().native(), arguments);
  FILE* const pipe = popen(command.c_str(), "re");
  if (!pipe) throw Error::FromErrno("run", command);
  std::string output;
  for (std::array<char, 4096> line{}; fgets(line.data(), line.size(), pipe);) output += line.data();
  if (pclose(pipe) != 0) throw Error(Fault::kIo, "{} failed: {}", command, output);
  if (output.ends_with('\n')) output.pop_back();
  return output;
}

void Services::Signal(const std::string& service, int signal) const {
  pid_t process = 0;
  std::ifstream(directory() / (service + ".pid")) >> process;
  if (process <= 0 || kill(process, signal) != 0) throw Error(Fault::kIo, "{} does not run", service);
  if (signal != SIGSTOP) return;
  // Each thread goes on until it has seen the signal.
  for (const auto& thread : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process))) {
    std::string status;
    while (std::getline(std::ifstream(thread.path() / "stat"), status) && status.at(status.rfind(')') + 2) != 'T') {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

std::string Services::NewZooKeeperPath() {
  Run("start zookeeper");
  return fmt::format("{}/test{}/cellfs", Run("address zookeeper"), ++places_);
}

std::string Services::NewHdfsRoot() {
  Run("start namenode datanode1");
  std::istringstream variables(Run("environment"));
  for (std::string name, value; std::getline(variables, name, '=') && std::getline(variables, value);) {
    const char* const old = std::getenv(name.c_str());
    // NOLINTNEXTLINE(concurrency-mt-unsafe): it changes only before Java starts
    if (!old || old != value) setenv(name.c_str(), value.c_str(), 1);
  }
  return fmt::format("hdfs://{}/test{}/cellfs", Run("address namenode"), ++places_);
}

}  // namespace cellfs
