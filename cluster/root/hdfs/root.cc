#include "cluster/root/hdfs/root.h"

#include <algorithm>

#include "cluster/root/hdfs/connection.h"
#include "cluster/root/hdfs/writer.h"
#include "cluster/root/readers.h"
#include "store/model/error.h"

// The name node resolves each path afresh, so renaming a folder stops all changes of names in it. It does not stop a
// writer. Recovering the file's lease does, and the closed file then holds all that was ever flushed.
//
// A data node of Hadoop 3.4 whose recovery interrupts it in the middle of a packet cannot recover that replica until it
// is restarted. So a writer that is still alive gets a moment to notice the new name, and to stop.

namespace cellfs::hdfs {
namespace {

// A folder, which may have been taken over.
struct Place {
  std::shared_ptr<Connection> connection;
  std::string path;

  [[nodiscard]] const Client& client() const { return connection->client(); }
  std::string operator/(const std::string& name) const { return path + "/" + name; }

  void Check() const {
    if (!client().Exists(path)) throw TakenOver(path);
  }

  // HDFS has many ways to say that the folder is no longer ours.
  template <typename Call>
  auto Explaining(const Call& call) const {  // NOLINT(modernize-use-nodiscard): most calls return nothing
    try {
      return call();
    } catch (const Error&) {
      Check();
      throw;
    }
  }
};

class File final : public AppendableFile {
 public:
  File(Place folder, const std::string& name)
      : folder_(std::move(folder)), writer_(folder_.connection->Create(folder_ / name)) {}
  ~File() override {
    try {
      folder_.connection->Close(writer_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a later Sync of its name throws this
    }
  }

  void Append(std::span<const std::string_view> pieces) override {
    folder_.Explaining([&] { writer_->Append(pieces); });
  }
  void Flush() override {
    folder_.Explaining([&] { writer_->Flush(); });
  }
  void Sync() override {
    folder_.Explaining([&] { writer_->Sync(); });
  }

 private:
  Place folder_;
  std::shared_ptr<Writer> writer_;
};

class Folder final : public Disk {
 public:
  explicit Folder(Place place) : place_(std::move(place)) {}

  std::unique_ptr<AppendableFile> Create(const std::string& name) override {
    return place_.Explaining([&] { return std::make_unique<File>(place_, name); });
  }

  void Read(const std::string& name, uint64_t offset, std::span<char> out) override {
    const auto read = [&] {
      inputs_.Get(name, [&] { return std::make_shared<Input>(place_.client().Open(place_ / name)); })
          ->Read(offset, out);
    };
    try {
      read();
      return;
    } catch (const Error&) {
      // The file may have grown, or its blocks have moved.
      inputs_.Drop(name);
    }
    try {
      read();
    } catch (const Error& error) {
      throw Error(Fault::kIo, "cannot read {}: {}", name, error.what());
    }
  }

  void Sync(const std::string& name) override {
    place_.Explaining([&] { place_.connection->Sync(place_ / name); });
  }

  void Rename(const std::string& from, const std::string& to) override {
    place_.Explaining([&] { place_.client().Rename(place_ / from, place_ / to, Client::Existing::kReplace); });
    Forget(from);
    Forget(to);
  }

  void Remove(const std::string& name) override {
    if (!place_.client().Remove(place_ / name)) place_.Check();
    Forget(name);
  }

  // The name node syncs each change before it answers.
  void SyncNames() override { place_.Check(); }

  std::vector<DiskEntry> List() override {
    return place_.Explaining([&] { return place_.client().List(place_.path); });
  }
  Space GetSpace() override { return place_.connection->GetSpace(); }
  [[nodiscard]] std::string Location() const override { return place_.path; }

 private:
  void Forget(const std::string& name) {
    place_.connection->Forget(place_ / name);
    inputs_.Drop(name);
  }

  Place place_;
  Readers<Input> inputs_;
};

std::vector<std::string> Names(const std::vector<DiskEntry>& entries) {
  std::vector<std::string> names(entries.size());
  std::ranges::transform(entries, names.begin(), &DiskEntry::name);
  return names;
}

class Root final : public SharedRoot {
 public:
  explicit Root(const std::string& location) : root_{std::make_shared<Connection>(location), location} {}

  std::vector<std::string> List() override { return Names(root_.client().List(root_.path)); }
  bool Exists(const std::string& folder) override {
    const bool exists = root_.client().Exists(root_ / folder);
    if (!exists) root_.connection->StopWritersIn(root_ / folder, TakenOver(root_ / folder));
    return exists;
  }
  void MakeFolder(const std::string& folder) override { root_.client().MakeFolders(root_ / folder); }
  void RemoveFolder(const std::string& folder) override {
    root_.client().Remove(root_ / folder);
    root_.connection->Forget(root_ / folder);
  }

  std::shared_ptr<Disk> OpenFolder(const std::string& folder) override {
    Require(folder);
    return std::make_shared<Folder>(Place{root_.connection, root_ / folder});
  }

  SteadyClock::time_point TakeOver(const std::string& folder, const std::string& new_name) override {
    root_.client().Rename(root_ / folder, root_ / new_name, Client::Existing::kRefuse);
    const auto renamed = SteadyClock::now();
    Recover(new_name, Names(root_.client().List(root_ / new_name)), renamed + kTimeToNotice);
    // Had yet another taken it meanwhile, its files would have seemed to be gone.
    Require(new_name);
    return renamed;
  }

  void Seal(const std::string& folder, const std::vector<std::string>& files) override {
    Recover(folder, files, SteadyClock::now());
  }

  [[nodiscard]] std::string Location() const override { return root_.path; }
  [[nodiscard]] bool IsRemote() const override { return true; }

 private:
  static constexpr std::chrono::milliseconds kTimeToNotice{700};

  void Recover(const std::string& folder, const std::vector<std::string>& files, Deadline earliest) const {
    std::vector<std::string> paths(files.size());
    std::ranges::transform(files, paths.begin(),
                           [&](const std::string& file) { return root_ / (folder + "/" + file); });
    root_.connection->Recover(std::move(paths), earliest);
  }

  void Require(const std::string& folder) {
    if (!Exists(folder)) throw Error(Fault::kNotFound, "there is no {}", root_ / folder);
  }

  Place root_;
};

}  // namespace

std::shared_ptr<SharedRoot> OpenRoot(std::string location) {
  while (location.ends_with('/')) location.pop_back();
  if (location.find('/', std::string_view("hdfs://").size()) == std::string::npos) {
    throw Error(Fault::kInvalid, "a root in HDFS needs a directory of its own")
        .WithRemedy("write hdfs://NAMENODE/PATH");
  }
  const bool exists = Client(location, Client::Patience::kFailAtOnce).Exists(location);
  auto root = std::make_shared<Root>(location);
  if (!exists) root->MakeFolder("");
  return root;
}

}  // namespace cellfs::hdfs
