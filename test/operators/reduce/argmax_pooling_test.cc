#include <cmath>

#include "test/support/guarded_run.h"
#include "test/support/reduction_reference.h"

namespace lutra::test::reductions {
namespace {

// The values and the indices.
std::pair<Bytes, Bytes> Apply(const ArgmaxPooling& job, const Bytes& input,
                              const RunOptions& options = {}) {
  const size_t count = Count(OutputShape(job.AsMax())), size = SizeOf(job.datatype);
  const size_t index_size = lutra_datatype_size(job.index_datatype);
  GuardedRun run(options);
  uint8_t *values = run.Allocate(count * size), *indices = run.Allocate(count * index_size);
  EXPECT_TRUE(Succeeds(
      run.Run(job, {run.Place(job.datatype, Unpack(job.datatype, input)), values, indices})));
  return {{values, values + count * size}, {indices, indices + count * index_size}};
}

TEST(ArgmaxPooling, KnownValues) {
  const auto expect = [](const lutra_window& window, const std::vector<double>& x,
                         const std::vector<double>& values, const Wides& indices) {
    const auto [y, places] =
        Apply({kFp32, kInt64, window, 0, {1, 2, x.size() / 2, 1}}, TensorOf(kFp32, x));
    EXPECT_TRUE(SameTensors(kFp32, y, TensorOf(kFp32, values)));
    EXPECT_EQ(UnpackWide(kInt64, places), indices);
  };
  expect(SquareWindow(2, 2), {1, 5, 7, 2, 5, 3, 0, 8}, {5, 8}, {1, 7});
  expect(SquareWindow(2, 2), {NAN, 9, -0.0, 0, NAN, 9, 0, 0}, {NAN, -0.0}, {4, 2});
  expect(SquareWindow(2, 2), std::vector(4, -HUGE_VAL), {-HUGE_VAL}, {0});
  expect({{2, 2}, {1, 1}, {1, 2}, {0, 1}, {0, 1}}, {1, 2}, {-HUGE_VAL}, {-1});
}

TEST(ArgmaxPooling, AnyWindowOnEveryIsa) {
  Random random(1);
  const auto between = [&](int low, size_t high) -> size_t {
    return random.Between(low, static_cast<int>(high));
  };
  for (const lutra_datatype type : {kFp32, kFp16, kBf16, kQint8, kQuint8}) {
    for (size_t turn = 0; turn < Draws(120, 15); turn++) {
      ArgmaxPooling job = {
          type, turn % 3 == 0 ? kInt32 : kInt64, {}, random.Next() & LUTRA_FLAG_CEIL_MODE};
      lutra_window& window = job.window;
      for (size_t axis = 0; axis < 2; axis++) {
        window.size[axis] = between(1, 4);
        window.stride[axis] = between(1, 3);
        window.dilation[axis] = between(1, turn % 3 == 1 ? 3 : 1);
        for (size_t* padding : {window.padding_before, window.padding_after})
          padding[axis] = between(0, (window.size[axis] - 1) * window.dilation[axis]);
      }
      job.shape = {between(1, 2), between(1, 8), between(1, 12), between(1, turn % 2 ? 70 : 5)};
      if (OutputShape(job.AsMax()).empty()) continue;
      const Bytes input = RandomTensor(type, Count(job.shape), kMixes[turn % 5], turn);
      for (const lutra_isa_id isa : RunnableIsas()) {
        const TargetScope scope(isa);
        const auto [values, indices] = Apply(job, input, NthOptions(turn));
        ASSERT_EQ(FindFault(job, input, values, indices), "")
            << Describe(job.AsMax()) << " on " << lutra_isas[isa].name;
      }
    }
  }
}

TEST(ArgmaxPooling, Refuses) {
  float x[4] = {}, y[2] = {7};
  const lutra_window window = SquareWindow(2, 2);
  const Shape shape = {1, 2, 2, 1};
  for (const Mode mode : kModes) {
    const auto run = [&](const ArgmaxPooling& job) { return Perform(job, mode, {x, y, y + 1}); };
    EXPECT_TRUE(IsUnsupported(run({kQint16, kInt32, window, 0, shape}), "datatype is qint16"));
    EXPECT_TRUE(IsUnsupported(run({kFp32, kFp32, window, 0, shape}), "index_datatype is fp32"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kInt32, window, LUTRA_FLAG_COUNT_PADDING, shape}), "flags"));
    EXPECT_TRUE(IsInvalid(run({kFp32, kInt32, SquareWindow(3, 1), 0, shape}), "height is 2"));
    EXPECT_TRUE(IsUnsupported(run({kFp32, kInt32, window, 0, {0, 1 << 16, 1 << 15, 1}}), "2^31"));
    EXPECT_TRUE(IsInvalid(Perform(ArgmaxPooling{kFp32, kInt32, window, 0, shape}, mode, {x, y, y}),
                          "overlaps output"));
  }
  EXPECT_EQ(y[0], 7);
}

}  // namespace
}  // namespace lutra::test::reductions
