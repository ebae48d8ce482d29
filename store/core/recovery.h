#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "store/core/meta.h"
#include "store/core/options.h"
#include "store/format/root.h"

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
};

// The store's root, or none if the directory is empty. Throws if it holds anything else, or a newer format.
std::optional<Root> ReadRoot(Disk& disk);
// The old root stands unless the new one does. If the call fails after `on_point_of_no_return`, either may.
void WriteRoot(Disk& disk, const Root& root, const std::function<void()>& on_point_of_no_return = [] {});

// Changes nothing on disk.
Recovered Recover(const std::shared_ptr<FileSet>& files, const Root& root, const EngineOptions& options);

}  // namespace cellfs
