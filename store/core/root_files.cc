#include "store/core/root_files.h"

#include <algorithm>

#include "store/model/error.h"

namespace cellfs {
namespace {

using Listing = std::vector<DiskEntry>;

// None if it is missing, or is not ours at all.
std::optional<Root> ReadFirstRoot(Disk& disk, const Listing& listing) {
  constexpr uint64_t kLargestRoot = 1 << 20;
  const auto file = std::ranges::find(listing, kRootFileName, &DiskEntry::name);
  if (file == listing.end() || file->size == 0 || file->size > kLargestRoot) return std::nullopt;
  const std::string bytes = disk.ReadAll(*file);
  return Root::HasMagic(bytes) ? std::optional(Root::Decode(bytes)) : std::nullopt;
}

// What reading one of the two copies gave: it, or why not, or neither if it is not there.
template <typename T>
struct Copy {
  std::optional<T> content;
  std::optional<Error> damage;
};

Copy<Root> TryFirstRoot(Disk& disk, const Listing& listing) {
  try {
    return {ReadFirstRoot(disk, listing)};
  } catch (const Error& error) {
    if (error.fault() != Fault::kIo) throw;
    return {.damage = error};
  }
}

Copy<SpareRoot> TrySpare(Disk& disk, const Listing& listing) {
  const auto file = std::ranges::find(listing, kSpareRootFileName, &DiskEntry::name);
  if (file == listing.end()) return {};
  try {
    return {SpareRoot::Decode(disk.ReadAll(*file))};
  } catch (const Error& error) {
    if (error.fault() != Fault::kIo && error.fault() != Fault::kNotSupported) throw;
    return {.damage = Error(Fault::kIo, "{} is damaged: {}", kSpareRootFileName, error.what())};
  }
}

std::shared_ptr<StoreFile> OpenMetaFile(const std::shared_ptr<FileSet>& files, const Root& root) {
  if (root.meta_file == FileId{}) return nullptr;
  return std::make_shared<StoreFile>(FileLease(files, {root.meta_file, FileKind::kCells}, kMetaTable),
                                     StoreFileInfo{.size = root.meta_size});
}

MetaRows RowsOf(const std::shared_ptr<StoreFile>& meta_file) {
  return meta_file ? ReadMetaFile(*meta_file) : EncodeMeta(BuiltInTables());
}

void WriteNew(Disk& disk, const char* name, std::string_view bytes) {
  disk.Remove(name);
  const auto file = disk.Create(name);
  file->Append(bytes);
  file->Sync();
}

}  // namespace

std::optional<Root> ReadRoot(Disk& disk) {
  Listing listing = disk.List();
  const Copy<Root> first = TryFirstRoot(disk, listing);
  if (first.content) return first.content;
  if (const Copy<SpareRoot> spare = TrySpare(disk, listing); spare.content) return spare.content->root;
  if (first.damage) throw Error(*first.damage);

  std::erase_if(listing, [](const DiskEntry& entry) {
    return entry.name == kLockFileName || entry.name == kNewRootFileName || entry.name == kNewSpareRootFileName ||
           entry.name == "lost+found";
  });
  if (listing.empty()) return std::nullopt;
  if (std::ranges::any_of(listing, [](const DiskEntry& entry) { return FileName::Parse(entry.name).has_value(); })) {
    throw Error(Fault::kIo, "the store {} has lost its {} file, or that is damaged", disk.Location(), kRootFileName)
        .WithRemedy("restore the store from a backup");
  }
  throw Error(Fault::kNotEmpty, "{} is not a cellfs store, and is not empty: it holds {}", disk.Location(),
              Quoted(listing.front().name))
      .WithRemedy("name an empty or new directory");
}

void WriteRoot(Disk& disk, const Root& root, const std::function<void()>& on_point_of_no_return) {
  // A set of its own, so that the end of this lease has nothing collected.
  const auto files = std::make_shared<FileSet>(std::shared_ptr<Disk>(std::shared_ptr<Disk>(), &disk), SystemTime, 0);
  WriteNew(disk, kNewSpareRootFileName, SpareRoot{root, RowsOf(OpenMetaFile(files, root))}.Encode());
  WriteNew(disk, kNewRootFileName, root.Encode());
  on_point_of_no_return();
  disk.Rename(kNewRootFileName, kRootFileName);
  disk.SyncNames();
  disk.Rename(kNewSpareRootFileName, kSpareRootFileName);
  disk.SyncNames();
}

Checkpoint ReadCheckpoint(const std::shared_ptr<FileSet>& files, const Root& root) {
  const Listing listing = files->disk().List();
  Copy<SpareRoot> spare = TrySpare(files->disk(), listing);
  Checkpoint checkpoint{.root = root, .spare_lags = !spare.content || spare.content->root != root};
  if (const Copy<Root> first = TryFirstRoot(files->disk(), listing); !first.content) {
    checkpoint.damage.push_back(first.damage ? first.damage->what()
                                             : fmt::format("{} is missing or damaged", kRootFileName));
  }
  if (spare.damage) checkpoint.damage.emplace_back(spare.damage->what());
  try {
    checkpoint.meta_file = OpenMetaFile(files, root);
    checkpoint.rows = RowsOf(checkpoint.meta_file);
  } catch (const Error& error) {
    if (error.fault() != Fault::kIo || !spare.content) throw;
    checkpoint.damage.push_back(
        fmt::format("the meta file {} cannot be read: {}", FileName{root.meta_file}.ToString(), error.what()));
    checkpoint.root = spare.content->root;
    checkpoint.rows = std::move(spare.content->meta);
    checkpoint.meta_file.reset();
    checkpoint.spare_lags = false;
  }
  return checkpoint;
}

void MendCheckpoint(const std::shared_ptr<FileSet>& files, Checkpoint& checkpoint) {
  if (checkpoint.damage.empty() && !checkpoint.spare_lags) return;
  bool undecided = false;
  try {
    Root root = checkpoint.root;
    std::shared_ptr<StoreFile> meta_file = checkpoint.meta_file;
    if (!meta_file && root.meta_file != FileId{}) {
      meta_file = WriteMetaFile(checkpoint.rows, files);
      files->disk().SyncNames();
      root.meta_file = meta_file->lease().id();
      root.meta_size = meta_file->info().size;
    }
    WriteRoot(files->disk(), root, [&] { undecided = true; });
    checkpoint.root = root;
    checkpoint.meta_file = meta_file;
  } catch (const Error& error) {
    if (error.fault() != Fault::kNoSpace || undecided) throw;
    // What it needs is about to be deleted. The next checkpoint writes another.
    if (checkpoint.spare_lags) files->disk().Remove(kSpareRootFileName);
  }
}

}  // namespace cellfs
