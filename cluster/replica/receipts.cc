#include "cluster/replica/receipts.h"

#include <list>
#include <thread>

#include "cluster/protocol/wire.h"

namespace cellfs {
namespace {

constexpr char kReceiptNote = 'r';

std::string KeyOf(SlotId slot) { return kReceiptNote + ToBytes(slot); }

// One that was written with its write has that commit.
Receipt ReceiptIn(const Note& note) {
  auto receipt = FromBytes<Receipt>(note.value);
  if (receipt.commit == 0) receipt.commit = note.commit;
  return receipt;
}

}  // namespace

Receipts::Turn::Turn(Receipts& receipts, const region_call::RequestId& request)
    : receipts_(receipts), request_(request) {
  const std::pair ours(request.number, request.attempt);
  const Timestamp now = receipts.core_.clock().Peek();
  const std::lock_guard lock(receipts.mutex_);
  Attempt& attempt = receipts.attempts_[request.slot];
  if (attempt.under_way || ours < attempt.latest) throw Error(Fault::kTryAgain, "another attempt is under way");
  attempt = {ours, true, now};
}

Receipts::Turn::Turn(Receipts& receipts, SlotId slot) : receipts_(receipts), request_{slot} {
  const auto take = [&] {
    const std::lock_guard lock(receipts.mutex_);
    return !std::exchange(receipts.attempts_[slot].under_way, true);
  };
  while (!take()) std::this_thread::sleep_for(std::chrono::microseconds(50));
}

Receipts::Turn::~Turn() {
  const std::lock_guard lock(receipts_.mutex_);
  receipts_.attempts_[request_.slot].under_way = false;
}

std::optional<Receipt> Receipts::Applied(const region_call::RequestId& request) const {
  auto receipt = Find(request.slot);
  return receipt && receipt->number >= request.number ? receipt : std::nullopt;
}

void Receipts::Turn::Sign(Batch& batch, std::span<const int64_t> counters) const {
  batch.SetNote(KeyOf(request_.slot), ToBytes(Receipt{request_.number, 0, {counters.begin(), counters.end()}}));
}

std::map<SlotId, Receipt> Receipts::All() const {
  std::map<SlotId, Receipt> receipts;
  for (const auto& [key, note] : core_.AllNotes()) {
    if (key.starts_with(kReceiptNote)) receipts[FromBytes<SlotId>(std::string_view(key).substr(1))] = ReceiptIn(note);
  }
  return receipts;
}

void Receipts::Adopt(const std::map<SlotId, Receipt>& receipts) {
  Rewrite(receipts, [this](Batch& batch, SlotId slot, const Receipt& receipt) {
    const auto known = Find(slot);
    if (!known || known->number < receipt.number) batch.SetNote(KeyOf(slot), ToBytes(receipt));
  });
}

void Receipts::Expire() {
  const Timestamp oldest = core_.clock().Peek() - kReceiptLife.count();
  std::map<SlotId, Receipt> expired = All();
  std::erase_if(expired, [oldest](const auto& it) { return it.second.commit >= oldest; });
  Rewrite(expired, [this](Batch& batch, SlotId slot, const Receipt& receipt) {
    if (Find(slot).value_or(Receipt()).number == receipt.number) batch.SetNote(KeyOf(slot), std::nullopt);
  });
  const std::lock_guard lock(mutex_);
  std::erase_if(attempts_, [oldest](const auto& it) { return !it.second.under_way && it.second.begun < oldest; });
}

void Receipts::Rewrite(const std::map<SlotId, Receipt>& slots,
                       const std::function<void(Batch&, SlotId, const Receipt&)>& change) {
  if (slots.empty()) return;
  std::list<Turn> turns;
  Batch batch;
  for (const auto& [slot, receipt] : slots) {
    turns.emplace_back(*this, slot);
    change(batch, slot, receipt);
  }
  core_.Commit(batch);
}

std::optional<Receipt> Receipts::Find(SlotId slot) const {
  const auto note = core_.FindNote(KeyOf(slot));
  return note ? std::optional(ReceiptIn(*note)) : std::nullopt;
}

}  // namespace cellfs
