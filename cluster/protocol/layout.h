#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/net/address.h"
#include "store/core/meta.h"
#include "store/model/scan.h"

namespace cellfs {

// The master stores Layout, and a server its receipts, as they travel, so they are part of the disk format.

// A server answers for this long after it last saw that its folder is still its own.
inline constexpr std::chrono::seconds kLease{2};
// How far a server's clock may be from ZooKeeper's.
inline constexpr Duration kClockBound = std::chrono::milliseconds(250);
// A client uses the catalog for this long after a server confirmed it, and a change of it takes as long.
inline constexpr Duration kCatalogLease = std::chrono::milliseconds(10);
// Longer than any client retries.
inline constexpr Duration kReceiptLife = std::chrono::minutes(15);

// One life of a region server, which ends when it stops or is fenced. It names its files in this series.
using ServerId = FileSeries;
inline constexpr ServerId kNobody{0};

// A client sends one write at a time on each of its slots, and numbers them.
enum class SlotId : uint64_t {};

// Proof that a slot's write was applied.
struct Receipt {
  uint64_t number = 0;
  Timestamp commit = 0;
  std::vector<int64_t> counters;
};

// What goes with rows that change hands, other than the rows.
struct Legacy {
  Timestamp clock = 0;  // They were never read at a later time.
  std::map<SlotId, Receipt> receipts;

  void Add(const Legacy& other);
};

// Rows of a table on their way to a server, as lists of the files that hold them.
struct Parcel {
  MetaRows meta;  // None for a new table.
  FileSizes packs;
  Timestamp epoch = 0;  // Higher each time that the rows change hands.
};

// Rows of one table and their server. It splits and merges the regions within them as it likes.
struct Holding {
  RowRange rows;
  ServerId server = kNobody;
  std::optional<Parcel> parcel;  // Until the server has said that its own store holds them.
};

struct ServerEntry {
  std::string name;
  Address address;
};

// Who holds what. Its commit in the master's store is the moment at which rows change hands.
struct Layout {
  FileSeries next_series{1};
  std::map<ServerId, ServerEntry> servers;
  std::map<TableId, std::vector<Holding>> tables;  // Each covers every key, in order.
  Legacy legacy;                                   // Of the parcels.
  uint64_t handovers = 0;

  // Gives these rows to their new server.
  void Assign(TableId table, Holding holding);
  // Forgets the parcels that the server has taken in by that version. False if there were none.
  bool NoteDelivered(ServerId server, Timestamp version);
  [[nodiscard]] bool HasParcels() const;
  // Without the parcels of other servers.
  [[nodiscard]] Layout For(ServerId server) const;
  [[nodiscard]] std::vector<RowRange> RowsOf(ServerId server, TableId table) const;
};

// All that the master tells a region server. A later one replaces it whole, so any number may be lost or repeated.
struct Assignment {
  Timestamp version = 0;  // The master's commit.
  MetaRows catalog;
  Layout layout;
};

// In the unit of timestamps, so that another machine's clock can be followed by an offset from it.
Timestamp SteadyTime();

RowRange RowsOf(const ScanSpec& spec);
bool Overlap(const RowRange& one, const RowRange& other);
bool Covers(const RowRange& outer, const RowRange& inner);
// By one of the ranges alone.
bool Covers(std::span<const RowRange> ranges, const RowRange& inner);
RowRange RangeOfRow(std::string_view row);

}  // namespace cellfs
