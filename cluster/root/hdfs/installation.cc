#include "cluster/root/hdfs/installation.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <sstream>

#include "store/model/error.h"

namespace cellfs {
namespace {

using Path = std::filesystem::path;

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);
  return value ? value : "";
}

std::vector<std::string> Split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) {
    if (!part.empty()) parts.push_back(std::move(part));
  }
  return parts;
}

Path JavaHome() {
  if (const std::string home = Variable("JAVA_HOME"); !home.empty()) return home;
  for (const Path folder : Split(Variable("PATH"), ':')) {
    if (access((folder / "java").c_str(), X_OK) == 0) return canonical(folder / "java").parent_path().parent_path();
  }
  throw Error(Fault::kNotSupported, "an hdfs:// root needs Java 25, and there is no java on the path")
      .WithRemedy("install it, or set JAVA_HOME");
}

// Only the java command expands DIR/*. A JVM takes it for a name.
void AddEntries(const std::string& list, std::vector<std::string>& entries) {
  for (const Path entry : Split(list, ':')) {
    if (entry.filename() != "*") {
      entries.push_back(entry);
      continue;
    }
    const auto first = std::ssize(entries);
    std::error_code absent;
    for (const auto& file : std::filesystem::directory_iterator(absolute(entry).parent_path(), absent)) {
      if (file.path().extension() == ".jar" || file.path().extension() == ".JAR") entries.push_back(file.path());
    }
    std::sort(entries.begin() + first, entries.end());
  }
}

// Empty if there is no such command.
std::string AskHadoop() {
  const auto close = [](FILE* pipe) { pclose(pipe); };
  const std::unique_ptr<FILE, decltype(close)> pipe(popen("hadoop classpath 2>/dev/null", "re"));
  std::string output;
  for (std::array<char, 4096> part{}; pipe && fgets(part.data(), part.size(), pipe.get());) output += part.data();
  const std::vector<std::string> lines = Split(output, '\n');
  return lines.empty() ? "" : lines.back();
}

std::string ClassPath() {
  std::vector<std::string> entries;
  AddEntries(Variable("HADOOP_CONF_DIR"), entries);
  AddEntries(Variable("CLASSPATH"), entries);
  const auto is_hadoop = [](const Path& entry) {
    return entry.extension() == ".jar" && entry.filename().native().starts_with("hadoop-");
  };
  if (std::ranges::none_of(entries, is_hadoop)) AddEntries(AskHadoop(), entries);
  // An empty class path would mean the working directory.
  return entries.empty() ? "/dev/null" : fmt::to_string(fmt::join(entries, ":"));
}

}  // namespace

Path FindJavaLibrary() {
  const Path home = JavaHome();
  if (Path library = home / "lib/server/libjvm.so"; access(library.c_str(), R_OK) == 0) return library;
  throw Error(Fault::kNotSupported, "an hdfs:// root needs Java 25, and {} has no lib/server/libjvm.so", home.native())
      .WithRemedy("set JAVA_HOME to a Java runtime");
}

std::vector<std::string> JavaOptions() {
  // Values pass through without staying, so the heap is small. With -Xrs the signals remain ours.
  const std::string ours =
      "-Xrs -Xms16m -Xmn8m -Xmx512m -XX:+UseSerialGC -XX:-UsePerfData -XX:+DisplayVMOutputToStderr "
      "-XX:+UseCompactObjectHeaders --enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow ";
  std::vector<std::string> options = Split(ours + Variable("CELLFS_JAVA_OPTIONS"), ' ');
  options.push_back("-Djava.class.path=" + ClassPath());
  return options;
}

}  // namespace cellfs
