#pragma once

#include <optional>
#include <vector>

#include "cluster/hbase/servers.h"
#include "cluster/hbase/wire/multi.h"
#include "cluster/hbase/wire/schema.h"
#include "cluster/net/locations.h"

namespace cellfs::hbase {

// Cells, and the reply that holds their bytes.
struct Cells {
  std::shared_ptr<const void> owner;
  std::vector<KeyValue> list;

  // Its newest.
  [[nodiscard]] const KeyValue* Find(const Column& column) const;
};

// Takes calls to the regions of one table.
class Regions {
 public:
  // `meta` is null for meta itself.
  Regions(Servers& servers, TableName table, Regions* meta)
      : servers_(servers), table_(std::move(table)), meta_(meta) {}

  // One call of `attempt` with the place's region, which has a server. kNotFound without the table.
  template <typename Attempt>
  auto Visit(RowPlace place, Deadline deadline, const Attempt& attempt) {
    return locations_.Visit(place, [&](RowPlace unknown) { return LookUp(unknown, deadline); }, attempt);
  }
  // The same until it succeeds. `attempt` also gets the deadline.
  template <typename Attempt>
  auto At(RowPlace place, const Attempt& attempt) {
    return Retry(servers_.patience(), [&](Deadline deadline) {
      return Visit(place, deadline, [&](const Region& region) { return attempt(region, deadline); });
    });
  }

  Reply Send(const Region& region, const MultiRequest& request, Deadline deadline) {
    return servers_.Call(*region.server, Service::kClient, "Multi", request.message(), deadline, request.cells());
  }
  // None if the table lacks a family that the query names.
  std::optional<Cells> Get(std::string_view row, const Query& query);
  // As meta has it now.
  bool Exists();

  [[nodiscard]] Servers& servers() const { return servers_; }
  [[nodiscard]] const TableName& table() const { return table_; }
  // Where meta keeps its regions.
  [[nodiscard]] RowRange RowsInMeta() const;
  // Null for meta itself.
  [[nodiscard]] Regions* meta() const { return meta_; }

 private:
  enum class State : uint8_t { kAbsent, kDisabled, kEnabled };

  Cells GetOnce(const Region& region, std::string_view row, const Query& query, Deadline deadline);
  Region LookUp(RowPlace place, Deadline deadline);
  State StateOnce(Deadline deadline);

  Servers& servers_;
  TableName table_;
  Regions* meta_;
  Locations<Region> locations_;
};

}  // namespace cellfs::hbase
