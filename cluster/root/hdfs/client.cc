#include "cluster/root/hdfs/client.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs::hdfs {
namespace {

using java::Factory;
using java::Method;
using java::Object;

constexpr const char* kConfiguration = "org/apache/hadoop/conf/Configuration";
constexpr const char* kFileSystem = "org/apache/hadoop/hdfs/DistributedFileSystem";
constexpr const char* kOutputStream = "org/apache/hadoop/fs/FSDataOutputStream";
constexpr const char* kPath = "org/apache/hadoop/fs/Path";
constexpr int32_t kCarrierSize = 64 * 1024;

using Setting = std::pair<const char*, const char*>;

// The site's files override these. A short dfs.client.socket-timeout is not among them: unless the data nodes have it
// too, the client gives up first, and blames the wrong node.
constexpr auto kDefaults = std::to_array<Setting>({
    // Write on with the replicas that are left.
    {"dfs.client.block.write.replace-datanode-on-failure.best-effort", "true"},
    // Closing a file waits this long for the data nodes' reports, and then twice as long.
    {"dfs.client.block.write.locateFollowingBlock.initial.delay.ms", "4"},
    {"dfs.client.block.write.locateFollowingBlock.retries", "14"},
    // Wait ten minutes for the name node, and notice soon that it is back.
    {"dfs.client.retry.policy.enabled", "true"},
    {"dfs.client.retry.policy.spec", "250,40,1000,600"},
    // The same for a block that cannot be read, for about ten seconds.
    {"dfs.client.retry.window.base", "250"},
    {"dfs.client.max.block.acquire.failures", "8"},
});

constexpr auto kFailAtOnce = std::to_array<Setting>({
    {"dfs.client.retry.policy.enabled", "false"},
    {"dfs.client.failover.max.attempts", "4"},
    {"ipc.client.connect.max.retries", "0"},
    {"ipc.client.connect.max.retries.on.timeouts", "0"},
    {"ipc.client.rpc-timeout.ms", "20000"},
});

Object Path(const std::string& text) {
  static const Factory make(kPath, "<init>", "(Ljava/lang/String;)V");
  return make(java::String(text));
}

Object Configure(Client::Patience patience) {
  static const Factory make("org/apache/hadoop/hdfs/HdfsConfiguration", "<init>", "()V");
  static const Method<Object> sources(kConfiguration, "getPropertySources", "(Ljava/lang/String;)[Ljava/lang/String;");
  static const Method<void> set(kConfiguration, "set", "(Ljava/lang/String;Ljava/lang/String;)V");
  Object configuration = make();
  const auto apply = [&](const Setting& it) { set(configuration, java::String(it.first), java::String(it.second)); };
  const auto is_stock = [](const Object& source) { return java::Text(source).ends_with("-default.xml"); };
  for (const Setting& setting : kDefaults) {
    if (std::ranges::all_of(Elements(sources(configuration, java::String(setting.first))), is_stock)) apply(setting);
  }
  if (patience == Client::Patience::kFailAtOnce) std::ranges::for_each(kFailAtOnce, apply);
  apply({"fs.permissions.umask-mode", "077"});
  return configuration;
}

void CloseObject(const Object& closeable) {
  static const Method<void> close("java/io/Closeable", "close", "()V");
  close(closeable);
}

void CloseQuietly(const Object& closeable) {
  try {
    if (closeable) CloseObject(closeable);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no data depends on it
  }
}

Space PerReplica(int64_t total, int64_t left, int16_t replicas) {
  const auto share = [&](int64_t bytes) { return static_cast<uint64_t>(std::max<int64_t>(bytes, 0) / replicas); };
  return {share(total), share(left), share(left)};
}

}  // namespace

Input::~Input() { CloseQuietly(stream_); }

void Input::Read(uint64_t offset, std::span<char> out) const {
  static const Method<void> read("org/apache/hadoop/fs/FSDataInputStream", "readFully", "(JLjava/nio/ByteBuffer;)V");
  // A ByteBuffer counts in 31 bits.
  constexpr size_t kLargest = 1 << 30;
  for (size_t done = 0; done < out.size(); done += kLargest) {
    read(stream_, static_cast<int64_t>(offset + done),
         java::BufferOver(out.subspan(done, std::min(kLargest, out.size() - done))));
  }
}

Output::Output(Object stream) : stream_(std::move(stream)), carrier_(java::ByteArray(kCarrierSize)) {}

void Output::Write(std::string_view bytes) const {
  static const Method<void> write(kOutputStream, "write", "([BII)V");
  for (size_t done = 0; done < bytes.size(); done += kCarrierSize) {
    const std::string_view part = bytes.substr(done, kCarrierSize);
    CopyInto(carrier_, part);
    write(stream_, carrier_, 0, static_cast<int32_t>(part.size()));
  }
}

void Output::Flush() const {
  static const Method<void> flush(kOutputStream, "hflush", "()V");
  flush(stream_);
}

void Output::Sync() const {
  static const Method<void> sync(kOutputStream, "hsync", "()V");
  sync(stream_);
}

void Output::Close() const { CloseObject(stream_); }

Client::Client(const std::string& location, Patience patience) {
  static const Method<Object> to_uri(kPath, "toUri", "()Ljava/net/URI;");
  static const Factory connect(
      "org/apache/hadoop/fs/FileSystem", "newInstance",
      "(Ljava/net/URI;Lorg/apache/hadoop/conf/Configuration;)Lorg/apache/hadoop/fs/FileSystem;");
  file_system_ = connect(to_uri(Path(location)), Configure(patience));
  // A site can map the scheme to any class, and the JVM does not check what a method is called on.
  if (!IsInstance(file_system_, kFileSystem)) {
    throw Error(Fault::kNotSupported, "Hadoop's settings give {} to something other than HDFS's client", location);
  }
}

Client::~Client() { CloseQuietly(file_system_); }

bool Client::Exists(const std::string& path) const {
  static const Method<bool> exists(kFileSystem, "exists", "(Lorg/apache/hadoop/fs/Path;)Z");
  return exists(file_system_, Path(path));
}

std::vector<DiskEntry> Client::List(const std::string& folder) const {
  static const Method<Object> list(kFileSystem, "listStatus",
                                   "(Lorg/apache/hadoop/fs/Path;)[Lorg/apache/hadoop/fs/FileStatus;");
  static const Method<Object> path("org/apache/hadoop/fs/FileStatus", "getPath", "()Lorg/apache/hadoop/fs/Path;");
  static const Method<int64_t> size("org/apache/hadoop/fs/FileStatus", "getLen", "()J");
  static const Method<Object> name(kPath, "getName", "()Ljava/lang/String;");
  const std::vector<Object> found = Elements(list(file_system_, Path(folder)));
  std::vector<DiskEntry> entries(found.size());
  std::ranges::transform(found, entries.begin(), [](const Object& status) {
    return DiskEntry{Text(name(path(status))), static_cast<uint64_t>(size(status))};
  });
  return entries;
}

void Client::MakeFolders(const std::string& path) const {
  static const Method<bool> make(kFileSystem, "mkdirs", "(Lorg/apache/hadoop/fs/Path;)Z");
  if (!make(file_system_, Path(path))) throw Error(Fault::kIo, "cannot create {}", path);
}

// The rename without options would move the source into a folder that has the new name.
void Client::Rename(const std::string& from, const std::string& to, Existing existing) const {
  static const Method<void> rename(
      kFileSystem, "rename",
      "(Lorg/apache/hadoop/fs/Path;Lorg/apache/hadoop/fs/Path;[Lorg/apache/hadoop/fs/Options$Rename;)V");
  constexpr const char* kOption = "org/apache/hadoop/fs/Options$Rename";
  const Object option = java::Constant(kOption, existing == Existing::kReplace ? "OVERWRITE" : "NONE");
  rename(file_system_, Path(from), Path(to), ArrayOfOne(kOption, option));
}

bool Client::Remove(const std::string& path) const {
  static const Method<bool> remove(kFileSystem, "delete", "(Lorg/apache/hadoop/fs/Path;Z)Z");
  return remove(file_system_, Path(path), true);
}

Input Client::Open(const std::string& path) const {
  static const Method<Object> open(kFileSystem, "open",
                                   "(Lorg/apache/hadoop/fs/Path;)Lorg/apache/hadoop/fs/FSDataInputStream;");
  return Input(open(file_system_, Path(path)));
}

Output Client::Create(const std::string& path) const {
  static const Method<Object> create(
      kFileSystem, "createNonRecursive",
      "(Lorg/apache/hadoop/fs/Path;Lorg/apache/hadoop/fs/permission/FsPermission;Ljava/util/EnumSet;ISJ"
      "Lorg/apache/hadoop/util/Progressable;)Lorg/apache/hadoop/fs/FSDataOutputStream;");
  static const Factory set_of("java/util/EnumSet", "of",
                              "(Ljava/lang/Enum;Ljava/lang/Enum;Ljava/lang/Enum;)Ljava/util/EnumSet;");
  static const Factory permission("org/apache/hadoop/fs/permission/FsPermission", "<init>", "(S)V");
  static const Method<int64_t> block_size(kFileSystem, "getDefaultBlockSize", "(Lorg/apache/hadoop/fs/Path;)J");
  const auto flag = [](const char* name) { return java::Constant("org/apache/hadoop/fs/CreateFlag", name); };
  // A file must not inherit erasure coding from its folder: hflush and hsync would then do nothing.
  const Object flags = set_of(flag("CREATE"), flag("SYNC_BLOCK"), flag("SHOULD_REPLICATE"));
  const Object file = Path(path);
  return Output(create(file_system_, file, permission(int16_t{0600}), flags, kCarrierSize, Replicas(file),
                       block_size(file_system_, file), Object()));
}

Output Client::Append(const std::string& path) const {
  static const Method<Object> append(kFileSystem, "append",
                                     "(Lorg/apache/hadoop/fs/Path;)Lorg/apache/hadoop/fs/FSDataOutputStream;");
  return Output(append(file_system_, Path(path)));
}

bool Client::RecoverLease(const std::string& path) const {
  static const Method<bool> recover(kFileSystem, "recoverLease", "(Lorg/apache/hadoop/fs/Path;)Z");
  return recover(file_system_, Path(path));
}

bool Client::IsClosed(const std::string& path) const {
  static const Method<bool> is_closed(kFileSystem, "isFileClosed", "(Lorg/apache/hadoop/fs/Path;)Z");
  return is_closed(file_system_, Path(path));
}

Space Client::GetSpace(const std::string& path) const {
  static const Method<Object> get(kFileSystem, "getStatus", "()Lorg/apache/hadoop/fs/FsStatus;");
  static const Method<int64_t> total("org/apache/hadoop/fs/FsStatus", "getCapacity", "()J");
  static const Method<int64_t> left("org/apache/hadoop/fs/FsStatus", "getRemaining", "()J");
  const Object status = get(file_system_);
  return PerReplica(total(status), left(status), Replicas(Path(path)));
}

std::optional<Space> Client::GetQuota(const std::string& folder) const {
  static const Method<Object> get(kFileSystem, "getQuotaUsage",
                                  "(Lorg/apache/hadoop/fs/Path;)Lorg/apache/hadoop/fs/QuotaUsage;");
  static const Method<int64_t> total("org/apache/hadoop/fs/QuotaUsage", "getSpaceQuota", "()J");
  static const Method<int64_t> used("org/apache/hadoop/fs/QuotaUsage", "getSpaceConsumed", "()J");
  const Object path = Path(folder);
  const Object usage = get(file_system_, path);
  if (total(usage) < 0) return std::nullopt;
  return PerReplica(total(usage), total(usage) - used(usage), Replicas(path));
}

int16_t Client::Replicas(const Object& path) const {
  static const Method<int16_t> replicas(kFileSystem, "getDefaultReplication", "(Lorg/apache/hadoop/fs/Path;)S");
  return std::max<int16_t>(replicas(file_system_, path), 1);
}

}  // namespace cellfs::hdfs
