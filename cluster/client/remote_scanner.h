#pragma once

#include "cluster/client/remote_source.h"

namespace cellfs {

// Each reads from one server after another. The first goes on exactly where it was if a server fails.
std::unique_ptr<Scanner> MakeRemoteScanner(std::shared_ptr<RemoteSource> source, ScanSpec spec);
std::unique_ptr<RawScanner> MakeRemoteRawScanner(std::shared_ptr<RemoteSource> source, const ScanSpec& spec);

}  // namespace cellfs
