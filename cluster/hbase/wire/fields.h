#pragma once

#include <cstdint>

// The numbers of the fields that cellfs uses in HBase's protobuf messages.
namespace cellfs::hbase::pb {

// clang-format off
// Connections.
struct ConnectionHeader { enum : uint8_t { kUser = 1, kService = 2, kCodec = 3, kVersion = 5 }; };
struct VersionInfo { enum : uint8_t { kVersion = 1, kUrl, kRevision, kUser, kDate, kChecksum, kMajor, kMinor }; };
struct RequestHeader { enum : uint8_t { kCallId = 1, kMethod = 3, kHasRequest = 4, kCellBlock = 5, kTimeout = 7 }; };
struct ResponseHeader { enum : uint8_t { kCallId = 1, kException = 2, kCellBlock = 3 }; };
struct Exception { enum : uint8_t { kClass = 1, kTrace = 2, kDoNotRetry = 5 }; };

// Small parts of many messages.
struct Wrapper { enum : uint8_t { kOnly = 1 }; };  // Any message of which only the first field matters.
struct Pair { enum : uint8_t { kName = 1, kValue = 2 }; };  // Also a filter or comparator, by its class.
struct TableName { enum : uint8_t { kNamespace = 1, kQualifier = 2 }; };
struct ServerName { enum : uint8_t { kHost = 1, kPort = 2 }; };
struct RegionInfo { enum : uint8_t { kStart = 3, kStop = 4, kSplit = 6, kReplica = 7 }; };
struct RegionLocation { enum : uint8_t { kRegion = 1, kServer = 2 }; };
struct RegionSpecifier { enum : uint8_t { kType = 1, kValue = 2 }; };
struct TimeRange { enum : uint8_t { kFrom = 1, kTo = 2 }; };

// Reads.
struct Column { enum : uint8_t { kFamily = 1, kQualifier = 2 }; };
struct Cell { enum : uint8_t { kRow = 1, kFamily, kQualifier, kTimestamp, kType, kValue }; };
struct Result { enum : uint8_t { kCell = 1, kCellCount = 2 }; };
struct Get {
  enum : uint8_t { kRow = 1, kColumn = 2, kAttribute = 3, kFilter = 4, kTimeRange = 5, kVersions = 6, kStoreLimit = 8 };
};
struct GetRequest { enum : uint8_t { kRegion = 1, kGet = 2 }; };
struct Scan {
  enum : uint8_t { kColumn = 1, kAttribute = 2, kStart = 3, kStop = 4, kFilter = 5, kTimeRange = 6, kVersions = 7,
                   kCacheBlocks = 8, kBatch = 9, kResultSize = 10, kReversed = 15, kIncludeStart = 21, kIncludeStop = 22 };
};
struct ScanRequest {
  enum : uint8_t { kRegion = 1, kScan = 2, kScanner = 3, kResults = 4, kClose = 5, kSequence = 6, kPartials = 7,
                   kHeartbeats = 8, kRowLimit = 11 };
};
struct ScanResponse { enum : uint8_t { kScanner = 2, kMore = 3, kPartial = 7, kMoreInRegion = 8 }; };

// Filters.
struct FilterList { enum : uint8_t { kOperator = 1, kFilter = 2 }; };
struct KeyRange { enum : uint8_t { kFirst = 1, kIncludeFirst, kLast, kIncludeLast }; };  // Of rows or of columns.
struct CompareFilter { enum : uint8_t { kOperator = 1, kComparator = 2 }; };
struct ValueTest { enum : uint8_t { kFamily = 1, kQualifier, kOperator, kComparator, kRequired, kNewest }; };

// Writes.
struct Mutation { enum : uint8_t { kRow = 1, kType = 2, kAttribute = 5, kCellCount = 8, kNonce = 9 }; };
struct Condition { enum : uint8_t { kRow = 1, kFamily, kQualifier, kOperator, kComparator, kTimeRange, kFilter }; };
struct Action { enum : uint8_t { kIndex = 1, kMutation = 2, kGet = 3 }; };
struct RegionAction { enum : uint8_t { kRegion = 1, kAtomic = 2, kAction = 3, kCondition = 4 }; };
struct MultiRequest { enum : uint8_t { kRegionAction = 1, kNonceGroup = 2 }; };
struct ActionResult { enum : uint8_t { kIndex = 1, kResult = 2, kException = 3 }; };
struct RegionActionResult { enum : uint8_t { kAction = 1, kException = 2, kProcessed = 3 }; };

// Schemas and administration.
struct TableSchema { enum : uint8_t { kName = 1, kAttribute = 2, kFamily = 3 }; };
struct FamilySchema { enum : uint8_t { kName = 1, kAttribute = 2, kConfiguration = 3 }; };
struct TableRequest { enum : uint8_t { kTable = 1, kFamily = 2 }; };  // To add, change or delete a family.
struct DescriptorsRequest { enum : uint8_t { kTable = 1, kSystemTables = 3 }; };
struct SplitRequest { enum : uint8_t { kRegion = 1, kRow = 2 }; };
struct CompactRequest { enum : uint8_t { kMajor = 2 }; };
struct RegionInfoRequest { enum : uint8_t { kCompaction = 2, kMiddle = 3 }; };
struct RegionInfoResponse { enum : uint8_t { kCompaction = 2, kSplittable = 4, kMiddle = 6 }; };
struct RegionLoad { enum : uint8_t { kRegion = 1, kFiles = 3, kMegabytes = 5 }; };
struct ProcedureResult { enum : uint8_t { kState = 1, kException = 5 }; };
struct ForeignException { enum : uint8_t { kException = 2 }; };
struct ClusterStatus { enum : uint8_t { kLiveServer = 2 }; };
struct LiveServer { enum : uint8_t { kName = 1, kLoad = 2 }; };
struct ServerLoad { enum : uint8_t { kReportTime = 8 }; };
// clang-format on

}  // namespace cellfs::hbase::pb
