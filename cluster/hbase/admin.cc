#include "cluster/hbase/admin.h"

#include <map>
#include <set>
#include <thread>

#include "cluster/hbase/cell_stream.h"
#include "cluster/hbase/wire/exceptions.h"
#include "cluster/hbase/wire/fields.h"
#include "cluster/hbase/wire/multi.h"
#include "store/model/interruption.h"

namespace cellfs::hbase {
namespace {

constexpr Procedure kSplitRegion{"SplitRegion", 3};
constexpr Procedure kMergeRegions{"MergeTableRegions", 4};

template <typename IsDone>
void Poll(const IsDone& is_done) {
  using std::chrono::milliseconds;
  for (milliseconds pause(10); !is_done(); pause = std::min(pause + (pause / 4), milliseconds(500))) {
    std::this_thread::sleep_for(pause);
    Interruption::Check();
  }
}

Message About(const Region& region) { return Message().Add(pb::Wrapper::kOnly, RegionNamed(region.name)); }

Reply AskServer(Regions& regions, const Region& region, std::string_view method, const Message& request) {
  Servers& servers = regions.servers();
  return servers.Call(*region.server, Service::kAdmin, method, request, Within(servers.patience()));
}

// By keys, so that none is missed while they split and move.
template <typename Action>
void ForEachRegion(Regions& regions, const Action& action) {
  std::string next;
  do {
    next = regions.At({next}, [&](const Region& region, Deadline /*deadline*/) {
      action(region);
      return region.stop;
    });
  } while (!next.empty());
}

std::vector<Region> ListRegions(Regions& regions) {
  if (!regions.meta()) return {regions.At({}, [](const Region& region, Deadline /*deadline*/) { return region; })};
  CellStream stream(*regions.meta(), regions.RowsInMeta(), {.columns = {{"info"}}}, {});
  std::string block;
  for (; const KeyValue* cell = stream.Peek(); stream.Pop()) AppendCell(block, *cell);
  std::vector<KeyValue> cells;
  DecodeCells(block, cells);
  return DecodeRegions(cells);
}

// A region's name ends in .HASH. and a merge takes only that.
Message RegionByHash(std::string_view name) {
  constexpr uint64_t kByHash = 2;
  name = name.substr(0, name.rfind('.'));
  return Message()
      .Number(pb::RegionSpecifier::kType, kByHash)
      .Bytes(pb::RegionSpecifier::kValue, name.substr(name.rfind('.') + 1));
}

// Returns whether the region had a place to split at.
bool Split(Regions& regions, const Region& region, std::optional<std::string_view> row) {
  const Reply reply =
      AskServer(regions, region, "GetRegionInfo", About(region).Number(pb::RegionInfoRequest::kMiddle, !row));
  const Fields state(reply.message);
  if (row == region.start) return true;
  if (state.Number(pb::RegionInfoResponse::kSplittable) == 0) {
    throw Error(Fault::kBusy, "the region that begins at {} still shares files with the one that it came from",
                Quoted(region.start))
        .WithRemedy("compact, and try again in a few minutes");
  }
  if (!row) row = state.FindBytes(pb::RegionInfoResponse::kMiddle);
  if (!row) return false;
  RunProcedure(regions.servers(), kSplitRegion,
               Message().Bytes(pb::SplitRequest::kRegion, region.info).Bytes(pb::SplitRequest::kRow, *row));
  return true;
}

}  // namespace

void RunProcedure(Servers& servers, Procedure procedure, Message request) {
  enum State : uint8_t { kUnknown, kRunning, kFinished };
  const Nonce nonce = Nonce::Random();
  request.Number(procedure.nonce_field, nonce.group).Number(procedure.nonce_field + 1, nonce.number);
  const uint64_t id = Fields(servers.AskMaster(procedure.method, request).message).Number(pb::Wrapper::kOnly);
  Poll([&] {
    const Reply reply = servers.AskMaster("getProcedureResult", Message().Number(pb::Wrapper::kOnly, id));
    const Fields result(reply.message);
    if (const auto failure =
            result.Inner(pb::ProcedureResult::kException).FindBytes(pb::ForeignException::kException)) {
      ThrowException(*failure);
    }
    const uint64_t state = result.Number(pb::ProcedureResult::kState);
    if (state == kUnknown) throw Error(Fault::kIo, "the master no longer knows how {} ended", procedure.method);
    return state == kFinished;
  });
}

std::vector<RegionInfo> DescribeRegions(Regions& regions) {
  const std::vector<Region> listed = ListRegions(regions);
  std::vector<RegionInfo> infos(listed.size());
  std::map<std::string_view, RegionInfo*> by_name;
  std::set<Address> servers;
  for (size_t index = 0; const Region& region : listed) {
    RegionInfo& info = infos[index++] = {region.start, region.stop};
    if (!region.open || !region.server) continue;
    info.server = region.server->ToString();
    by_name[region.name] = &info;
    servers.insert(*region.server);
  }
  for (const Address& server : servers) {
    try {
      const Reply reply = regions.servers().Call(server, Service::kAdmin, "GetRegionLoad",
                                                 Message().Add(pb::Wrapper::kOnly, regions.table().Encode()),
                                                 ForOneAttempt(Deadline::max()));
      for (const std::string_view message : Fields(reply.message).All(pb::Wrapper::kOnly)) {
        const Fields load(message);
        const auto found = by_name.find(load.Inner(pb::RegionLoad::kRegion).Bytes(pb::RegionSpecifier::kValue));
        if (found == by_name.end()) continue;
        found->second->files = load.Number(pb::RegionLoad::kFiles);
        found->second->bytes = load.Number(pb::RegionLoad::kMegabytes) << 20;
      }
    } catch (const Error& error) {
      // The list is most wanted when a server is down.
      if (!IsPassing(error)) throw;
    }
  }
  return infos;
}

void FlushRegions(Regions& regions) {
  ForEachRegion(regions, [&](const Region& region) { AskServer(regions, region, "FlushRegion", About(region)); });
}

void CompactRegions(Regions& regions) {
  FlushRegions(regions);
  ForEachRegion(regions, [&](const Region& region) {
    const auto is_idle = [&] {
      const Reply reply =
          AskServer(regions, region, "GetRegionInfo", About(region).Number(pb::RegionInfoRequest::kCompaction, 1));
      return Fields(reply.message).Number(pb::RegionInfoResponse::kCompaction) == 0;
    };
    // One that is under way would keep its files out of this one.
    Poll(is_idle);
    AskServer(regions, region, "CompactRegion", About(region).Number(pb::CompactRequest::kMajor, 1));
    Poll(is_idle);
  });
}

void SplitRegions(Regions& regions, std::optional<std::string_view> row) {
  if (row) {
    CheckRowKey(*row);
    regions.At({*row}, [&](const Region& region, Deadline /*deadline*/) { Split(regions, region, row); });
    return;
  }
  bool any = false;
  ForEachRegion(regions, [&](const Region& region) { any |= Split(regions, region, std::nullopt); });
  if (!any)
    throw Error(Fault::kInvalid, "no region is large enough to have a middle").WithRemedy("name a row: split ROW");
}

void MergeRegions(Regions& regions, std::string_view row) {
  const std::vector<Region> listed = ListRegions(regions);
  if (listed.size() < 2) throw Error(Fault::kInvalid, "the table has only one region");
  const auto second = std::ranges::lower_bound(listed.begin() + 1, listed.end() - 1, row, {}, &Region::start);
  RunProcedure(regions.servers(), kMergeRegions,
               Message()
                   .Add(pb::Wrapper::kOnly, RegionByHash(std::prev(second)->name))
                   .Add(pb::Wrapper::kOnly, RegionByHash(second->name)));
}

}  // namespace cellfs::hbase
