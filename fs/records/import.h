#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "store/model/database.h"

namespace cellfs {

// kRecords is the binary stream that `cellfs import` sends.
enum class ImportFormat : uint8_t { kCsv, kTsv, kJsonLines, kRecords };

// Turns a stream of records into batches, each of which is one import. Destroying it drops what is not committed.
// After a call has thrown, every later call throws the same error.
class Importer {
 public:
  Importer(Database& database, TableId table, ImportFormat format, Attributes for_new_cells);
  ~Importer();

  // Takes the stream in pieces of any size. A bad record throws, with its line number and cause.
  void Feed(std::string_view bytes);
  // Whether all that was fed makes whole records, and a whole dump or binary stream if it began one.
  [[nodiscard]] bool AtRecordBoundary() const;
  // Takes a last record that lacks its newline, and commits all since the previous Commit as one batch.
  // The stream can go on, with the same header. If nothing is new, this only repeats the last summary.
  ImportSummary Commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// One line of JSON.
std::string SummaryLine(const ImportSummary& summary);

}  // namespace cellfs
