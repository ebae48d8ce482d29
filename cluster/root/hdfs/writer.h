#pragma once

#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

#include "cluster/root/hdfs/client.h"
#include "store/model/error.h"

namespace cellfs::hdfs {

// A file that is being written. Small appends gather here, so they neither call Java nor wait for a flush.
// After one fault every call throws it, so no byte ever follows a gap.
class Writer {
 public:
  explicit Writer(Output output) : output_(std::move(output)) {}

  void Append(std::span<const std::string_view> pieces);
  void Flush();
  // Also after Close.
  void Sync();
  void Close();
  // Makes all later calls throw this, unless one has failed already.
  void Fail(const Error& error);

 private:
  void Drain();
  template <typename Step>
  void Attempt(const Step& step);

  const Output output_;

  // The locks are taken in this order.
  std::shared_mutex close_mutex_;
  bool closed_ = false;

  std::mutex drain_mutex_;
  std::string draining_;

  std::mutex mutex_;
  std::string gathered_;
  std::optional<Error> failure_;
};

}  // namespace cellfs::hdfs
