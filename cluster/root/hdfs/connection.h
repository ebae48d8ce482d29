#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "cluster/net/deadline.h"
#include "cluster/root/hdfs/client.h"
#include "store/model/error.h"

namespace cellfs::hdfs {

class Writer;

// What the folders of one root share: the client, and what this process knows of the files that may not be on disk.
class Connection {
 public:
  explicit Connection(std::string root);

  [[nodiscard]] const Client& client() const { return client_; }

  // As it was some seconds ago.
  Space GetSpace();

  // Takes these files from their writers, all at once, and returns when they are closed. Absent ones are passed over.
  // Until `earliest` it only waits for the writers to close them.
  void Recover(std::vector<std::string> paths, Deadline earliest);

  std::shared_ptr<Writer> Create(const std::string& path);
  void Close(const std::shared_ptr<Writer>& writer);
  // Of a file that is open or closed.
  void Sync(const std::string& path);
  void StopWritersIn(const std::string& folder, const Error& why);
  // The file or folder has been removed or renamed.
  void Forget(const std::string& path);

 private:
  const std::string root_;
  const Client client_;

  std::mutex space_mutex_;
  Space space_;
  Deadline next_measure_;
  Deadline next_look_for_quota_;

  std::mutex files_mutex_;
  // Those that are open, or could not be closed. Closing syncs.
  std::map<std::string, std::shared_ptr<Writer>> writers_;
  // Recovery closes without a sync.
  std::set<std::string> recovered_;
};

}  // namespace cellfs::hdfs
