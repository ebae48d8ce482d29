#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "store/files/file_writer.h"
#include "store/io/clock.h"

namespace cellfs {

// None of the sizes changes an answer.
struct EngineOptions {
  // Shares of the default budget of 512 MiB.
  uint64_t memstore_bytes = 128 << 20;
  uint64_t cache_bytes = 192 << 20;
  uint64_t import_buffer_bytes = 256 << 20;

  uint64_t pack_bytes = 64 << 20;
  // Whatever a table's setting says.
  uint64_t largest_region_bytes = UINT64_MAX;
  // An import up to this size goes through the log, and a larger one straight into store files.
  uint64_t logged_import_bytes = 1 << 20;
  // Held back on disk, so that deletes can be logged when something else has filled it.
  uint64_t reserve_bytes = 512 << 10;
  BlockOptions blocks;

  bool read_only = false;
  // Every write waits until it is on disk.
  bool sync = false;
  // Without threads of its own, the engine flushes and compacts only when it must, or in Engine::Maintain.
  bool background = true;
  WallClock clock = SystemTime;

  // A region server's store. Its schemas are copies of the master's, and it holds some regions of each table.
  bool replica = false;
  // Where several stores keep their files in one folder, each names its own in a series that no other has.
  FileSeries series{};

  // Told of faults in background work, which is tried again later.
  std::function<void(std::string_view message)> warn;
  // If set, recovery reports damage in a log here and passes over it. Only for a store that is
  // read-only, or is discarded afterwards.
  std::function<void(std::string_view message)> on_log_damage;

  static EngineOptions ForMemory(uint64_t budget) {
    return {.memstore_bytes = budget / 4, .cache_bytes = budget / 8 * 3, .import_buffer_bytes = budget / 2};
  }
};

}  // namespace cellfs
