#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster/hbase/wire/key_value.h"
#include "store/model/descriptor.h"

namespace cellfs::hbase {

struct SpooledCell : KeyValue {
  std::optional<Duration> ttl;
};

// Sorts any number of cells in bounded memory, by way of a temporary file without a name.
class CellSpool {
 public:
  explicit CellSpool(size_t run_bytes = 32 << 20) : run_bytes_(run_bytes) {}

  void Add(const SpooledCell& cell);
  // In the order of their keys, and equal keys in the order of their arrival. The cells' bytes last as long as this
  // object. Nothing may be added afterwards.
  void ForEach(const std::function<void(const SpooledCell&)>& visit);

 private:
  struct Place {
    uint64_t prefix = 0;  // The row's first bytes, as a number that sorts as they do.
    size_t offset = 0;
  };

  // Sorts and empties the buffer, a piece at a time.
  void Drain(const std::function<void(std::string_view)>& write);
  void Spill();
  void Finish();

  size_t run_bytes_;
  std::string buffer_;
  std::vector<Place> places_;
  Descriptor file_;
  std::vector<size_t> run_sizes_;  // In the file.

  std::shared_ptr<const char> mapping_;
  std::string last_run_;
  std::vector<std::string_view> runs_;
};

}  // namespace cellfs::hbase
