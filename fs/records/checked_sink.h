#pragma once

#include <set>
#include <span>
#include <string>

#include "fs/records/record.h"

namespace cellfs {

// Refuses what a table would refuse, before any of a record is passed on. So a reader that is far from the table
// can still name the line of a bad record, or go on without it.
class CheckedSink : public RecordSink {
 public:
  CheckedSink(RecordSink& next, std::span<const std::string> families, bool open_families)
      : next_(next), families_(families.begin(), families.end()), open_families_(open_families) {}

  void Declare(const Family& family) override;
  void AddLeadingBytes(std::string_view bytes) override { next_.AddLeadingBytes(bytes); }
  void Add(const Record& record) override;

 private:
  using Names = std::set<std::string, std::less<>>;

  void CheckFamily(std::string_view family, Names& new_families) const;

  RecordSink& next_;
  Names families_;
  bool open_families_;
};

}  // namespace cellfs
