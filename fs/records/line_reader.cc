#include "fs/records/line_reader.h"

#include <algorithm>

#include "fs/records/field_text.h"

namespace cellfs {

void Reject(const ReadOptions& options, uint64_t line, std::string_view text, const Error& error) {
  if (!options.reject) throw AtLine(line, error);
  options.reject(line, text, error);
}

RecordCell CellOfColumn(std::string_view name, const ReadOptions& options) {
  const size_t colon = name.find(':');
  if (colon == 0) throw Error(Fault::kInvalid, "the column {} has no family before its colon", Quoted(name));
  if (colon != std::string_view::npos) return {.family = name.substr(0, colon), .qualifier = name.substr(colon + 1)};
  if (!options.family) {
    throw Error(Fault::kInvalid, "the column {} names no family, and the table has several", Quoted(name))
        .WithRemedy("name it FAMILY:QUALIFIER, or use cellfs import --family");
  }
  return {.family = *options.family, .qualifier = name};
}

void RefuseRepeatedColumns(std::vector<RecordCell> cells) {
  const auto column = [](const RecordCell& cell) { return std::pair(cell.family, cell.qualifier); };
  std::ranges::sort(cells, {}, column);
  if (const auto repeated = std::ranges::adjacent_find(cells, {}, column); repeated != cells.end()) {
    throw Error(Fault::kInvalid, "the column {} is repeated",
                Quoted(ColumnName(repeated->family, repeated->qualifier)));
  }
}

std::string_view JoinKey(std::span<const std::string_view> parts, std::string& storage) {
  storage.clear();
  for (const std::string_view part : parts) storage.append(part) += '#';
  // Parts that are all empty make an empty key, which is refused.
  storage.resize(storage.size() == parts.size() ? 0 : storage.size() - 1);
  return storage;
}

}  // namespace cellfs
