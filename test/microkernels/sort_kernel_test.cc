// The ordering kernels of every ISA that this CPU runs, with a guard page just past their padding.
#include <algorithm>
#include <numeric>

#include "microkernels/ordering/kernels.h"
#include "test/support/guarded_buffer.h"
#include "test/support/int64_reference.h"
#include "test/support/kernel_cases.h"
#include "test/support/ordering_reference.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

using Keys = std::vector<int32_t>;

class SortKernelTest : public testing::TestWithParam<KernelCase> {
 protected:
  // Each array number has its own pages.
  int32_t* Place(size_t array, Keys keys) const {
    static const GuardedBuffer pages[] = {GuardedBuffer(8192), GuardedBuffer(8192),
                                          GuardedBuffer(8192), GuardedBuffer(8192)};
    keys.resize(keys.size() + size_t{lutra_slack_vectors} * kernel_.lanes, 0x5A5A5A5A);
    auto* placed =
        reinterpret_cast<int32_t*>(pages[array].At(GuardedBuffer::Edge::kEnd, 4 * keys.size()));
    std::copy(keys.begin(), keys.end(), placed);
    return placed;
  }

  static Keys RandomKeys(size_t count) {
    const Pattern patterns[] = {Pattern::kMixed, Pattern::kCluster, Pattern::kFew,
                                Pattern::kAnyBits, Pattern::kFalling};
    const std::vector<Bits> bits = MakeRow(patterns[count % 5], kInt32, count, count);
    return {bits.begin(), bits.end()};
  }

  static Keys CountingFrom(int32_t first, size_t count) {
    Keys indices(count);
    std::iota(indices.begin(), indices.end(), first);
    return indices;
  }

  // The keys that pass the test, and their indices.
  template <typename Test>
  static std::pair<Keys, Keys> Filter(const Keys& keys, Test passes) {
    std::pair<Keys, Keys> kept;
    for (size_t i = 0; i < keys.size(); i++) {
      if (!passes(keys[i])) continue;
      kept.first.push_back(keys[i]);
      kept.second.push_back(static_cast<int32_t>(i) + 7);
    }
    return kept;
  }

  static void ExpectHolds(lutra_keyed run, size_t count, const std::pair<Keys, Keys>& expected) {
    ASSERT_EQ(Keys(run.keys, run.keys + count), expected.first);
    if (run.indices != nullptr) {
      ASSERT_EQ(Keys(run.indices, run.indices + count), expected.second);
    }
  }

  // By the formula of struct lutra_key_format.
  [[nodiscard]] Keys MergedKeys(const std::vector<Bits>& elements,
                                const lutra_key_format& format) const {
    Keys keys;
    const size_t spare = 32 - 8 * OperandSize(kernel_.key.a);
    for (const Bits element : elements) {
      const Bits x = element << spare;
      int32_t key = static_cast<int32_t>((x >> 31 ? x ^ format.fold : x) - format.offset) >> spare;
      key = key == format.zero_keys[0] ? format.zero_keys[1] : std::min(key, format.nan_key);
      keys.push_back(key ^ format.flip);
    }
    return keys;
  }

  const lutra_kernel& kernel_ = *GetParam().kernel;
  const size_t network_ = size_t{lutra_network_vectors} * kernel_.lanes;
};

#define SORT_KERNEL_TEST(Suite, operation)                                                  \
  using Suite = SortKernelTest; /* NOLINT(bugprone-macro-parentheses) */                    \
  INSTANTIATE_TEST_SUITE_P(All, Suite, testing::ValuesIn(KernelsOf("ordering", operation)), \
                           TestName);                                                       \
  TEST_P(Suite, AtEveryLength)

SORT_KERNEL_TEST(SortShortTest, lutra_ordering_sort_short) {
  const GuardedBuffer pages(4096);
  for (size_t count = 1; count <= network_; count++) {
    Keys keys = RandomKeys(count);
    const Bytes bytes = Pack(kFp32, {keys.begin(), keys.end()});
    auto* sorted = reinterpret_cast<int32_t*>(pages.EndingWith(bytes));
    GetParam().As<lutra_sort_short_fn>()(count, sorted, nullptr, sorted, nullptr);
    std::sort(keys.begin(), keys.end());
    ASSERT_EQ(Keys(sorted, sorted + count), keys);
    const lutra_key_format floats = RandomKeyFormat(4, 1);
    Bytes elements(bytes.size());
    GetParam().As<lutra_sort_short_fn>()(count, pages.EndingWith(bytes), &floats, elements.data(),
                                         &floats);
    ASSERT_EQ(elements, Expected({Kind::kSort, kFp32, {count}}, Unpack(kFp32, bytes)).values);
  }
}

SORT_KERNEL_TEST(ArgsortShortTest, lutra_ordering_argsort_short) {
  for (size_t count = 1; count <= network_; count++) {
    const Keys keys = RandomKeys(count);
    const int32_t first = count % 3 ? 7 : 0;
    Keys indices = CountingFrom(first, count);
    int32_t* result = Place(0, keys);
    GetParam().As<lutra_argsort_short_fn>()(count, result,
                                            first == 0 ? nullptr : Place(1, indices));
    std::stable_sort(indices.begin(), indices.end(),
                     [&](int32_t a, int32_t b) { return keys[a - first] < keys[b - first]; });
    ASSERT_EQ(Keys(result, result + count), indices);
  }
}

SORT_KERNEL_TEST(RankRowsTest, lutra_ordering_rank_rows) {
  for (size_t length = 1; length <= 32; length++) {
    const size_t count = (1 + 100 / length) * length;
    const Keys padded = RandomKeys(count + 2 * length);
    const int32_t* keys = padded.data() + length;
    Keys positions(count), order = CountingFrom(0, count);
    for (size_t i = 0; i < count; i++) positions[i] = static_cast<int32_t>(i % length);
    for (int32_t* row = order.data(); row != order.data() + count; row += length)
      std::stable_sort(row, row + length, [&](int32_t a, int32_t b) { return keys[a] < keys[b]; });
    int32_t* places = Place(2, Keys(count));
    GetParam().As<lutra_rank_rows_fn>()(count, length, Place(0, padded) + length,
                                        Place(1, positions), places);
    for (size_t i = 0; i < count; i++) ASSERT_EQ(static_cast<size_t>(places[order[i]]), i);
  }
}

SORT_KERNEL_TEST(KeyRangeTest, lutra_ordering_key_range) {
  for (size_t count = 1; count <= 140; count++) {
    const Keys keys = RandomKeys(count);
    const lutra_key_range range = GetParam().As<lutra_key_range_fn>()(count, Place(0, keys));
    ASSERT_EQ(range.low, *std::min_element(keys.begin(), keys.end()));
    ASSERT_EQ(range.high, *std::max_element(keys.begin(), keys.end()));
  }
}

SORT_KERNEL_TEST(CollectTest, lutra_ordering_collect) {
  for (size_t count = 1; count <= 200; count++) {
    const Keys keys = RandomKeys(count);
    const lutra_key_range range = {count % 3 ? std::min(keys[0], keys.back()) : INT32_MIN,
                                   count % 4 ? std::max(keys[0], keys.back()) : INT32_MAX};
    const auto expected =
        Filter(keys, [&](int32_t key) { return key >= range.low && key <= range.high; });
    const Keys room(expected.first.size());
    const lutra_keyed to = {Place(1, room), count % 7 ? Place(2, room) : nullptr};
    ExpectHolds(to, GetParam().As<lutra_collect_fn>()(count, Place(0, keys), 7, range, to),
                expected);
  }
}

SORT_KERNEL_TEST(TallyTest, lutra_ordering_tally) {
  for (size_t count = 1; count <= 140; count++) {
    const Keys keys = RandomKeys(count);
    // The last is what fills the padding.
    const int32_t wanted[lutra_tallied_keys] = {keys[0], keys.back(), keys[count / 2], 0x5A5A5A5A};
    size_t counts[lutra_tallied_keys] = {0, 1, 2, 3};
    GetParam().As<lutra_tally_fn>()(count, Place(0, keys), wanted, counts);
    for (size_t i = 0; i < lutra_tallied_keys; i++)
      ASSERT_EQ(counts[i], i + std::count(keys.begin(), keys.end(), wanted[i])) << count;
  }
}

SORT_KERNEL_TEST(PartitionTest, lutra_ordering_partition) {
  for (size_t count = 1; count <= 300; count++) {
    const Keys keys = RandomKeys(count);
    const int32_t pivot = keys[count / 3];
    const auto below = Filter(keys, [&](int32_t key) { return key < pivot; });
    const Keys room(below.first.size());
    const lutra_keyed run = {Place(0, keys),
                             count % 3 ? Place(1, CountingFrom(7, count)) : nullptr};
    const lutra_keyed front = {Place(2, room), count % 3 ? Place(3, room) : nullptr};
    const size_t moved = GetParam().As<lutra_partition_fn>()(count, run, pivot, front);
    ExpectHolds(front, moved, below);
    ExpectHolds(run, count - moved, Filter(keys, [&](int32_t key) { return key >= pivot; }));
  }
}

SORT_KERNEL_TEST(LeastKeysTest, lutra_ordering_least_keys) {
  const auto type = DrawnAs(kernel_.key.a);
  const GuardedBuffer pages(8192);
  for (uint64_t seed = 0; seed < 36; seed++) {
    const size_t groups = seed % 3 + 1, lanes = kernel_.lanes, group = lutra_group_vectors * lanes;
    const lutra_key_format format = RandomKeyFormat(OperandSize(kernel_.key.a), seed);
    const std::vector<Bits> elements = MakeRow(kPatterns[seed / 4], type, groups * group, seed);
    const Keys keys = MergedKeys(elements, format);
    Keys expected(groups * lanes, INT32_MAX);
    int32_t* minima = Place(0, expected);
    for (size_t i = 0; i < keys.size(); i++) {
      int32_t& least = expected[i / group * lanes + i % lanes];
      least = std::min(least, keys[i]);
    }
    GetParam().As<lutra_least_keys_fn>()(groups, pages.EndingWith(Pack(type, elements)), &format,
                                         minima);
    ASSERT_EQ(Keys(minima, minima + expected.size()), expected) << seed;
  }
}

SORT_KERNEL_TEST(SearchTest, lutra_ordering_search) {
  const auto type = DrawnAs(kernel_.key.a);
  const GuardedBuffer pages(8192);
  for (size_t length = 0; length <= 70; length++) {
    const lutra_key_format format = RandomKeyFormat(OperandSize(kernel_.key.a), length);
    std::vector<Bits> sequence = MakeRow(Pattern::kMixed, type, length, length);
    const auto rank = [&](Bits element) { return MergedKeys({element}, format)[0] ^ format.flip; };
    std::sort(sequence.begin(), sequence.end(), [&](Bits a, Bits b) { return rank(a) < rank(b); });
    const Keys sorted = MergedKeys(sequence, format);
    const Keys keys = MergedKeys(MakeRow(Pattern::kMixed, type, 2 * length + 1, length), format);
    Keys expected;
    for (const int32_t key : keys) {
      const auto counts = [&](int32_t element) { return (element < key) != (format.flip != 0); };
      expected.push_back(static_cast<int32_t>(std::count_if(sorted.begin(), sorted.end(), counts)));
    }
    int32_t* counts = Place(1, Keys(keys.size()));
    GetParam().As<lutra_search_fn>()(keys.size(), Place(0, keys), length,
                                     pages.EndingWith(Pack(type, sequence)), &format, counts);
    ASSERT_EQ(Keys(counts, counts + keys.size()), expected) << length;
  }
}

template <typename T>
T* AtGuardPage(const GuardedBuffer& pages, const std::vector<T>& elements) {
  auto* placed =
      reinterpret_cast<T*>(pages.At(GuardedBuffer::Edge::kEnd, sizeof(T) * elements.size()));
  std::copy(elements.begin(), elements.end(), placed);
  return placed;
}

SORT_KERNEL_TEST(LoadWideKeysTest, lutra_ordering_load_wide_keys) {
  const GuardedBuffer elements(4096), keys(4096);
  for (uint32_t count = 0; count <= 140; count++) {
    const Wides x = MakeWideRow(Spread::kAnyBits, count, count);
    const lutra_wide_format format = {count * 0x9E3779B97F4A7C15, count % 33, count % 2 ? -1 : 0};
    int32_t* y = AtGuardPage(keys, Keys(count));
    GetParam().As<lutra_load_wide_keys_fn>()(count, AtGuardPage(elements, x), format, y);
    for (size_t i = 0; i < count; i++) ASSERT_EQ(y[i], wide_key(format, x[i])) << count;
  }
}

SORT_KERNEL_TEST(StoreWideKeysTest, lutra_ordering_store_wide_keys) {
  const GuardedBuffer elements(4096), keys(4096);
  for (uint32_t count = 0; count <= 140; count++) {
    const Keys x = RandomKeys(count);
    const lutra_wide_format format = {count * 0x9E3779B97F4A7C15, 0, count % 2 ? -1 : 0};
    int64_t* y = AtGuardPage(elements, Wides(count));
    GetParam().As<lutra_store_wide_keys_fn>()(count, AtGuardPage(keys, x), format, y);
    for (size_t i = 0; i < count; i++) ASSERT_EQ(y[i], element_of_wide_key(format, x[i])) << count;
  }
}

SORT_KERNEL_TEST(WideRangeTest, lutra_ordering_wide_range) {
  const GuardedBuffer pages(4096);
  for (size_t count = 1; count <= 200; count++) {
    const Wides x = MakeWideRow(kSpreads[count % std::size(kSpreads)], count, count);
    const lutra_wide_range range =
        GetParam().As<lutra_wide_range_fn>()(count, AtGuardPage(pages, x));
    ASSERT_EQ(range.low, *std::min_element(x.begin(), x.end()));
    ASSERT_EQ(range.high, *std::max_element(x.begin(), x.end()));
  }
}

}  // namespace
}  // namespace lutra::test
