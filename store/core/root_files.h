#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/core/meta.h"
#include "store/format/root.h"

namespace cellfs {

// ROOT and the meta file that it names, and ROOT.spare, which holds a copy of both. The spare is replaced just after
// ROOT, and nothing that it needs is deleted in between. So a store opens from either.

// The store's root, or none if the directory is empty. Throws if it holds anything else, or a newer format.
std::optional<Root> ReadRoot(Disk& disk);
// The old root stands unless the new one does. If the call fails after `on_point_of_no_return`, either may.
void WriteRoot(Disk& disk, const Root& root, const std::function<void()>& on_point_of_no_return = [] {});

// Where recovery begins.
struct Checkpoint {
  Root root;
  MetaRows rows;
  std::shared_ptr<StoreFile> meta_file;  // Null in a new store, and if it is damaged.
  std::vector<std::string> damage;       // All of which the other copy has made up for.
  bool spare_lags = false;               // After a crash, or in a store that never had one.
};

// `root` is what ReadRoot gave. Changes nothing on disk.
Checkpoint ReadCheckpoint(const std::shared_ptr<FileSet>& files, const Root& root);
// Sees that there are two sound copies again, unless the disk is full. Must precede the deleting of any file.
void MendCheckpoint(const std::shared_ptr<FileSet>& files, Checkpoint& checkpoint);

}  // namespace cellfs
