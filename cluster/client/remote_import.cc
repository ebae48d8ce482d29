#include "cluster/client/remote_import.h"

#include <algorithm>

#include "store/model/draft.h"
#include "store/region/table_schema.h"

namespace cellfs {
namespace {

using region_call::ImportedItem;

constexpr size_t kBlockBytes = 512 << 10;

// The items of an import, in blocks that all but the last lie in the spool.
class ItemSpool final : public PackNames {
 public:
  explicit ItemSpool(ChunkSpool& spool) : spool_(spool) {}

  void Add(ImportedItem& item) {
    if (item.tail.size() > kBlockBytes) {
      const auto write = [this](std::string_view bytes) { return spool_.Write(bytes); };
      std::ranges::move(CopyToChunks({.tail = std::exchange(item.tail, {})}, write), std::back_inserter(item.extents));
    }
    if (block_.size() >= kBlockBytes) {
      blocks_.push_back(spool_.Write(block_.view()));
      block_.Clear();
    }
    for (const Extent& extent : item.extents) {
      if (extent.source) sources_[NameOf(*extent.source)] = extent.source;
    }
    WireWriter(block_, this)(item);
  }

  // Visits each item with its bytes.
  template <typename Visit>
  void Each(const Visit& visit) {
    ImportedItem item;
    const auto visit_block = [&](std::string_view block) {
      for (Decoder in(block); !in.done();) {
        const std::string_view rest = in.rest();
        WireReader(in, this)(item);
        visit(item, rest.substr(0, rest.size() - in.rest().size()));
      }
    };
    for (const Extent& block : blocks_) visit_block(ValueView{{&block, 1}}.ReadAll());
    visit_block(block_.view());
  }

  FileId NameOf(const ChunkSource& source) override {
    return static_cast<FileId>(reinterpret_cast<uintptr_t>(&source));
  }
  std::shared_ptr<const ChunkSource> Find(FileId name, const Chunk& /*chunk*/) override { return sources_.at(name); }

 private:
  ChunkSpool& spool_;
  std::vector<Extent> blocks_;
  Encoder block_;
  std::map<FileId, std::shared_ptr<const ChunkSource>> sources_;
};

// One server's share in one attempt.
class Share {
 public:
  Share(RowWriter& writer, const Address& server, const region_call::BeginImport& begin)
      : writer_(writer), router_(*writer.router()), table_(begin.table), line_(router_.rpc(), server) {
    line_.set_occupied(true);
    router_.Ask(line_, begin);
  }

  void Add(ImportedItem& item, std::string_view bytes) {
    if (item.extents.empty()) {
      items_.Raw(bytes);
    } else {
      Drain();
      const std::string_view no_row;
      RemotePacks packs(writer_.router(), table_, no_row);
      Value value{std::move(item.extents)};
      packs.Upload(line_, value, true);
      item.extents = std::move(value.extents);
      WireWriter(items_, &packs)(item);
    }
    if (items_.size() >= kBlockBytes) Ship();
  }

  // Every server works on its commit while the next is asked.
  void BeginEnd(bool commit) {
    Ship();
    Drain();
    router_.Send(line_,
                 region_call::EndImport{commit ? std::optional(request_) : std::nullopt, router_.options().sync, rows});
  }

  // Its rows, or none if they have to be sent again.
  std::optional<uint64_t> AwaitEnd(bool commit) {
    try {
      const auto [count, server] = router_.Receive<region_call::EndImport>(line_);
      line_.set_occupied(false);
      if (commit) writer_.NoteWritten(server, table_, rows.front().start, request_, router_.Now());
      return count;
    } catch (const Error& error) {
      if (!IsPassing(error)) throw;
    }
    const auto receipt = commit ? writer_.Settle(table_, rows.front().start, request_) : std::nullopt;
    return receipt ? std::optional<uint64_t>(receipt->counters.at(0)) : std::nullopt;
  }

  std::vector<RowRange> rows;

 private:
  void Ship() {
    Drain();
    router_.Send(line_, region_call::AddToImport{items_.view()});
    shipping_ = true;
    items_.Clear();
  }

  void Drain() {
    if (std::exchange(shipping_, false)) router_.Receive<region_call::AddToImport>(line_);
  }

  RowWriter& writer_;
  Router& router_;
  TableId table_;
  RpcLine line_;
  region_call::RequestId request_ = RowWriter::NewSlot();
  Encoder items_;
  bool shipping_ = false;
};

class RemoteImport final : public Import {
 public:
  RemoteImport(RowWriter& writer, const TableInfo& table, const Attributes& attributes)
      : writer_(writer),
        router_(*writer.router()),
        begin_{table.id, attributes},
        schema_{.info = table},
        items_(writer.spool()) {
    schema_.layouts.resize(table.families.size());
  }

  ImportFamily UseFamily(const Family& family) override {
    const auto index = std::ranges::find(begin_.families, family.name, &Family::name) - begin_.families.begin();
    if (index == std::ssize(begin_.families)) {
      if (!schema_.FindLayout(family.name)) schema_.DeclareFamily(family);
      begin_.families.push_back(family);
    }
    return static_cast<ImportFamily>(index);
  }

  void BeginRecord(std::string_view row) override {
    CheckRowKey(row);
    row_ = row;
    record_begun_ = false;
  }

  void Add(const ImportedCell& cell) override {
    CheckRowKey(row_);
    CheckQualifier(cell.qualifier);
    CheckValueSize(cell.value.size());
    if (cell.timestamp) CheckTimestamp(*cell.timestamp);
    if (cell.ttl) CheckTtl(*cell.ttl);
    ImportedItem item{std::nullopt, cell.family, cell.qualifier, cell.value.tail, cell.timestamp, cell.ttl};
    if (!record_begun_) item.row = row_;
    if (cell.attributes) item.attributes = *cell.attributes;
    item.extents.assign(cell.value.extents.begin(), cell.value.extents.end());
    items_.Add(item);
    ++cells_;
    if (!std::exchange(record_begun_, true)) ++records_;
  }

  ImportSummary Commit() override {
    writer_.Declare(begin_.table, begin_.families);
    return Deliver(true);
  }

  ImportSummary Rehearse() override { return Deliver(false); }

 private:
  struct Part {
    RowRange rows;
    Address server;
    Share* share = nullptr;
  };

  ImportSummary Deliver(bool commit) {
    std::vector<RowRange> waiting{RowRange()};
    uint64_t rows = 0;
    // Patience counts from the first failure, since an attempt may take any time.
    for (std::optional<Backoff> backoff; !waiting.empty();) {
      try {
        waiting = Attempt(waiting, commit, rows);
        if (!waiting.empty()) throw Error(Fault::kMoved, "rows moved during the import");
      } catch (const Error& error) {
        router_.ForgetLocations(begin_.table);
        if (!backoff) backoff.emplace(router_.options().patience);
        backoff->After(error);
      }
    }
    return {.rows = rows, .cells = cells_, .repeated_keys = records_ - rows};
  }

  // Returns the rows that are still to be stored. It throws a passing fault only before any commit.
  std::vector<RowRange> Attempt(const std::vector<RowRange>& waiting, bool commit, uint64_t& rows) {
    std::vector<Part> parts;
    for (const RowRange& range : waiting) {
      router_.AtEachPart(begin_.table, range,
                         [&](const Address& server, const RowRange& part) { parts.push_back({part, server}); });
    }
    std::map<Address, Share> shares;
    Share* share = nullptr;
    items_.Each([&](ImportedItem& item, std::string_view bytes) {
      if (item.row) share = ShareOf(*item.row, parts, shares);
      if (share) share->Add(item, bytes);
    });

    std::vector<Share*> ending;
    std::vector<RowRange> left;
    for (auto& [server, it] : shares) {
      try {
        it.BeginEnd(commit);
        ending.push_back(&it);
      } catch (const Error& error) {
        if (!IsPassing(error)) throw;
        left.insert(left.end(), it.rows.begin(), it.rows.end());
      }
    }
    for (Share* it : ending) {
      const std::optional<uint64_t> count = it->AwaitEnd(commit);
      rows += count.value_or(0);
      if (!count) left.insert(left.end(), it->rows.begin(), it->rows.end());
    }
    std::ranges::sort(left, {}, &RowRange::start);
    return left;
  }

  // Null for a row that is stored already.
  Share* ShareOf(std::string_view row, std::vector<Part>& parts, std::map<Address, Share>& shares) {
    const auto after =
        std::ranges::upper_bound(parts, row, {}, [](const Part& it) { return std::string_view(it.rows.start); });
    if (after == parts.begin() || std::prev(after)->rows.EndsBy(row)) return nullptr;
    Part& part = *std::prev(after);
    if (!part.share) {
      part.share = &shares.try_emplace(part.server, writer_, part.server, begin_).first->second;
      part.share->rows.push_back(part.rows);
    }
    return part.share;
  }

  RowWriter& writer_;
  Router& router_;
  region_call::BeginImport begin_;
  TableSchema schema_;  // As the commit will leave it.
  ItemSpool items_;
  std::string row_;
  bool record_begun_ = false;
  uint64_t records_ = 0;
  uint64_t cells_ = 0;
};

}  // namespace

std::unique_ptr<Import> MakeRemoteImport(RowWriter& writer, const TableInfo& table, const Attributes& attributes) {
  return std::make_unique<RemoteImport>(writer, table, attributes);
}

}  // namespace cellfs
