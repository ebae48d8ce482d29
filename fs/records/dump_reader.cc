#include "fs/records/dump_reader.h"

#include "fs/records/dump_format.h"
#include "fs/text/units.h"

namespace cellfs {
namespace {

Family FamilyOf(std::span<const JsonItem> members) {
  Family family{.name = std::string(RequiredItem(members, "name").Bytes())};
  for (const JsonItem& member : members) {
    if (member.name == "versions") {
      family.settings.versions = member.Whole<uint32_t>();
    } else if (member.name == "min_versions") {
      family.settings.min_versions = member.Whole<uint32_t>();
    } else if (member.name == "ttl") {
      family.settings.ttl = member.Ttl();
    } else if (member.name == "compression") {
      if (member.text != "zstd" && member.text != "none") throw member.IsNot("zstd or none");
      family.settings.compression = member.text == "zstd" ? Compression::kZstd : Compression::kNone;
    } else if (member.name != "name") {
      throw member.IsUnknown();
    }
  }
  CheckSettings(family.settings);
  return family;
}

uint32_t ModeOf(const JsonItem& member) {
  constexpr uint32_t kPermissionBits = 07777;
  const auto mode = member.Whole<uint32_t>();
  if (mode > kPermissionBits) throw member.IsNot("permission bits");
  return mode;
}

}  // namespace

bool DumpReader::IsHeader(std::span<const JsonItem> members) {
  const JsonItem* format = FindItem(members, "format");
  return format != nullptr && format->text == kDumpFormat && FindItem(members, kKeyColumnName) == nullptr;
}

void DumpReader::Take(std::span<const JsonItem> members) {
  if (missing_bytes_ > 0) {
    TakePart(RequiredItem(members, "more").Bytes());
  } else if (!in_dump_) {
    TakeHeader(members);
  } else if (IsHeader(members)) {
    throw Error(Fault::kInvalid, "a dump begins before the end record of the last one");
  } else if (FindItem(members, "end") != nullptr) {
    TakeEnd(members);
  } else {
    TakeCell(members);
  }
}

void DumpReader::TakeHeader(std::span<const JsonItem> members) {
  if (const JsonItem& version = RequiredItem(members, "version"); version.Whole<int>() != kDumpVersion) {
    throw version.IsNot(std::to_string(kDumpVersion)).WithRemedy("use the cellfs that wrote this dump");
  }
  const JsonItem& unit_name = RequiredItem(members, "timestamp_unit");
  const std::optional<Duration> unit = UnitOfName(unit_name.text);
  if (!unit) throw unit_name.IsNot("microseconds or milliseconds");
  dump_unit_ = *unit;
  JsonParser list_parser;
  JsonParser family_parser;
  for (const JsonItem& family : list_parser.Parse(RequiredItem(members, "families").List())) {
    sink_.Declare(FamilyOf(family_parser.Parse(family.Object())));
  }
  in_dump_ = true;
  cells_ = 0;
}

void DumpReader::TakeCell(std::span<const JsonItem> members) {
  const std::string_view row = RequiredItem(members, kKeyColumnName).Key();
  Column column = ParseJsonColumn(RequiredItem(members, "column").Bytes());
  if (!converted_.empty() && (row != row_ || column != column_)) converted_.clear();
  row_ = row;
  column_ = std::move(column);
  record_.timestamp = Convert(RequiredItem(members, "ts").Whole<Timestamp>());
  const std::string_view value = RequiredItem(members, "value").Bytes();
  missing_bytes_ = value.size();
  record_.ttl.reset();
  Attributes& attributes = record_.attributes.emplace();
  for (const JsonItem& member : members) {
    if (member.name == "ttl") {
      record_.ttl = member.Ttl();
    } else if (member.name == "mode") {
      attributes.mode = ModeOf(member);
    } else if (member.name == "uid") {
      attributes.uid = member.Whole<uint32_t>();
    } else if (member.name == "gid") {
      attributes.gid = member.Whole<uint32_t>();
    } else if (member.name == "mtime_ns") {
      attributes.mtime_ns = member.Whole<int64_t>();
    } else if (member.name == "size") {
      missing_bytes_ = member.Whole<uint64_t>();
      CheckValueSize(missing_bytes_);
    } else if (member.name != kKeyColumnName && member.name != "column" && member.name != "ts" &&
               member.name != "value") {
      throw member.IsUnknown();
    }
  }
  ++cells_;
  TakePart(value);
}

Timestamp DumpReader::Convert(Timestamp timestamp) {
  CheckTimestamp(timestamp);
  if (dump_unit_ == unit_) return timestamp;
  const Timestamp converted = ToMicroseconds(timestamp, dump_unit_) / unit_.count();
  if (dump_unit_ > unit_) return converted;
  const Timestamp first = converted_.try_emplace(converted, timestamp).first->second;
  if (first == timestamp) return converted;
  throw Error(Fault::kInvalid, "the versions {} and {} of this cell would both be {} in {}, so one would be lost",
              first, timestamp, converted, NameOfUnit(unit_))
      .WithRemedy("delete one of them, or give it another timestamp; or import @rows.jsonl, which has only the newest");
}

void DumpReader::TakePart(std::string_view bytes) {
  if (bytes.size() > missing_bytes_) throw Error(Fault::kInvalid, "the value is longer than its \"size\"");
  missing_bytes_ -= bytes.size();
  if (missing_bytes_ > 0) {
    sink_.AddLeadingBytes(bytes);
    return;
  }
  record_.row = row_;
  record_.cells.assign({{column_.family, column_.qualifier, bytes}});
  sink_.Add(record_);
}

void DumpReader::TakeEnd(std::span<const JsonItem> members) {
  const JsonItem* count = FindItem(members, "cells");
  if (count != nullptr && count->Whole<uint64_t>() != cells_) {
    throw Error(Fault::kInvalid, "the end record counts {} cells, but the dump has {}", count->text, cells_)
        .WithRemedy(R"(if you edited the dump on purpose, end it with {"end":true})");
  }
  in_dump_ = false;
}

}  // namespace cellfs
