#pragma once

#include <forward_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fs/records/dialect.h"
#include "fs/records/field_text.h"
#include "fs/records/record.h"

namespace cellfs {

// What each field of a delimited record means, as a header or a list of columns says.
class ColumnLayout {
 public:
  // The options must outlive it.
  ColumnLayout(std::span<const std::string_view> names, Dialect::Escaping escaping, const ReadOptions& options);
  ColumnLayout(const ColumnLayout&) = delete;
  ColumnLayout& operator=(const ColumnLayout&) = delete;

  [[nodiscard]] size_t width() const { return names_.size(); }
  void DeclareFamilies(RecordSink& sink) const;
  // It refers to the fields, and lasts until the next call.
  const Record& RecordOf(std::span<const std::string_view> fields);

 private:
  struct CellField {
    size_t index = 0;
    RecordCell cell;
  };

  void FindKeyFields();
  void AddField(size_t index);
  void CheckShape(std::span<const std::string_view> fields) const;
  std::string_view KeyOf(std::span<const std::string_view> fields);
  std::string_view Decode(std::string_view field, Spaces spaces = Spaces::kKept);

  const ReadOptions& options_;
  Dialect::Escaping escaping_;
  bool import_tsv_;
  std::vector<std::string> names_;

  std::vector<size_t> key_fields_;
  std::vector<CellField> cell_fields_;
  std::vector<size_t> unnamed_fields_;  // As a trailing delimiter makes. They must stay empty.
  std::optional<size_t> timestamp_field_;
  std::optional<size_t> ttl_field_;
  size_t fewest_fields_ = 0;

  Record record_;
  std::vector<std::string_view> key_parts_;
  std::string joined_key_;
  std::forward_list<std::string> unescaped_;
};

}  // namespace cellfs
