#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

namespace cellfs {

inline constexpr std::array<std::string_view, 5> kQualifiers = {"q0", "q1", "q2", "q3", "q4"};
// Each engine may use this much for its write buffers and its cache.
inline constexpr uint64_t kBufferBytes = 128 << 20;
inline constexpr uint64_t kCacheBytes = 192 << 20;

// An engine with its log on and not synced, as the workloads use it.
class BenchedEngine {
 public:
  using Visitor = std::function<void(std::string_view row, std::string_view qualifier, std::string_view value)>;

  virtual ~BenchedEngine() = default;

  virtual void Put(std::string_view row, std::string_view qualifier, std::string_view value) = 0;
  virtual void Get(std::string_view row, std::string_view qualifier, const Visitor& visit) = 0;
  virtual void GetRow(std::string_view row, const Visitor& visit) = 0;
  virtual void Scan(std::string_view start, uint64_t rows, const Visitor& visit) = 0;
  // Flushes, and waits for the compactions that are due.
  virtual void Settle() = 0;
};

// Each benchmark program defines this.
std::unique_ptr<BenchedEngine> OpenBenchedEngine(const std::filesystem::path& directory);

}  // namespace cellfs
