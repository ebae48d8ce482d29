// A MemStore beside a sorted list, at sizes that give its tree several levels.
#include "store/region/memstore.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>
#include <thread>

namespace cellfs {
namespace {

constexpr FamilyId kFamily{1};

struct OwnedKey {
  std::string row;
  std::string qualifier;
  Timestamp commit = 0;

  [[nodiscard]] Key key() const { return {row, Slot::kCell, qualifier, {commit, 0}}; }
  bool operator<(const OwnedKey& other) const { return Compare(key(), other.key()) < 0; }
};

void AddKey(MemStore& store, const OwnedKey& key) {
  Encoder body;
  EncodeBody(Entry::Of(EntryType::kPut, key.row, key.qualifier), body);
  store.Add(kFamily, key.row, body.view(), key.commit);
}

// By what all rows begin with, and how many rows and qualifiers there are.
class MemStoreOfShape : public testing::TestWithParam<std::tuple<std::string, int, int>> {
 protected:
  OwnedKey AnyKey(Timestamp commit) {
    const auto& [start, rows, qualifiers] = GetParam();
    return {fmt::format("{}{}", start, random() % rows), std::to_string(random() % qualifiers), commit};
  }

  std::mt19937 random{1};
  MemStore store{{}, 1};
};

TEST_P(MemStoreOfShape, FindsWhatASortedListDoes) {
  constexpr Timestamp kEntries = 20'000;
  std::set<OwnedKey> keys;
  for (Timestamp commit = 1; commit <= kEntries; ++commit) AddKey(store, *keys.insert(AnyKey(commit)).first);
  MemCursor cursor(store, kFamily);
  const auto is_at = [&](auto at) {
    return at == keys.end() ? !cursor.entry() : cursor.entry() && Compare(*cursor.entry(), at->key()) == 0;
  };
  cursor.Seek({});
  for (auto at = keys.begin(); at != keys.end(); ++at, cursor.Next()) ASSERT_TRUE(is_at(at));
  EXPECT_EQ(cursor.RowBefore(std::nullopt), keys.rbegin()->row);

  for (int round = 0; round < 2000; ++round) {
    const OwnedKey key = AnyKey(static_cast<Timestamp>(random() % kEntries));
    const auto row = keys.lower_bound({key.row, "", kEndOfTime});
    ASSERT_EQ(cursor.RowBefore(key.row), row == keys.begin() ? std::nullopt : std::optional(std::prev(row)->row));
    const auto at = keys.lower_bound(key);
    cursor.Seek(key.key());
    ASSERT_TRUE(is_at(at));
    if (at == keys.end()) continue;
    const OwnedKey later =
        round % 2 == 0 ? OwnedKey{at->row, at->qualifier, kBeforeHistory.commit} : AnyKey(kEntries / 2);
    if (!(*at < later)) continue;
    cursor.SkipTo(later.key());
    ASSERT_TRUE(is_at(keys.lower_bound(later)));
  }
}

TEST_P(MemStoreOfShape, ShowsAConcurrentReaderAllThatWasAddedBeforeItLooked) {
  std::vector<OwnedKey> keys(20'000);
  std::ranges::generate(keys, [this, commit = 0]() mutable { return AnyKey(++commit); });
  AddKey(store, keys.front());
  std::atomic<size_t> added = 1;
  const std::jthread writer([&] {
    for (; added < keys.size(); ++added) AddKey(store, keys[added]);
  });
  MemCursor cursor(store, kFamily);
  do {
    const Key key = keys[random() % added].key();
    cursor.Seek(key);
    ASSERT_TRUE(cursor.entry() && Compare(*cursor.entry(), key) == 0);
  } while (added < keys.size());
}

INSTANTIATE_TEST_SUITE_P(Rows, MemStoreOfShape,
                         testing::Values(std::tuple("", 100'000, 2), std::tuple("a long start", 5000, 5),
                                         std::tuple("", 3, 10'000), std::tuple("", 5, 3)));

}  // namespace
}  // namespace cellfs
