#pragma once

#include "cluster/protocol/commands.h"
#include "cluster/protocol/layout.h"
#include "store/engine/meta_view.h"

// What a region server can be asked. kMoved says that it does not serve those rows now, and has done nothing.
namespace cellfs::region_call {

// Catalog and layout. Every server has a copy of both.

struct GetCatalog {
  // Its version, and its namespaces and tables. None unless it is later than `known`.
  using Answer = std::optional<std::pair<Timestamp, std::vector<TableInfo>>>;
  Timestamp known = 0;
};

struct GetPastEntries {
  using Answer = std::vector<TableInfo>;
  std::variant<TableId, NamespaceId> which;  // One entry, or all in a namespace.
  Timestamp at = 0;
};

struct GetSnapshots {
  using Answer = std::vector<SnapshotInfo>;
  TableId table{};
};

struct Location {
  std::string start;
  std::string stop;
  Address server;
};

struct Locate {
  using Answer = Location;
  TableId table{};
  std::string_view row;
  bool before = false;
};

// Reads.

struct Source {
  TableId table{};
  Moment moment;
  // The present as it was at this time, so that several requests agree. If that is no longer kept, as it is now.
  std::optional<Timestamp> pinned;
};

struct Description {
  TableInfo info;
  Timestamp time = 0;  // What a Source can be pinned to.
  Timestamp last_change = 0;
  Directory directory;
};

// Of this server's part of the table.
struct Describe {
  using Answer = Description;
  Source source;
  RowRange rows;
};

struct GetRegions {
  using Answer = std::vector<RegionSummary>;
  std::optional<Source> source;  // None for all tables.
  std::vector<RowRange> rows;    // That it must be serving.
};

struct GetNewest {
  using Answer = std::optional<Version>;
  Source source;
  std::string_view row;
  Column column;
};

struct GetVersions {
  using Answer = std::vector<Version>;
  Source source;
  std::string_view row;
  Column column;
};

struct GetDirectory {
  using Answer = std::optional<Directory>;
  Source source;
  std::string_view row;
  std::optional<std::string_view> family;
};

struct GetColumns {
  using Answer = std::vector<Column>;
  Source source;
  ScanSpec spec;
  uint64_t most = 0;
};

struct ReadChunk {
  using Answer = std::string_view;
  FileId pack{};
  Chunk chunk;
  uint64_t offset = 0;
  uint32_t size = 0;
};

struct CellKey {
  Column column;
  Timestamp timestamp = 0;
};

struct ScanBatch {
  std::string_view items;  // See scan_items.h.
  Timestamp time = 0;
  bool last = false;
  std::optional<CellKey> within_row;  // If more cells of the last row follow, the one that they follow.
};

// The connection keeps the scan until its last batch.
struct OpenScan {
  using Answer = ScanBatch;
  Source source;
  ScanSpec spec;
  bool raw = false;
  // The scan's first row, if that has been begun, and the cell after which it goes on.
  std::optional<std::pair<std::string, CellKey>> resume;
};

struct ContinueScan {
  using Answer = ScanBatch;
  bool skip_row = false;
};

// Writes. One that is repeated with the same slot and number applies once, and gives its first result.

struct RequestId {
  SlotId slot{};
  uint64_t number = 0;
  uint32_t attempt = 0;
};

struct Written {
  MutationResult result;
  bool has_receipt = false;
  ServerId server{};
};

struct Mutate {
  using Answer = Written;
  RequestId request;
  bool sync = false;
  TableId table{};
  Mutation mutation;
};

struct MoveCell {
  using Answer = Written;
  RequestId request;
  bool sync = false;
  CellAddress from;
  CellAddress to;
  IfExists if_exists = IfExists::kFail;
  std::vector<Operation> first;
};

struct MoveDirectory {
  using Answer = Written;
  RequestId request;
  bool sync = false;
  DirectoryAddress from;
  DirectoryAddress to;
  IfExists if_exists = IfExists::kFail;
};

// The connection keeps the chunk until its next write.
struct WriteChunk {
  using Answer = Extent;
  TableId table{};
  std::string_view bytes;
};

// Whether a write to the row was applied. If so it is now on disk, and if not it never will be applied.
struct Settle {
  using Answer = std::optional<Receipt>;
  RequestId request;
  TableId table{};
  std::string_view row;
};

// The connection keeps the import until its end.
struct BeginImport {
  using Answer = Done;
  TableId table{};
  Attributes attributes;
  std::vector<Family> families;
};

struct ImportedItem {
  std::optional<std::string_view> row;  // If it begins a record.
  ImportFamily family{};
  std::string_view qualifier;
  std::string_view tail;
  std::optional<Timestamp> timestamp;
  std::optional<Duration> ttl;
  std::optional<Attributes> attributes;
  std::vector<Extent> extents;
};

struct AddToImport {
  using Answer = Done;
  std::string_view items;  // One ImportedItem after another.
};

struct EndImport {
  struct Answer {
    uint64_t rows = 0;
    ServerId server{};
  };
  std::optional<RequestId> request;  // None to rehearse.
  bool sync = false;
  std::vector<RowRange> rows;
};

// For the master, and for `cellfs status`.

struct Report {
  ServerId server{};
  Timestamp version = 0;  // Of the assignment that it follows.
  std::map<TableId, uint64_t> regions;
  uint64_t bytes = 0;
  uint64_t requests_a_second = 0;
  uint64_t released_files = 0;  // Those that it no longer needs, but others may.
};

struct GetReport {
  using Answer = Report;
};

struct GetMetrics {
  using Answer = std::vector<Metric>;
};

struct GetSpace {
  using Answer = Space;
};

struct Assign {
  using Answer = Report;
  std::string cluster;
  ServerId server{};
  Assignment assignment;
};

struct Shipment {
  std::vector<std::pair<TableId, Holding>> holdings;
  Legacy legacy;
};

// In the next three, the server stops serving those rows until the assignment after `version`.

struct HandOver {
  using Answer = Shipment;
  Timestamp version = 0;
  TableId table{};
  RowRange rows;
};

// So that all servers can be seen at one moment.
struct StandStill {
  using Answer = Timestamp;  // Later than all that it has served.
  Timestamp version = 0;
  std::optional<TableId> table;  // None for all.
};

struct FindAnyRow {
  using Answer = std::optional<std::string>;
  Timestamp version = 0;
  TableId table{};
  std::optional<std::string> family;
};

// All that it holds.
struct CopyHoldings {
  using Answer = Shipment;
};

struct GetNeededFiles {
  using Answer = std::vector<FileId>;
};

using Any = std::variant<GetCatalog, GetPastEntries, GetSnapshots, Locate, Describe, GetRegions, GetNewest, GetVersions,
                         GetDirectory, GetColumns, ReadChunk, OpenScan, ContinueScan, Mutate, MoveCell, MoveDirectory,
                         WriteChunk, Settle, BeginImport, AddToImport, EndImport, GetReport, GetMetrics, GetSpace,
                         Assign, HandOver, StandStill, FindAnyRow, CopyHoldings, GetNeededFiles, TableCommand>;

}  // namespace cellfs::region_call
