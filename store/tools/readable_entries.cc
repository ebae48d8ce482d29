#include "store/tools/readable_entries.h"

#include <deque>
#include <vector>

#include "store/files/read_window.h"
#include "store/format/block.h"
#include "store/model/error.h"

namespace cellfs {
namespace {

class ReadableCursor final : public Cursor {
 public:
  ReadableCursor(const StoreFile& file, std::function<void(const DamagedPart&)> report)
      : file_(file), report_(std::move(report)) {}

  void Seek(const Key& /*key*/) override {
    partitions_.clear();
    blocks_.clear();
    left_ = {};
    Load({}, [&] { partitions_ = Children(file_.top().index, {}); });
    Next();
  }

  void Next() override {
    if (!left_.empty()) left_ = left_.subspan(1);
    while (left_.empty() && !(blocks_.empty() && partitions_.empty())) {
      if (blocks_.empty()) {
        const Child partition = Take(partitions_);
        Load(partition, [&] { blocks_ = Children(file_.ReadPartition(partition.number)->index, partition.first_row); });
      } else {
        const Child block = Take(blocks_);
        Load(block, [&] { Decode(block.handle); });
      }
    }
    entry_ = left_.empty() ? nullptr : left_.data();
  }

  std::optional<std::string> RowBefore(std::optional<std::string_view> /*row*/) override {
    throw Error(Fault::kNotSupported, "a file that may be damaged is read forward only");
  }

 private:
  struct Child {
    size_t number = 0;
    BlockHandle handle;
    std::string first_row;
    std::optional<std::string> last_row;
  };

  static Child Take(std::deque<Child>& children) {
    Child first = std::move(children.front());
    children.pop_front();
    return first;
  }

  void Load(const Child& child, const std::function<void()>& read) {
    if (const auto cause = DamageIn(read)) report_({*cause, child.first_row, child.last_row});
  }

  // All of the block's entries, or none.
  void Decode(const BlockHandle& handle) {
    const auto dictionary = file_.ReadDictionary();
    file_.Unwrap(window_.Read(file_, handle, ReadWindow::kMostAhead), handle.offset, dictionary.get(), block_);
    BlockReader reader;
    reader.Reset(block_.view(), file_.info().base);
    entries_.clear();
    for (bool found = reader.First(); found; found = reader.Next()) entries_.push_back(reader.entry());
    left_ = entries_;
  }

  static std::deque<Child> Children(const Index& index, std::string first_row) {
    std::deque<Child> children;
    for (size_t number = 0; number < index.size(); ++number) {
      const IndexedBlock block = index.At(number);
      children.push_back({number, block.handle, std::exchange(first_row, block.last_row), std::string(block.last_row)});
    }
    return children;
  }

  const StoreFile& file_;
  std::function<void(const DamagedPart&)> report_;
  std::deque<Child> partitions_;
  std::deque<Child> blocks_;
  ReadWindow window_;
  Encoder block_;
  std::vector<Entry> entries_;  // They point into the block.
  std::span<const Entry> left_;
};

}  // namespace

std::unique_ptr<Cursor> ReadableEntries(const StoreFile& file, std::function<void(const DamagedPart&)> report) {
  return std::make_unique<ReadableCursor>(file, std::move(report));
}

std::optional<std::string> DamageIn(const std::function<void()>& read) {
  try {
    read();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.fault() != Fault::kIo) throw;
    return error.what();
  }
}

}  // namespace cellfs
