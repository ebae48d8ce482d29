#pragma once

#include <cstdint>
#include <string_view>

// A dump (@cells.jsonl) is a header, a record for each version, and an end record:
//
//   {"format":"cellfs-cells","version":1,"timestamp_unit":"microseconds","families":[{"name":"info",...}]}
//   {"row":"alice","column":"info:city","ts":1,"ttl":"90s","mode":384,"uid":1,"gid":1,"mtime_ns":5,"value":"Paris"}
//   {"row":"alice","column":"info:film","ts":2,"size":9000000,"value":"the first part"}
//   {"more":"the next part, and so on until there are as many bytes as size says"}
//   {"end":true,"cells":2}
//
// It holds no table name, commit number or inode, so equal tables give equal dumps.

namespace cellfs {

inline constexpr std::string_view kDumpFormat = "cellfs-cells";
inline constexpr int kDumpVersion = 1;
// At six bytes for each control byte, a part still fits in a record.
inline constexpr uint64_t kDumpPartSize = 8 << 20;

}  // namespace cellfs
