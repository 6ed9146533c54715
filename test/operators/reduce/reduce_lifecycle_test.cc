// What reduce accepts and refuses, and what it asks of its caller.
#include "test/operators/reduce/checks.h"

namespace lutra::test::reductions {
namespace {

const Reduce kSum = {lutra_reduce_sum, kFp32, kFp32};

TEST(Reduce, TakesExactlyTheListedDatatypes) {
  const std::vector<Reduce> listed = SupportedReductions();
  const auto is_datatype = [](int value) {
    return lutra_datatype_name(static_cast<lutra_datatype>(value)) != std::string("unknown");
  };
  size_t accepted = 0;
  for (int type = 0; type <= lutra_reduce_all; type++) {
    for (int input = 1; is_datatype(input); input++) {
      for (int output = 1; is_datatype(output); output++) {
        const Reduce reduce = {static_cast<lutra_reduce_operator>(type),
                               static_cast<lutra_datatype>(input),
                               static_cast<lutra_datatype>(output)};
        const bool is_listed = std::any_of(listed.begin(), listed.end(), [&](const Reduce& each) {
          return each.type == reduce.type && each.input == reduce.input &&
                 each.output == reduce.output;
        });
        Operator op;
        const lutra_status status = Create(reduce, &op);
        EXPECT_TRUE(is_listed ? Succeeds(status) : IsUnsupported(status, "put_datatype is"))
            << Describe(reduce);
        accepted += status == lutra_status_success;
      }
    }
  }
  EXPECT_EQ(accepted, listed.size());
}

TEST(Reduce, NamesItsOperatorsAndKernels) {
  EXPECT_STREQ(lutra_reduce_operator_name(lutra_reduce_mean_squared), "mean_squared");
  EXPECT_STREQ(lutra_reduce_operator_name(static_cast<lutra_reduce_operator>(10)), "unknown");
  for (const Reduce& reduce : SupportedReductions()) {
    const std::string name = KernelName(reduce);
    const std::string isa = name.substr(name.rfind('_') + 1), best = lutra_isa();
    EXPECT_EQ(isa, best.substr(0, best.find("vbmi"))) << name;
  }
}

TEST(Reduce, Refuses) {
  float x[8] = {}, y[8] = {7};
  const auto run = [&](const Reduce& reduce) { return reduce.RunEagerly({x, y}); };
  EXPECT_TRUE(IsInvalid(run({static_cast<lutra_reduce_operator>(10), kFp32, kFp32}), "type is 10"));
  EXPECT_TRUE(
      IsInvalid(run({lutra_reduce_sum, lutra_datatype_invalid, kFp32}), "input_datatype is 0"));
  EXPECT_TRUE(IsInvalid(run({lutra_reduce_sum, kFp32, kFp32, {}, {}, {}, {}, 1}), "flags is 0x1"));
  EXPECT_TRUE(
      IsInvalid(run({lutra_reduce_sum, kQint8, kQint8, {0, 0, 0, 0}}), "input_quantization"));
  EXPECT_TRUE(IsInvalid(run({lutra_reduce_max, kQint8, kQuint8, {0, 1, 0, 0}, {-1, 1, 0, 0}}),
                        "output_quantization"));
  EXPECT_TRUE(IsInvalid(run(kSum.Over({2, 4}, {2})), "axis is 2"));
  EXPECT_TRUE(IsInvalid(run(kSum.Over({2, 4}, {-3})), "axis is -3"));
  EXPECT_TRUE(IsUnsupported(run(kSum.Over(Shape(9, 1), {})), "num_dims is 9"));
  EXPECT_TRUE(IsInvalid(run(kSum.Over({SIZE_MAX / 4, 4}, {0})), "input overflows"));
  EXPECT_TRUE(IsInvalid(run(kSum.Over({SIZE_MAX / 4, 0}, {1})), "output overflows"));
  const size_t shape[] = {8};
  EXPECT_TRUE(IsInvalid(lutra_run_reduce_nd(lutra_reduce_sum, kFp32, kFp32, nullptr, nullptr, 0, 1,
                                            shape, 1, nullptr, x, y, nullptr),
                        "axes is NULL"));
  EXPECT_TRUE(IsInvalid(kSum.Over({8}, {0}).RunEagerly({nullptr, y}), "input is NULL"));
  EXPECT_TRUE(IsInvalid(kSum.Over({8}, {0}).RunEagerly({y, y + 7}), "overlaps input"));
  if (sizeof(size_t) > 4) {
    const Reduce argmax = {lutra_reduce_argmax, kQint8, kInt32};
    EXPECT_TRUE(IsInvalid(run(argmax.Over({1 << 16, (1 << 15) + 1}, {0, 1})), "must be int64"));
    EXPECT_TRUE(IsUnsupported(run(kSum.Over({1 << 21, (1 << 20) + 1}, {0, 1})), "up to 2^41"));
  }
  EXPECT_EQ(y[0], 7);
}

TEST(Reduce, NeedsNoQuantizationForAPosition) {
  const int8_t x[] = {-3, 5, 5};
  const size_t shape[] = {3};
  const int32_t axis = 0;
  int32_t position = 0;
  ASSERT_TRUE(Succeeds(lutra_run_reduce_nd(lutra_reduce_argmax, kQint8, kInt32, nullptr, nullptr, 0,
                                           1, shape, 1, &axis, x, &position, nullptr)));
  EXPECT_EQ(position, 1);
}

TEST(Reduce, IsUnchangedByACallThatFails) {
  const Reduce mean = Reduce{lutra_reduce_mean, kFp32, kFp32}.Over({20, 2}, {0});
  size_t size = 0;
  const Operator op = Reshaped(mean, &size);
  Bytes workspace(size), output(8);
  const Bytes input = TensorOf(kFp32, std::vector<double>(40, 3));
  EXPECT_TRUE(Fails(lutra_run_operator(op.get(), nullptr), lutra_status_invalid_state, "setup"));
  ASSERT_TRUE(Succeeds(mean.Setup(op.get(), workspace.data(), {input.data(), output.data()})));
  EXPECT_TRUE(
      IsInvalid(mean.Setup(op.get(), nullptr, {input.data(), output.data()}), "workspace is NULL"));
  EXPECT_TRUE(IsInvalid(mean.Reshape(op.get(), nullptr, nullptr), "workspace_size is NULL"));
  EXPECT_TRUE(IsInvalid(mean.Over({7, 7}, {5}).Reshape(op.get(), &size, nullptr), "axis is 5"));
  EXPECT_TRUE(IsInvalid(Cumsum{kFp32, {2}, 0}.Reshape(op.get(), &size, nullptr), "a reduce"));
  ASSERT_TRUE(Succeeds(lutra_run_operator(op.get(), nullptr)));
  EXPECT_EQ(output, TensorOf(kFp32, {3, 3}));
}

TEST(Reduce, MayBeReshapedAndRunOnAnotherPool) {
  const Reduce mean = {lutra_reduce_mean, kQuint8, kQuint8};
  size_t size = 0;
  const Operator op = Reshaped(mean, &size);
  for (const size_t length : {500000, 3, 40000, 100}) {
    const Reduce reduce = mean.Over({length}, {0});
    ASSERT_TRUE(Succeeds(reduce.Reshape(op.get(), &size, FakePool(4))));
    Bytes workspace(size), input(length, 77), output(1);
    ASSERT_TRUE(Succeeds(reduce.Setup(op.get(), workspace.data(), {input.data(), output.data()})));
    ASSERT_TRUE(Succeeds(lutra_run_operator(op.get(), length > 100 ? nullptr : Pool())));
    EXPECT_EQ(output[0], 77);
  }
}

TEST(Reduce, SharesOneLongRowAmongTheThreads) {
  const Bytes zeros(1 << 20);
  for (const Reduce& reduce :
       {kSum, Reduce{lutra_reduce_max, kFp32, kFp32}, Reduce{lutra_reduce_argmax, kFp32, kInt32}}) {
    for (const Reduce& each :
         {reduce.Over({1 << 18}, {0}), reduce.Over({1 << 17, 2}, {0}),
          reduce.Over({1 << 8, 2, 1 << 9}, {0, 2}), reduce.Over({1 << 14, 2, 4, 2}, {0, 2})}) {
      const CountingPool counting;
      Apply(each, zeros, counting.Get());
      EXPECT_EQ(counting.MostTasks(), 4) << Describe(each);
    }
  }
}

// The limit that docs/reductions.md gives.
TEST(Reduce, AsksEachThreadForAtMostAFewRows) {
  const Shape extents = {1, 2, 9, 100, 255, 1000, 5000, 40000, 3000000};
  for (const Reduce& reduce : Sampled(SupportedReductions(), 7)) {
    size_t size = 0;
    const Operator op = Reshaped(reduce, &size);
    const size_t element = lutra_datatype_size(reduce.input);
    for (const size_t threads : {1, 2, 64}) {
      for (size_t i = 0; i < size_t{9} * 9 * 4; i++) {
        const Shape shape = {extents[i % 4], extents[i / 4 % 9], extents[i / 36]};
        if (uint64_t{shape[0]} * shape[1] * shape[2] * 8 > PTRDIFF_MAX) continue;
        for (const std::vector<int32_t>& axes : {std::vector{1}, {2}, {0, 2}}) {
          const Reduce each = reduce.Over(shape, axes);
          ASSERT_TRUE(Succeeds(each.Reshape(op.get(), &size, FakePool(threads))));
          const uint64_t row = Count(shape) / Count(OutputShape(each)) * element;
          ASSERT_LE(size, threads * (4 * row + 200000)) << Describe(each) << " on " << threads;
        }
      }
    }
  }
}

}  // namespace
}  // namespace lutra::test::reductions
