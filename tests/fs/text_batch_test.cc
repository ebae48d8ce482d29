#include "fs/records/text_batch.h"

#include <gtest/gtest.h>

#include <array>

#include "fs/records/value_writer.h"
#include "tests/fs/random_text.h"

namespace cellfs {
namespace {

TEST(TextBatch, SpellsEveryFieldAsItsFormatDoes) {
  static constexpr auto kPieces = std::to_array<std::string_view>(
      {"plain", "0123456789012345678901234567890123456789", "a", " ", "'", "$'", "\"", "=", "-5", ",", "\\", "é"});
  for (const auto& [syntax, plain] : {std::pair(FieldSyntax::kCsv, kPlainCsv), std::pair(FieldSyntax::kTsv, kPlainTsv),
                                      std::pair(FieldSyntax::kJson, kPlainJson)}) {
    std::mt19937 random(1);
    std::string expected;
    std::string made;
    TextBatch text(made);
    for (int count = 0; count < 50'000; ++count) {
      // Long plain stretches in between, so that fields meet the end of the batch at every place.
      const std::string field =
          count % 1000 < 800 ? std::string(1 + (random() % 511), 'x') : RandomText(random, kPieces, 3);
      AppendField(expected, field, syntax);
      const bool added =
          syntax == FieldSyntax::kJson ? text.AddQuotedIfPlain(field, plain) : text.AddIfPlain(field, plain);
      if (!added) AppendField(text.Flush(), field, syntax);
    }
    EXPECT_TRUE(text.Flush() == expected);
  }
}

}  // namespace
}  // namespace cellfs
