#pragma once

#include <mutex>
#include <unordered_map>

#include "cluster/protocol/region_calls.h"
#include "store/core/core.h"

namespace cellfs {

// Makes a repeated write apply once. Each slot's last receipt is a note, which commits with its write, and goes to
// whoever gets any of this server's rows.
class Receipts {
 public:
  // One attempt at a request. Begin it only while the request's rows are served.
  class Turn {
   public:
    // kTryAgain while another attempt is under way, or if a later one has come already.
    Turn(Receipts& receipts, const region_call::RequestId& request);
    // Waits for the slot, and only keeps its writes out.
    Turn(Receipts& receipts, SlotId slot);
    Turn(Turn&&) = delete;
    ~Turn();

    [[nodiscard]] std::optional<Receipt> Applied() const { return receipts_.Applied(request_); }
    // Adds the receipt to the write.
    void Sign(Batch& batch, std::span<const int64_t> counters) const;

   private:
    Receipts& receipts_;
    region_call::RequestId request_;
  };

  explicit Receipts(Core& core) : core_(core) {}

  // Its receipt, or that of a later write of its slot.
  [[nodiscard]] std::optional<Receipt> Applied(const region_call::RequestId& request) const;
  [[nodiscard]] std::map<SlotId, Receipt> All() const;
  void Adopt(const std::map<SlotId, Receipt>& receipts);
  void Expire();

 private:
  struct Attempt {
    std::pair<uint64_t, uint32_t> latest;
    bool under_way = false;
    Timestamp begun = 0;
  };

  [[nodiscard]] std::optional<Receipt> Find(SlotId slot) const;
  // Has `change` say what becomes of each slot's note, and commits that, while none of those slots writes.
  void Rewrite(const std::map<SlotId, Receipt>& slots,
               const std::function<void(Batch&, SlotId, const Receipt&)>& change);

  Core& core_;
  std::mutex mutex_;
  std::unordered_map<SlotId, Attempt> attempts_;
};

}  // namespace cellfs
