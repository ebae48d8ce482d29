// A client that does one kind of work in a table's directory, on any file system, and checks all that it reads.
// It prints the seconds that the work took, and those of its 99.9th percentile item.

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fs/records/field_text.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr size_t kCellsPerRow = 5;
constexpr size_t kValueSize = 100;
constexpr size_t kMebibyte = 1 << 20;

template <typename Result>
Result Checked(Result result, std::string_view action, std::string_view path) {
  if (result < 0) throw Error::FromErrno(action, path);
  return result;
}

class File {
 public:
  File(const std::string& path, int flags) : path_(path), fd_(Checked(open(path.c_str(), flags, 0644), "open", path)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (fd_ >= 0) close(fd_);
  }

  void Write(std::string_view bytes) const {
    while (!bytes.empty()) bytes.remove_prefix(Checked(write(fd_, bytes.data(), bytes.size()), "write", path_));
  }
  // One read, as large as `buffer`, must give exactly these bytes.
  void Expect(std::string_view bytes, std::span<char> buffer) const {
    const size_t size = Checked(read(fd_, buffer.data(), buffer.size()), "read", path_);
    if (std::string_view(buffer.data(), size) != bytes) throw Error(Fault::kIo, "{} holds the wrong bytes", path_);
  }
  void Close() { Checked(close(std::exchange(fd_, -1)), "close", path_); }

 private:
  std::string path_;
  int fd_;
};

// The paths of a directory's entries.
std::vector<std::string> List(const std::string& path) {
  const auto close_directory = [](DIR* directory) { closedir(directory); };
  const std::unique_ptr<DIR, decltype(close_directory)> directory(opendir(path.c_str()));
  if (!directory) throw Error::FromErrno("list", path);
  std::vector<std::string> paths;
  while (const dirent* entry = readdir(directory.get())) {  // NOLINT(concurrency-mt-unsafe): the stream is not shared.
    if (entry->d_name[0] != '.') paths.push_back(path == "." ? entry->d_name : path + '/' + entry->d_name);
  }
  return paths;
}

// The output function of SplitMix64: distinct numbers give distinct results that look random.
uint64_t Scramble(uint64_t number) {
  number = (number ^ (number >> 30)) * 0xbf58476d1ce4e5b9;
  number = (number ^ (number >> 27)) * 0x94d049bb133111eb;
  return number ^ (number >> 31);
}

// Bytes that do not compress.
std::string Noise(uint64_t seed, size_t size) {
  std::string bytes(size, '\0');
  for (size_t at = 0; at < size; at += sizeof seed) {
    const uint64_t word = Scramble(seed + at);
    std::memcpy(&bytes[at], &word, std::min(sizeof word, size - at));
  }
  return bytes;
}

std::string RowPath(size_t row) { return fmt::format("{:016x}", Scramble(row)); }
std::string CellPath(size_t cell) { return fmt::format("{}/f/q{}", RowPath(cell / kCellsPerRow), cell % kCellsPerRow); }

struct Timing {
  Seconds total{};
  Seconds tail{};
};

class Client {
 public:
  // `size` counts cells, but rows for MakeRows and mebibytes for the large value.
  // `edition` tells apart the values of successive overwrites.
  // The work is on the cells from `first` on, which lie at random among any others.
  Client(size_t size, size_t threads, uint64_t edition, size_t first)
      : size_(size), threads_(threads), edition_(edition), first_(first) {}

  [[nodiscard]] Timing Create() const {
    return ForEachRow([&](size_t row) {
      MakeDirectory(RowPath(row));
      MakeDirectory(RowPath(row) + "/f");
      for (size_t cell = 0; cell < kCellsPerRow; ++cell) Put(CellPath(row * kCellsPerRow + cell));
    });
  }

  [[nodiscard]] Timing Read() const {
    return ForEach(first_, size_, [&](size_t cell) { Get(CellPath(cell)); });
  }

  [[nodiscard]] Timing Overwrite() const {
    return ForEach(first_, size_, [&](size_t cell) { Put(CellPath(cell)); });
  }

  [[nodiscard]] Timing Walk() const {
    const auto start = Clock::now();
    const std::vector<std::string> rows = List(".");
    const Seconds listing = Clock::now() - start;
    if (rows.size() * kCellsPerRow != size_) throw Error(Fault::kIo, "the table lists {} rows", rows.size());
    Timing timing = InOrder(Sequence(0, rows.size()), [&](size_t row) { WalkRow(rows[row]); });
    timing.total += listing;
    return timing;
  }

  [[nodiscard]] Timing WalkSome() const {
    return ForEachRow([&](size_t row) { WalkRow(RowPath(row)); });
  }

  // What Create makes, through cellfs's import.
  [[nodiscard]] Timing Import() const {
    const File file("@import.csv", O_WRONLY);
    std::string text = "row";
    for (size_t cell = 0; cell < kCellsPerRow; ++cell) text += fmt::format(",f:q{}", cell);
    const Timing timing = ForEachRow([&](size_t row) {
      text += '\n' + RowPath(row);
      for (size_t cell = 0; cell < kCellsPerRow; ++cell) {
        text += ',';
        AppendCsvField(text, ValueAt(CellPath(row * kCellsPerRow + cell)));
      }
      if (text.size() >= kMebibyte) file.Write(std::exchange(text, {}));
    });
    file.Write(text + '\n');
    return timing;
  }

  // The rows of MakeRows likewise, with a cell each.
  [[nodiscard]] Timing ImportRows() const {
    std::string text = "row,f:q\n";
    const Timing timing = ForEach(0, size_, [&](size_t row) { text += RowPath(row) + ",1\n"; });
    File("@import.csv", O_WRONLY).Write(text);
    return timing;
  }

  [[nodiscard]] Timing Remove() const {
    return ForEachRow([&](size_t row) {
      for (size_t cell = 0; cell < kCellsPerRow; ++cell) {
        const std::string path = CellPath(row * kCellsPerRow + cell);
        Checked(unlink(path.c_str()), "remove", path);
      }
      for (const std::string& path : {RowPath(row) + "/f", RowPath(row)}) Checked(rmdir(path.c_str()), "remove", path);
    });
  }

  [[nodiscard]] Timing MakeRows() const {
    return ForEach(0, size_, [](size_t row) { MakeDirectory(RowPath(row)); });
  }

  [[nodiscard]] Timing WriteLarge() const {
    MakeDirectory("large");
    MakeDirectory("large/f");
    return OnLargeValue(O_WRONLY | O_CREAT, [](const File& file, std::string_view part) { file.Write(part); });
  }

  [[nodiscard]] Timing ReadLarge() const {
    std::vector<char> buffer(kMebibyte);
    return OnLargeValue(O_RDONLY, [&](const File& file, std::string_view part) { file.Expect(part, buffer); });
  }

 private:
  using Action = std::function<void(size_t item)>;

  static void MakeDirectory(const std::string& path) { Checked(mkdir(path.c_str(), 0755), "create", path); }

  static std::vector<size_t> Sequence(size_t first, size_t count) {
    std::vector<size_t> items(count);
    std::iota(items.begin(), items.end(), first);
    return items;
  }

  [[nodiscard]] std::string ValueAt(const std::string& path) const {
    return Noise(Scramble(std::hash<std::string>{}(path) + edition_), kValueSize);
  }

  void Put(const std::string& path) const {
    File file(path, O_WRONLY | O_CREAT | O_TRUNC);
    file.Write(ValueAt(path));
    file.Close();
  }

  void Get(const std::string& path) const {
    std::array<char, 4096> buffer;
    File(path, O_RDONLY).Expect(ValueAt(path), buffer);
  }

  void WalkRow(const std::string& row) const {
    const std::vector<std::string> cells = List(List(row).at(0));
    if (cells.size() != kCellsPerRow) throw Error(Fault::kIo, "{} lists {} cells", row, cells.size());
    for (const std::string& cell : cells) Get(cell);
  }

  [[nodiscard]] Timing ForEachRow(const Action& action) const {
    return ForEach(first_ / kCellsPerRow, size_ / kCellsPerRow, action);
  }

  // In a new order at each run, so that no work follows the order of the one before.
  [[nodiscard]] Timing ForEach(size_t first, size_t count, const Action& action) const {
    std::vector<size_t> items = Sequence(first, count);
    std::ranges::shuffle(items, std::mt19937_64(std::random_device{}()));
    return InOrder(items, action);
  }

  [[nodiscard]] Timing InOrder(const std::vector<size_t>& items, const Action& action) const {
    std::vector<Seconds> latencies(items.size());
    const auto work = [&](size_t thread) {
      auto last = Clock::now();
      for (size_t at = items.size() * thread / threads_; at < items.size() * (thread + 1) / threads_; ++at) {
        action(items[at]);
        const auto now = Clock::now();
        latencies[at] = now - std::exchange(last, now);
      }
    };
    const auto start = Clock::now();
    std::vector<std::future<void>> workers(threads_);
    for (size_t thread = 0; thread < threads_; ++thread) workers[thread] = std::async(std::launch::async, work, thread);
    for (std::future<void>& worker : workers) worker.get();
    const Seconds total = Clock::now() - start;
    std::ranges::sort(latencies);
    return {total, latencies.at(latencies.size() * 999 / 1000)};
  }

  // Each mebibyte is the same noise at another offset, so that making it costs nothing.
  [[nodiscard]] Timing OnLargeValue(int flags, const std::function<void(const File&, std::string_view)>& action) const {
    const std::string noise = Noise(edition_, kMebibyte + size_);
    const auto start = Clock::now();
    File file("large/f/q", flags);
    for (size_t part = 0; part < size_; ++part) action(file, std::string_view(noise).substr(part, kMebibyte));
    file.Close();
    const Seconds total = Clock::now() - start;
    return {total, total};
  }

  size_t size_;
  size_t threads_;
  uint64_t edition_;
  size_t first_;
};

void Run(const std::vector<std::string>& arguments) {
  const std::map<std::string, Timing (Client::*)() const> works = {
      {"create", &Client::Create},          {"read", &Client::Read},
      {"overwrite", &Client::Overwrite},    {"walk", &Client::Walk},
      {"remove", &Client::Remove},          {"make-rows", &Client::MakeRows},
      {"walk-some", &Client::WalkSome},     {"import", &Client::Import},
      {"import-rows", &Client::ImportRows}, {"write-large", &Client::WriteLarge},
      {"read-large", &Client::ReadLarge},
  };
  if (arguments.size() != 6 || !works.contains(arguments[1])) {
    throw Error(Fault::kInvalid, "usage: mount_bench TABLE_DIR WORK SIZE THREADS EDITION FIRST, as run.py calls it");
  }
  Checked(chdir(arguments[0].c_str()), "enter", arguments[0]);
  const Client client(std::stoul(arguments[2]), std::stoul(arguments[3]), std::stoul(arguments[4]),
                      std::stoul(arguments[5]));
  const Timing timing = (client.*works.at(arguments[1]))();
  fmt::print("{} {}\n", timing.total.count(), timing.tail.count());
}

}  // namespace
}  // namespace cellfs

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only from printing the failure.
  try {
    cellfs::Run({argv + 1, argv + argc});
  } catch (const std::exception& failure) {
    fmt::print(stderr, "mount_bench: {}\n", failure.what());
    return 1;
  }
}
