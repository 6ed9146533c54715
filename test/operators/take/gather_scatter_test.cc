#include <algorithm>
#include <numeric>

#include "test/support/guarded_run.h"
#include "test/support/indexing_reference.h"
#include "test/support/reduction_reference.h"

namespace lutra::test {
namespace {

using reductions::RandomTensor;

constexpr std::nullopt_t kGather = std::nullopt;
constexpr lutra_scatter kReplace = lutra_scatter_replace, kAdd = lutra_scatter_add;

std::vector<Indexing> EveryKind() {
  std::vector<Indexing> kinds;
  for (const lutra_datatype index_type : {kInt32, kInt64}) {
    for (const lutra_datatype type : {kQint8, kQint16, kInt32, kInt64}) {
      kinds.push_back({kGather, type, index_type});
      kinds.push_back({kReplace, type, index_type});
    }
    for (const lutra_datatype type : TestableFloats()) kinds.push_back({kAdd, type, index_type});
    for (const lutra_datatype type : {kInt32, kInt64}) kinds.push_back({kAdd, type, index_type});
  }
  return kinds;
}

// One time in eight, an index is out of range, and then nothing may be written.
testing::AssertionResult IsRight(const Indexing& job, Random& random, const RunOptions& options) {
  const lutra_datatype type = job.datatype;
  const auto mix = reductions::kMixes[random.Next() % std::size(reductions::kMixes)];
  const Bytes read = RandomTensor(type, job.ReadSpan(), mix, random.Next()),
              before = RandomTensor(type, job.WrittenSpan(), mix, random.Next());
  const auto length = static_cast<int>(job.Length());
  Wides indices(Count(job.indices_shape));
  for (int64_t& index : indices) index = random.Between(-length, length - 1);
  if (!indices.empty() && random.Between(0, 7) == 0)
    indices[random.Next() % indices.size()] = random.Between(0, 1) == 0 ? length : -length - 1;
  const std::optional<Bytes> expected = Expected(job, read, indices, before);
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    GuardedRun run(options);
    Addresses at;
    for (const Bytes& bytes : {read, PackIndices(job.index_datatype, indices), before})
      at.emplace_back(std::copy(bytes.begin(), bytes.end(), run.Allocate(bytes.size())) -
                      bytes.size());
    const lutra_status status = run.Run(job, at);
    const uint8_t* written = at[2];
    if ((expected ? Succeeds(status) : IsInvalid(status, "indices[")) &&
        reductions::SameTensors(type, {written, written + before.size()},
                                expected.value_or(before)))
      continue;
    return testing::AssertionFailure()
           << (job.scatter ? lutra_scatter_name(*job.scatter) : "gather") << " of "
           << lutra_datatype_name(type) << testing::PrintToString(job.shape) << " at "
           << testing::PrintToString(job.indices_shape) << " along " << job.axis << " on "
           << lutra_isas[isa].name << " gave " << lutra_status_name(status);
  }
  return testing::AssertionSuccess();
}

// In any order, with gaps, and where the data is only read, with repeats.
Shape RandomStrides(Random& random, const Indexing& job) {
  Shape order(job.shape.size()), strides(order.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::swap(order[random.Next() % order.size()], order[random.Next() % order.size()]);
  size_t stride = 1;
  for (const size_t d : order) {
    stride += random.Between(0, 2) == 0;
    strides[d] = !job.scatter && random.Between(0, 5) == 0 ? 0 : stride;
    stride *= job.shape[d];
  }
  return strides;
}

TEST(GatherAndScatter, KnownValues) {
  const float x[] = {1, 2, 3, 4};
  const int32_t indices[] = {1, 1, 2, 1}, from_end[] = {-1, 0};
  const auto run = [&](const Indexing& job, const int32_t* at) {
    std::vector<float> y(job.WrittenSpan());
    EXPECT_TRUE(Succeeds(job.RunEagerly({x, at, y.data()})));
    return y;
  };
  using Floats = std::vector<float>;
  EXPECT_EQ(run({kAdd, kFp32, kInt32, {3}, {4}}, indices), (Floats{0, 7, 3}));
  EXPECT_EQ(run({kReplace, kFp32, kInt32, {3}, {4}}, indices), (Floats{0, 4, 3}));
  EXPECT_EQ(run({kReplace, kFp32, kInt32, {3, 2}, {2, 1}}, from_end), (Floats{3, 4, 0, 0, 1, 2}));
  EXPECT_EQ(run({kGather, kFp32, kInt32, {2, 2}, {2, 1}, 1}, from_end), (Floats{2, 3}));
  EXPECT_EQ(run({kGather, kFp32, kInt32, {2, 2}, {2, 1}, 0}, from_end), (Floats{3, 4, 1, 2}));
}

TEST(GatherAndScatter, AnyShapeAxisAndStrides) {
  Random random(1);
  for (Indexing job : EveryKind()) {
    for (size_t turn = 0; turn < Draws(60, 15); turn++) {
      const int rank = random.Between(1, turn % 10 == 0 ? LUTRA_MAX_DIMS : 4);
      job.shape.resize(rank);
      for (size_t& extent : job.shape) extent = random.Between(1, rank > 4 ? 2 : 5);
      if (turn % 3 == 0) job.shape.back() = random.Between(1, 40);
      job.indices_shape = job.shape;
      for (size_t& extent : job.indices_shape) extent = random.Between(0, 1) == 0 ? 1 : extent;
      job.axis = random.Between(-rank, rank - 1);
      job.indices_shape[AxisOf(job.shape, job.axis)] = random.Between(0, 9);
      job.strides = random.Between(0, 1) == 0 ? Shape() : RandomStrides(random, job);
      ASSERT_TRUE(IsRight(job, random, NthOptions(turn)));
    }
  }
}

// The fake pools run their tasks backwards, so sharing a scatter's axis would show.
TEST(GatherAndScatter, KeepTheOrderOnAnyPool) {
  const std::tuple<Shape, Shape, int32_t> cases[] = {{{7}, {30000}, 0},
                                                     {{5, 1100}, {200, 1}, 0},
                                                     {{5, 700}, {30, 700}, 0},
                                                     {{70, 9}, {70, 300}, 1},
                                                     {{3, 5, 40}, {1, 2000, 1}, 1}};
  Random random(2);
  for (Indexing job : EveryKind()) {
    for (const auto& each : cases) {
      if (random.Between(0, 3) != 0 || !IsSampled(10)) continue;
      std::tie(job.shape, job.indices_shape, job.axis) = each;
      ASSERT_TRUE(IsRight(job, random, {Mode::kEager, random.Next() % 3 ? FakePool(5) : Pool()}));
    }
  }
}

TEST(GatherAndScatter, Refuse) {
  int32_t x[8] = {}, y[8] = {7};
  for (const Mode mode : kModes) {
    const auto run = [&](const Indexing& job) { return Perform(job, mode, {x, x, y}); };
    EXPECT_TRUE(IsUnsupported(run({kAdd, kQint8, kInt32, {2}, {2}}), "datatype is qint8"));
    EXPECT_TRUE(IsUnsupported(run({kGather, kFp32, kQuint8, {2}, {2}}), "index_datatype is"));
    EXPECT_TRUE(IsInvalid(run({static_cast<lutra_scatter>(2), kFp32, kInt32}), "type is 2"));
    EXPECT_TRUE(IsInvalid(run({kGather, kFp32, kInt32, {2}, {2}, 1}), "axis is 1"));
    EXPECT_TRUE(IsInvalid(run({kGather, kFp32, kInt32, {2, 3}, {2, 2}}), "extent or 1"));
    EXPECT_TRUE(IsInvalid(run({kReplace, kFp32, kInt32, {0}, {2}}), "nothing to index"));
    EXPECT_TRUE(IsInvalid(run({kAdd, kFp32, kInt32, {2, 2}, {1, 1}, 0, {1, 1}}), "overlap itself"));
    EXPECT_TRUE(IsInvalid(run({kGather, kFp32, kInt32, {2}, {2}, 0, {}, 1}), "flags is 0x1"));
    EXPECT_TRUE(IsInvalid(Perform(Indexing{kAdd, kFp32, kInt32, {2}, {2}}, mode, {y, x, y}),
                          "overlaps updates"));
  }
  EXPECT_EQ(y[0], 7);
}

TEST(GatherAndScatter, TakeUpdatesFromTheGapsOfTheData) {
  std::vector<int32_t> data = {0, 5, 0};
  const int32_t index = 1;
  const Indexing job = {kReplace, kInt32, kInt32, {2}, {1}, 0, {2}};
  ASSERT_TRUE(Succeeds(job.RunEagerly({&data[1], &index, data.data()})));
  EXPECT_EQ(data, (std::vector{0, 5, 5}));
}

}  // namespace
}  // namespace lutra::test
