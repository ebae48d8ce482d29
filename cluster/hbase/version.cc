#include "cluster/hbase/version.h"

#include <cstring>

#include "cluster/hbase/wire/fields.h"

namespace cellfs::hbase {

std::string AskVersion(Servers& servers) {
  constexpr uint64_t kOnlyVersion = 0;
  const Reply reply = servers.AskMaster("GetClusterStatus", Message().Number(pb::Wrapper::kOnly, kOnlyVersion));
  return std::string(
      Fields(reply.message).Inner(pb::Wrapper::kOnly).Inner(pb::Wrapper::kOnly).Bytes(pb::Wrapper::kOnly));
}

void CheckWritable(std::string_view version) {
  constexpr const char* kFirstWritable = "2.4.3";
  if (strverscmp(std::string(version).c_str(), kFirstWritable) >= 0) return;
  throw Error(Fault::kNotSupported, "writing needs HBase {} or later, and this is {}", kFirstWritable, Quoted(version))
      .WithRemedy("mount it without -o rw");
}

}  // namespace cellfs::hbase
