// The decoders of what HBase's servers send.
#include "cluster/hbase/wire/exceptions.h"
#include "cluster/hbase/wire/fields.h"
#include "cluster/hbase/wire/multi.h"
#include "cluster/hbase/wire/schema.h"
#include "tests/fuzz/target.h"

namespace cellfs {
namespace hbase {
namespace {

void FuzzCells(std::string_view input) {
  std::vector<KeyValue> cells;
  DecodeCells(input, cells);
  std::string block;
  for (const KeyValue& cell : cells) AppendCell(block, cell);
  std::string_view rest = block;
  for (const KeyValue& cell : cells) {
    const KeyValue again = TakeCell(rest);
    Require(std::is_eq(CompareKeys(cell, again)) && cell.value == again.value);
  }
  for (const Region& region : DecodeRegions(cells)) Require(region.stop.empty() || region.start < region.stop);
}

void FuzzReply(std::string_view input) {
  const Reply reply = Reply::Decode(input);
  if (reply.exception) ThrowException(*reply.exception);
  for (const StepResult& step : DecodeMultiReply(reply, Fields(reply.message).All(pb::Wrapper::kOnly).size()))
    step.Check();
}

void FuzzSchema(std::string_view input) {
  for (const FamilySchema& family : TableSchema::Decode(input).families) {
    if (family.settings.versions > INT32_MAX) continue;
    const Message again = Message().Add(pb::TableSchema::kFamily, family.Encode(family.settings));
    Require(Family(TableSchema::Decode(again.bytes()).families.at(0)) == Family(family));
  }
  DecodeServerName(input);
}

std::string RowOfMeta() {
  const std::string info =
      "PBUF" + std::string(Message().Bytes(pb::RegionInfo::kStart, "a").Bytes(pb::RegionInfo::kStop, "b").bytes());
  std::string block;
  AppendCell(block, {"t,a,1", "info", "regioninfo", 1, CellType::kPut, info});
  AppendCell(block, {"t,a,1", "info", "server", 1, CellType::kPut, "localhost:16020"});
  AppendCell(block, {"t,a,1", "info", "state", 1, CellType::kDeleteColumn});
  return block;
}

std::string Frame(const Message& header, const Message& message, std::string_view cells) {
  std::string frame;
  AppendDelimited(frame, header);
  AppendDelimited(frame, message);
  return frame += cells;
}

std::vector<std::string> SomeReplies() {
  const Message exception = NamedValue("org.apache.hadoop.hbase.RegionTooBusyException", "Over the limit\n\tat a line");
  const Message cell = Message().Bytes(pb::Cell::kRow, "r").Number(pb::Cell::kType, 4);
  const Message result = Message().Add(pb::Result::kCell, cell).Number(pb::Result::kCellCount, 3);
  const Message step =
      Message()
          .Add(pb::RegionActionResult::kAction, Message().Add(pb::ActionResult::kResult, result))
          .Add(pb::RegionActionResult::kAction, Message().Add(pb::ActionResult::kException, exception));
  const std::string cells = RowOfMeta();
  const Message header =
      Message().Add(pb::ResponseHeader::kCellBlock, Message().Number(pb::Wrapper::kOnly, cells.size()));
  return {Frame(header, Message().Add(pb::Wrapper::kOnly, step), cells),
          Frame(Message().Add(pb::ResponseHeader::kException, exception), {}, {})};
}

std::string SomeSchema() {
  const Message family = FamilySchema::EncodeNew({"f", {.ttl = std::chrono::hours(1)}});
  return std::string(Message()
                         .Add(pb::TableSchema::kFamily, family)
                         .Add(pb::TableSchema::kAttribute, NamedValue("MAX_FILESIZE", "5"))
                         .bytes());
}

}  // namespace
}  // namespace hbase

FuzzTargets HBaseTargets() {
  return {{"hbase_cells", {hbase::FuzzCells, {hbase::RowOfMeta()}}},
          {"hbase_reply", {hbase::FuzzReply, hbase::SomeReplies()}},
          {"hbase_schema", {hbase::FuzzSchema, {hbase::SomeSchema()}}}};
}

}  // namespace cellfs
