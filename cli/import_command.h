#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cellfs {

struct ImportOptions {
  std::filesystem::path table;                   // TABLE_DIR
  std::vector<std::filesystem::path> files;      // FILE...; "-", or none at all, is standard input.
  std::vector<std::string> key;                  // --key, split at commas.
  std::optional<std::string> family;             // --family
  std::optional<std::string> delimiter;          // --delimiter: one character, or \t.
  std::vector<std::string> columns;              // --columns, split at commas.
  bool dry_run = false;                          // --dry-run
  std::optional<std::filesystem::path> rejects;  // --rejects
};

// Returns the exit status: 0, or 2 if records were rejected. If it throws, a cluster or HBase may hold some rows.
int RunImport(const ImportOptions& options);

}  // namespace cellfs
