// The codings on disk, at the ends of their ranges. An overflow shows under the sanitizers.
#include <gmock/gmock.h>

#include "store/format/block.h"
#include "store/format/extents.h"

namespace cellfs {
namespace {

TEST(Format, PacksAsFarApartAsCanBeAreReadAsWritten) {
  const StoredValue value{{{FileId{INT64_MAX}}, {FileId{uint64_t{INT64_MAX} + 1}}, {FileId{1}}, {FileId{UINT64_MAX}}}};
  Encoder out;
  value.Encode(out);
  EXPECT_EQ(StoredValue::Decode(out.view()).extents, value.extents);
}

TEST(Format, TimesAsFarApartAsCanBeAreReadAsWritten) {
  for (const Timestamp commit : {Timestamp{1}, kEndOfTime, INT64_MIN}) {
    for (const Timestamp timestamp : {Timestamp{-2}, Timestamp{0}, kEndOfTime}) {
      Entry entry = Entry::Of(EntryType::kPut, "r");
      entry.sequence.commit = commit;
      entry.timestamp = timestamp;
      Encoder out;
      EncodeBody(entry, out);
      Decoder in(out.view());
      DecodeBody(in, commit, 0, entry);
      EXPECT_EQ(entry.timestamp, timestamp);
    }
  }
}

}  // namespace
}  // namespace cellfs
