#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "store/model/cell.h"
#include "store/model/schema.h"

namespace cellfs {

// A family's number within one import.
enum class ImportFamily : uint32_t {};

struct ImportedCell {
  ImportFamily family{};
  std::string_view qualifier;
  ValueView value;
  // Without one, the cell becomes the newest version and an existing cell keeps its attributes.
  std::optional<Timestamp> timestamp;
  std::optional<Duration> ttl;
  // Null for the attributes that the import was begun with.
  const Attributes* attributes = nullptr;
};

struct ImportSummary {
  uint64_t rows = 0;  // Distinct keys.
  uint64_t cells = 0;
  uint64_t repeated_keys = 0;  // Records whose key an earlier record had.
};

// An all-or-nothing batch of any size, in bounded memory and in any order. Destroying it uncommitted changes nothing.
// A call that throws for a bad argument adds nothing, and the import can go on.
class Import {
 public:
  virtual ~Import() = default;

  // If the table lacks the family, the commit declares it with these settings. Throws if the table forbids that.
  virtual ImportFamily UseFamily(const Family& family) = 0;
  // Starts a record. One that gets no cell does not count.
  virtual void BeginRecord(std::string_view row) = 0;
  // Copies the cell into the current record.
  virtual void Add(const ImportedCell& cell) = 0;

  // The last call is one of these two. The second gives the summary and stores nothing.
  virtual ImportSummary Commit() = 0;
  virtual ImportSummary Rehearse() = 0;
};

}  // namespace cellfs
