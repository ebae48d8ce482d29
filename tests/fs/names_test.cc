#include "fs/text/names.h"

#include <gtest/gtest.h>

#include <array>
#include <map>

#include "fs/text/bytes.h"
#include "tests/fs/error_matchers.h"
#include "tests/fs/random_text.h"

namespace cellfs {
namespace {

using enum KeyKind;

void ExpectPair(std::string_view key, std::string_view name, KeyKind kind) {
  EXPECT_EQ(NameOfKey(key, kind), name);
  EXPECT_EQ(std::get<std::string>(KeyOfName(name, kind)), key);
}

TEST(Names, OrdinaryKeysAreTheirOwnNames) {
  for (const char* key : {"alice@example.com", "a b", "100%", "a%20b", "赵", ".hidden", "...", "a%2fb", "a@01", "%~"}) {
    ExpectPair(key, key, kRow);
    ExpectPair(key, key, kQualifier);
  }
}

TEST(Names, OffendingBytesAndEveryPercentAreEscaped) {
  ExpectPair("a/b", "a%2Fb", kRow);
  ExpectPair("50%/é\n", "50%25%2Fé%0A", kRow);
  ExpectPair("\xff\x7f\xc3", "%FF%7F%C3", kRow);
  ExpectPair("\xed\xa0\x80", "%ED%A0%80", kRow);
  ExpectPair(".", "%2E", kRow);
  ExpectPair("..", "%2E%2E", kRow);
  ExpectPair("@help@", "%40help@", kRow);
}

TEST(Names, OnlyQualifiersAvoidVersionNames) {
  ExpectPair("backup@2024", "backup@2024", kRow);
  ExpectPair("backup@2024", "backup%402024", kQualifier);
  ExpectPair("a@@", "a@%40", kQualifier);
  ExpectPair("@", "%40", kQualifier);
}

TEST(Names, AKeyThatIsAnotherKeysNameMovesOn) {
  ExpectPair("a%2Fb", "a%252Fb", kRow);
  ExpectPair("a%252Fb", "a%25252Fb", kRow);
  ExpectPair("", "%", kQualifier);
  ExpectPair("%", "%25", kQualifier);
  ExpectPair("%25", "%2525", kQualifier);
  ExpectPair("%", "%", kRow);
}

TEST(Names, ImpossibleNamesAreRefused) {
  for (const char* name : {"", ".", "..", "@help", "a/b", "q@", "q@12"}) {
    EXPECT_THAT([&] { KeyOfName(name, kQualifier); }, FailsWith(Fault::kInvalid)) << name;
  }
  EXPECT_THAT([] { KeyOfName(std::string(256, 'a'), kRow); }, FailsWith(Fault::kNameTooLong));
}

TEST(Names, RawBytesAreRefusedWithTheRightSpelling) {
  const auto open = [] { KeyOfName("a\tb\xff", kRow); };
  EXPECT_THAT(open, FailsWith(Fault::kBadName));
  EXPECT_THAT(open, testing::Throws<Error>(testing::Property(&Error::remedy, "spell it a%09b%FF")));
}

TEST(Names, LongKeysAreShortenedWithRoomForATimestamp) {
  ExpectPair(std::string(255, 'a'), std::string(255, 'a'), kRow);
  const std::string name = NameOfKey(std::string(256, 'a'), kRow);
  EXPECT_EQ(name, std::string(192, 'a') + "%~02d7160d77e18c6447be80c2e355c7ed43885452");
  EXPECT_LE(name.size() + std::string_view("@9223372036854775807").size(), 255U);
  EXPECT_EQ(std::get<ShortName>(KeyOfName(name, kRow)).prefix, std::string(192, 'a'));
}

TEST(Names, AKeyThatLooksShortenedIsEscaped) {
  const std::string key = NameOfKey(std::string(300, 'a'), kRow);
  ExpectPair(key, std::string(key).insert(key.find('%') + 1, "25"), kRow);
}

TEST(Names, VersionNamesHaveCanonicalTimestamps) {
  const auto parts = [](std::string_view cell, std::optional<Timestamp> timestamp) {
    return testing::Optional(testing::FieldsAre(cell, timestamp));
  };
  EXPECT_THAT(ParseVersionName("a@b@9223372036854775807"), parts("a@b", kEndOfTime));
  EXPECT_THAT(ParseVersionName("q@0"), parts("q", 0));
  EXPECT_THAT(ParseVersionName("q@"), parts("q", std::nullopt));
  for (const char* name : {"q", "@", "@1", "q@01", "q@-1", "q@+1", "q@1x", "q@9223372036854775808"}) {
    EXPECT_FALSE(ParseVersionName(name)) << name;
  }
}

class NameProperties : public testing::TestWithParam<KeyKind> {
 protected:
  // Mostly short, so that chains and near misses come up, and else near the limits of a name and of a key.
  std::string RandomBytes() {
    static constexpr auto kPieces = std::to_array<std::string_view>(
        {"%", "%", "25", "2F", "40", "2E", "/", "@", ".", "1", "0", "a", "é", "😀", "~"});
    static constexpr auto kPadding = std::to_array<size_t>({0, 0, 0, 0, 0, 185, 248, kMaxKeySize - 24});
    return std::string(kPadding.at(random_() % kPadding.size()), 'x') + RandomText(random_, kPieces, 6);
  }

  static void ExpectOpens(const std::string& name, const std::string& key) {
    const auto found = KeyOfName(name, GetParam());
    if (const auto* shortened = std::get_if<ShortName>(&found)) {
      EXPECT_TRUE(key.starts_with(shortened->prefix)) << name;
    } else {
      EXPECT_EQ(std::get<std::string>(found), key) << name;
    }
  }

 private:
  std::mt19937 random_{1};
};

TEST_P(NameProperties, EachKeyHasOneNameThatOpensIt) {
  std::map<std::string, size_t> key_hashes;
  for (int round = 0; round < 5000; ++round) {
    std::string key = RandomBytes();
    if (key.empty() && GetParam() == kRow) continue;
    // Each name is also tried as a key.
    for (int link = 0; link < 3; ++link) {
      const std::string name = NameOfKey(key, GetParam());
      ASSERT_TRUE(name.size() <= 255 && IsPrintable(name)) << Quoted(key);
      ExpectOpens(name, key);
      const size_t hash = std::hash<std::string>()(key);
      ASSERT_EQ(key_hashes.emplace(name, hash).first->second, hash) << name;
      key = name;
    }
  }
}

TEST_P(NameProperties, EachNameThatCanBeCreatedListsAsTyped) {
  int created = 0;
  for (int round = 0; round < 20000; ++round) {
    const std::string name = RandomBytes();
    try {
      ASSERT_EQ(NameOfKey(std::get<std::string>(KeyOfName(name, GetParam())), GetParam()), name);
      ++created;
    } catch (const Error&) {
      ASSERT_TRUE(name.empty() || NameOfKey(name, GetParam()) != name) << Quoted(name);
    }
  }
  EXPECT_GT(created, 5000);
}

INSTANTIATE_TEST_SUITE_P(Kinds, NameProperties, testing::Values(kRow, kQualifier));

}  // namespace
}  // namespace cellfs
