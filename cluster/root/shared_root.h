#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cluster/net/deadline.h"
#include "store/io/disk.h"
#include "store/model/error.h"

namespace cellfs {

// The storage that all servers of a cluster share: a local directory or one in HDFS, with one level of folders in it.
// Any thread may call any function at any time.
class SharedRoot {
 public:
  // A directory or hdfs://..., which is created, for its owner alone, if it is absent. A network file system is
  // refused.
  static std::shared_ptr<SharedRoot> Open(const std::string& location);
  virtual ~SharedRoot() = default;

  // All names in the root, of files too.
  virtual std::vector<std::string> List() = 0;
  // Who writes in a folder should ask for it twice a second.
  virtual bool Exists(const std::string& folder) = 0;
  // Durably. Does nothing if it is there.
  virtual void MakeFolder(const std::string& folder) = 0;
  // With all that it holds. One that is already gone is no fault.
  virtual void RemoveFolder(const std::string& folder) = 0;

  // The folder as a disk. A file that it is still writing can be read through it up to the last Flush or Sync.
  // Once the folder has been taken over, the disk creates, renames and removes nothing in it, and no Flush or Sync
  // succeeds unless the one who took it over sees those bytes. Those calls throw kStale.
  virtual std::shared_ptr<Disk> OpenFolder(const std::string& folder) = 0;

  // The fence. Renames the folder, durably and atomically, and ends all writing to the files in it. Afterwards their
  // listed sizes are true. kNotFound if another was quicker, kExists if the new name is in use. One that failed or
  // crashed may have done only the renaming, so read a folder only after a TakeOver of it has returned.
  // Returns a time by which the old name was gone, from which to count the old owner's lease.
  virtual SteadyClock::time_point TakeOver(const std::string& folder, const std::string& new_name) = 0;
  // Makes the listed sizes of these files true, though their writer never closed them.
  virtual void Seal(const std::string& folder, const std::vector<std::string>& files) = 0;

  [[nodiscard]] virtual std::string Location() const = 0;
  // Whether its files lie on other machines, in several copies.
  [[nodiscard]] virtual bool IsRemote() const = 0;
};

// What a folder throws once it has been taken over.
Error TakenOver(const std::string& location);

}  // namespace cellfs
