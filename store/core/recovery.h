#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "store/core/options.h"
#include "store/core/root_files.h"

namespace cellfs {

// A store as its files and logs describe it.
struct Recovered {
  Root root;
  std::shared_ptr<StoreFile> meta_file;
  std::map<TableId, TableState> tables;  // With the MemStores that the logs restore.
  Notes notes;
  FileSizes logs;  // Those still needed, with their sizes.
  LogHeader next_log;
  std::vector<FileName> orphans;
  // Files whose bytes were read, and may so far be in the kernel's cache alone.
  std::vector<std::string> unsynced;
  // In one copy of the root or of meta.
  std::vector<std::string> damage;
};

// Changes nothing on disk but that, unless `options` say read-only, it mends a copy of the root or of meta.
Recovered Recover(const std::shared_ptr<FileSet>& files, const Root& root, const EngineOptions& options);

}  // namespace cellfs
