#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cluster/net/address.h"
#include "cluster/net/retry.h"
#include "store/model/database.h"

namespace cellfs {

inline constexpr uint16_t kHBaseMasterPort = 16000;

struct HBaseOptions {
  std::vector<Address> masters;
  std::string user;
  uint64_t most_listed_rows = 100'000;
  Duration patience = kUsualPatience;
  bool read_only = false;
};

// Apache HBase, over its own RPC. Throws quickly, with the cause, unless one of the masters answers.
std::unique_ptr<Database> OpenHBase(const HBaseOptions& options);

}  // namespace cellfs
