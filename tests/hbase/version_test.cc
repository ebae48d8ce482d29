#include "cluster/hbase/version.h"

#include <gmock/gmock.h>

#include "tests/fs/error_matchers.h"

namespace cellfs::hbase {
namespace {

TEST(HBaseVersion, OneThatIgnoresConditionsIsNotWritable) {
  for (const char* old : {"2.3.7", "2.4.2", "2.4.0-SNAPSHOT", ""}) {
    EXPECT_THAT([&] { CheckWritable(old); }, FailsWith(Fault::kNotSupported, "2.4.3")) << old;
  }
  for (const char* good : {"2.4.3", "2.4.18", "2.6.4-hadoop3", "2.10.0", "3.0.0-beta-1"}) {
    EXPECT_NO_THROW(CheckWritable(good)) << good;
  }
}

}  // namespace
}  // namespace cellfs::hbase
