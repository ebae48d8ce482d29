// usage: PROGRAM NEW_DIRECTORY CELLS VALUE_BYTES random|sequential half|text OPERATIONS
// Prints the name, unit and figure of each workload, with tabs between. Every value that is read is checked.
#include "tests/bench/engine_workloads.h"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "store/model/descriptor.h"

namespace cellfs {
namespace {

constexpr size_t kStampSize = 4;

uint64_t Mix(uint64_t number) {
  number = (number ^ (number >> 31)) * 0x7fb5d329728ea185;
  number = (number ^ (number >> 27)) * 0x81dadef4bc2dd44d;
  return number ^ (number >> 33);
}

class Data {
 public:
  Data(size_t value_size, bool sequential, bool text) : value_size_(value_size), sequential_(sequential), text_(text) {
    std::ostringstream corpus;
    if (text) {
      corpus << std::ifstream("/usr/share/ieee-data/oui.txt").rdbuf();
    } else {
      for (uint64_t index = 0; index < (32 << 20); ++index) corpus.put(static_cast<char>(' ' + (Mix(index) % 95)));
    }
    corpus_ = corpus.str();
    if (corpus_.size() <= value_size || value_size < kStampSize) throw std::runtime_error("no values of that size");
  }

  std::string_view Row(uint64_t index) {
    uint64_t number = sequential_ ? index : Mix(index);
    for (size_t digit = row_.size(); digit-- > 0; number >>= 4) row_.at(digit) = "0123456789abcdef"[number & 15];
    return {row_.data(), row_.size()};
  }

  // Real text, or random letters and a copy of them. It ends in a stamp of its key and its first bytes.
  std::string_view Value(std::string_view row, std::string_view qualifier, uint64_t seed) {
    const size_t size = value_size_ - kStampSize;
    const auto start = [&](uint64_t of) { return Mix(of) % (corpus_.size() - size); };
    // Waiting for the corpus would count as the engine's time.
    for (const size_t ahead : {size_t{0}, size / 2}) __builtin_prefetch(&corpus_[start(seed + 2) + ahead]);
    value_.assign(corpus_, start(seed), text_ ? size : (size + 1) / 2);
    value_.append(value_, 0, size - value_.size());
    const auto stamp = Stamp(row, qualifier, value_);
    return value_.append(stamp.data(), stamp.size());
  }

  [[nodiscard]] bool IsRight(std::string_view row, std::string_view qualifier, std::string_view value) const {
    const size_t size = value_size_ - kStampSize;
    return value.size() == value_size_ &&
           std::ranges::equal(value.substr(size), Stamp(row, qualifier, value.substr(0, size)));
  }

 private:
  static std::array<char, kStampSize> Stamp(std::string_view row, std::string_view qualifier, std::string_view body) {
    uint64_t sum = 0;
    std::memcpy(&sum, &row.at(8), sizeof sum);
    sum += static_cast<uint64_t>(qualifier.back());
    for (size_t at = 0; at + sizeof sum <= body.size(); at += sizeof sum) {
      uint64_t word = 0;
      std::memcpy(&word, &body[at], sizeof word);
      sum = (sum * 31) + word;
    }
    std::array<char, kStampSize> stamp{};
    sum = Mix(sum);
    for (char& letter : stamp) letter = static_cast<char>('a' + ((sum >>= 4) & 15));
    return stamp;
  }

  size_t value_size_;
  bool sequential_;
  bool text_;
  std::string corpus_;
  std::array<char, 16> row_{};
  std::string value_;
};

class Workloads {
 public:
  Workloads(const std::filesystem::path& directory, Data data, uint64_t cells, uint64_t operations)
      : directory_(directory),
        engine_(OpenBenchedEngine(directory)),
        data_(std::move(data)),
        rows_(cells / kQualifiers.size()),
        operations_(operations) {}

  void Run() {
    const uint64_t cells = rows_ * kQualifiers.size();
    Time("put", "cells/s", cells, [&] {
      for (uint64_t row = 0; row < rows_; ++row) PutRow(row);
      engine_->Settle();
    });
    std::ranges::sort(put_times_);
    std::printf("p99.9 of those puts\tµs\t%f\n", put_times_.at(put_times_.size() * 999 / 1000).count());
    uint64_t bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(directory_)) {
      std::error_code gone;
      if (const uint64_t size = file.file_size(gone); !gone) bytes += size;
    }
    std::printf("disk used\tbytes a cell\t%f\n", static_cast<double>(bytes) / static_cast<double>(cells));

    const auto get = [&] { Expect(1, 1, [&] { engine_->Get(data_.Row(random_() % rows_), AnyQualifier(), check_); }); };
    const auto scan = [&] { Scan(random_() % rows_, 50); };
    WarmFiles();
    Repeat("random get", operations_, get);
    Repeat("row get", operations_, [&] { GetRow(random_() % rows_); });
    Repeat("scan of 50 rows", operations_ / 10, scan);
    Time("full scan", "cells/s", cells, [&] { Expect(cells, cells, [&] { engine_->Scan("", rows_, check_); }); });
    WarmFiles();
    RunYcsb();
    CoolFiles();
    Repeat("random get, cold", operations_ / 20, get);
    CoolFiles();
    Repeat("scan of 50 rows, cold", operations_ / 100, scan);
  }

 private:
  // Otherwise what the kernel still caches would depend on how lately an engine has rewritten its files.
  void WarmFiles() const {
    for (const auto& file : std::filesystem::directory_iterator(directory_)) {
      std::ifstream(file.path()).ignore(std::numeric_limits<std::streamsize>::max());
    }
  }

  void CoolFiles() const {
    for (const auto& file : std::filesystem::directory_iterator(directory_)) {
      posix_fadvise(Descriptor(open(file.path().c_str(), O_RDONLY | O_CLOEXEC)).get(), 0, 0, POSIX_FADV_DONTNEED);
    }
  }

  void RunYcsb() {
    const auto update = [&](uint64_t row) { Put(row, AnyQualifier()); };
    const auto mix = [&](const char* name, uint64_t count, uint64_t write_percent, const auto& read,
                         const auto& write) {
      Repeat(name, count, [&] { random_() % 100 < write_percent ? write() : read(); });
      engine_->Settle();
    };
    const auto read_popular = [&] { GetRow(Popular()); };
    const auto update_popular = [&] { update(Popular()); };
    const auto insert = [&] { PutRow(rows_++); };
    mix("YCSB A", operations_, 50, read_popular, update_popular);
    mix("YCSB B", operations_, 5, read_popular, update_popular);
    mix("YCSB C", operations_, 0, read_popular, update_popular);
    mix("YCSB F", operations_, 50, read_popular, [&] {
      const uint64_t row = Popular();
      GetRow(row);
      update(row);
    });
    mix("YCSB D", operations_, 5, [&] { GetRow(rows_ - 1 - Rank()); }, insert);
    mix("YCSB E", operations_ / 10, 5, [&] { Scan(Popular(), 1 + (random_() % 100)); }, insert);
  }

  // Zipfian with an exponent of 0.99, by the inverse of its continuous form.
  uint64_t Rank() {
    constexpr double kRest = 1 - 0.99;
    const auto share = std::generate_canonical<double, 53>(random_);
    const double rank = std::pow(1 + (share * (std::pow(static_cast<double>(rows_), kRest) - 1)), 1 / kRest);
    return std::min(static_cast<uint64_t>(rank), rows_) - 1;
  }

  uint64_t Popular() { return Mix(Rank() + 1) % loaded_rows_; }
  std::string_view AnyQualifier() { return kQualifiers.at(random_() % kQualifiers.size()); }

  void Put(uint64_t row, std::string_view qualifier) {
    const std::string_view key = data_.Row(row);
    const std::string_view value = data_.Value(key, qualifier, ++puts_);
    // Reading the clock for each would slow the puts.
    constexpr uint64_t kTimedOneIn = 17;
    const bool timed = puts_ % kTimedOneIn == 0;
    const auto start = timed ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point();
    engine_->Put(key, qualifier, value);
    if (timed) put_times_.emplace_back(std::chrono::steady_clock::now() - start);
  }

  void PutRow(uint64_t row) {
    for (const std::string_view qualifier : kQualifiers) Put(row, qualifier);
  }

  void GetRow(uint64_t row) {
    Expect(kQualifiers.size(), kQualifiers.size(), [&] { engine_->GetRow(data_.Row(row), check_); });
  }

  void Scan(uint64_t row, uint64_t rows) {
    Expect(kQualifiers.size(), rows * kQualifiers.size(), [&] { engine_->Scan(data_.Row(row), rows, check_); });
  }

  void Expect(uint64_t least, uint64_t most, const auto& read) {
    checked_ = 0;
    read();
    if (checked_ < least || checked_ > most) throw std::runtime_error("a read gave the wrong number of cells");
  }

  static void Time(const char* name, const char* unit, uint64_t count, const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf("%s\t%s\t%f\n", name, unit, static_cast<double>(count) / time.count());
  }

  static void Repeat(const char* name, uint64_t count, const auto& operation) {
    Time(name, "operations/s", count, [&] {
      for (uint64_t done = 0; done < count; ++done) operation();
    });
  }

  std::filesystem::path directory_;
  std::unique_ptr<BenchedEngine> engine_;
  Data data_;
  uint64_t rows_;
  uint64_t loaded_rows_ = rows_;
  uint64_t operations_;
  uint64_t puts_ = 0;
  std::vector<std::chrono::duration<double, std::micro>> put_times_;
  uint64_t checked_ = 0;
  std::mt19937_64 random_{1};
  BenchedEngine::Visitor check_ = [this](std::string_view row, std::string_view qualifier, std::string_view value) {
    if (!data_.IsRight(row, qualifier, value)) throw std::runtime_error("a read gave the wrong bytes");
    ++checked_;
  };
};

}  // namespace
}  // namespace cellfs

int main(int count, char** arguments) try {
  const std::vector<std::string> words(arguments, arguments + count);
  std::filesystem::create_directory(words.at(1));
  cellfs::Data data(std::stoull(words.at(3)), words.at(4) == "sequential", words.at(5) == "text");
  cellfs::Workloads(words.at(1), std::move(data), std::stoull(words.at(2)), std::stoull(words.at(6))).Run();
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
