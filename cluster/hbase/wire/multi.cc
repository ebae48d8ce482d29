#include "cluster/hbase/wire/multi.h"

#include <boost/endian/arithmetic.hpp>
#include <random>

#include "cluster/hbase/wire/exceptions.h"
#include "cluster/hbase/wire/fields.h"

namespace cellfs::hbase {
namespace {

Message TtlAttribute(Duration ttl) {
  const boost::endian::big_int64_t milliseconds = CeilToMillis(ttl.count());
  return NamedValue("_ttl", {reinterpret_cast<const char*>(milliseconds.data()), sizeof milliseconds});
}

void DecodeAction(const Fields& action, std::string_view& block, StepResult& step) {
  if (const auto exception = action.FindBytes(pb::ActionResult::kException)) {
    step.exception = exception;
    return;
  }
  step.done.push_back(action.Number(pb::ActionResult::kIndex));
  const Fields result = action.Inner(pb::ActionResult::kResult);
  for (const std::string_view cell : result.All(pb::Result::kCell)) step.cells.push_back(DecodeCellMessage(cell));
  for (uint64_t left = result.Number(pb::Result::kCellCount); left > 0; --left) step.cells.push_back(TakeCell(block));
}

}  // namespace

Message RegionNamed(std::string_view name) {
  constexpr uint64_t kByFullName = 1;
  return Message().Number(pb::RegionSpecifier::kType, kByFullName).Bytes(pb::RegionSpecifier::kValue, name);
}

Nonce Nonce::Random() {
  std::random_device source;
  // Zero is none.
  std::uniform_int_distribution<uint64_t> numbers(1);
  return {numbers(source), numbers(source)};
}

void MultiRequest::AddRead(std::string_view row, const Query& query) {
  message_.Add(pb::MultiRequest::kRegionAction,
               Message()
                   .Add(pb::RegionAction::kRegion, region_)
                   .Add(pb::RegionAction::kAction, Message().Add(pb::Action::kGet, EncodeGet(row, query))));
}

void MultiRequest::AddAtomicWrite(std::span<const Change> changes, const std::optional<Message>& condition,
                                  Nonce nonce) {
  Message step = WriteStep(changes, nonce.number);
  if (condition) step.Add(pb::RegionAction::kCondition, *condition);
  message_.Add(pb::MultiRequest::kRegionAction, step.Number(pb::RegionAction::kAtomic, 1));
  if (nonce.group != 0) message_.Number(pb::MultiRequest::kNonceGroup, nonce.group);
}

void MultiRequest::AddWrites(std::span<const Change> changes) {
  message_.Add(pb::MultiRequest::kRegionAction, WriteStep(changes, 0));
}

Message MultiRequest::WriteStep(std::span<const Change> changes, uint64_t nonce) {
  Message step;
  step.Add(pb::RegionAction::kRegion, region_);
  for (uint64_t index = 0; const Change& change : changes) {
    Message mutation;
    mutation.Bytes(pb::Mutation::kRow, change.cells.front().row)
        .Number(pb::Mutation::kType, static_cast<uint64_t>(change.kind))
        .Number(pb::Mutation::kCellCount, change.cells.size());
    if (change.ttl) mutation.Add(pb::Mutation::kAttribute, TtlAttribute(*change.ttl));
    if (nonce != 0) mutation.Number(pb::Mutation::kNonce, nonce);
    step.Add(pb::RegionAction::kAction,
             Message().Number(pb::Action::kIndex, index++).Add(pb::Action::kMutation, mutation));
    for (const KeyValue& cell : change.cells) AppendCell(cells_, cell);
  }
  return step;
}

void StepResult::Check() const {
  if (exception) ThrowException(*exception);
}

std::vector<StepResult> DecodeMultiReply(const Reply& reply, size_t steps) {
  const std::vector<std::string_view> messages = Fields(reply.message).All(pb::Wrapper::kOnly);
  if (messages.size() != steps) ThrowMalformed("reply");
  std::vector<StepResult> results(steps);
  std::string_view block = reply.cells;
  for (size_t index = 0; index < steps; ++index) {
    const Fields fields(messages[index]);
    StepResult& step = results[index];
    step.applied = fields.Number(pb::RegionActionResult::kProcessed) != 0;
    step.exception = fields.FindBytes(pb::RegionActionResult::kException);
    for (const std::string_view action : fields.All(pb::RegionActionResult::kAction)) {
      DecodeAction(Fields(action), block, step);
    }
  }
  return results;
}

}  // namespace cellfs::hbase
