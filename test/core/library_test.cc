// The allocator, the names, the error message and the floating-point environment.
#include <pthread.h>

#include <cstdlib>
#include <functional>
#include <set>

#include "test/subjects/subject.h"
#include "test/support/float_settings.h"
#include "test/support/runners.h"

namespace lutra::test {
namespace {

struct Heap {
  size_t allocations = 0, live = 0, largest = 0, limit = SIZE_MAX;
} heap;

const lutra_allocator kAllocator = {
    &heap,
    [](void* context, size_t size) -> void* {
      Heap& state = *static_cast<Heap*>(context);
      if (state.allocations == state.limit) return nullptr;
      state.allocations++;
      state.live++;
      state.largest = std::max(state.largest, size);
      return std::malloc(size);
    },
    [](void* context, void* pointer) {
      static_cast<Heap*>(context)->live--;
      std::free(pointer);
    },
};

// Before any test can create an operator.
const lutra_status kFirstInitialization = lutra_initialize(&kAllocator);

TEST(Allocator, IsFixedByTheFirstCall) {
  EXPECT_TRUE(Succeeds(kFirstInitialization));
  EXPECT_TRUE(Succeeds(lutra_initialize(&kAllocator)));
  EXPECT_TRUE(Succeeds(lutra_initialize(nullptr)));
  lutra_allocator other = kAllocator;
  other.context = nullptr;
  EXPECT_TRUE(Fails(lutra_initialize(&other), lutra_status_invalid_state, "another allocator"));
  other.deallocate = nullptr;
  EXPECT_TRUE(IsInvalid(lutra_initialize(&other), "deallocate is NULL"));
}

void ExpectOnlyTheOperator(lutra_status status, Mode mode) {
  EXPECT_TRUE(Succeeds(status));
  EXPECT_EQ(heap.allocations, mode == Mode::kEager ? 0u : 1u);
  EXPECT_LT(heap.largest, 2000u);
  EXPECT_EQ(heap.live, 0u);
  heap = {};
}

TEST(Allocator, ServesOnlyTheOperatorItself) {
  const std::vector<uint32_t> input(1000);
  std::vector<uint32_t> output(1000);
  heap = {};
  for (const Mode mode : kModes) {
    for (const Unary& unary : SupportedUnaries()) {
      ExpectOnlyTheOperator(
          Perform(UnaryCall{unary, {100, 7, 10, 9}}, mode, {input.data(), output.data()}, Pool()),
          mode);
    }
    for (const Binary& binary : SupportedBinaries()) {
      ExpectOnlyTheOperator(Perform(BinaryCall{binary, {30, 1}, {30}}, mode,
                                    {input.data(), input.data(), output.data()}, Pool()),
                            mode);
    }
  }
}

TEST(Allocator, MayFailAtEachAllocationInTurn) {
  for (const PreparedCase& workload : Workloads()) {
    for (const Mode mode : kModes) {
      Data expected, output;
      heap = {};
      ASSERT_TRUE(Succeeds(workload.Run(mode, Pool(), &expected)));
      EXPECT_EQ(heap.allocations,
                mode == Mode::kEager ? workload.allocations.eager : workload.allocations.lifecycle)
          << workload.name;
      for (size_t limit = heap.allocations; limit-- != 0;) {
        heap = {0, 0, 0, limit};
        EXPECT_TRUE(Fails(workload.Run(mode, Pool(), &output), lutra_status_out_of_memory, "bytes"))
            << workload.name;
        EXPECT_EQ(heap.live, 0u) << workload.name;
        EXPECT_TRUE(output == workload.BlankOutputs()) << workload.name;
      }
      heap = {};
      ASSERT_TRUE(Succeeds(workload.Run(mode, Pool(), &output)));
      EXPECT_TRUE(output == expected) << workload.name;
    }
  }
}

TEST(Allocator, IsNotNeededByAnOperatorThatExists) {
  lutra_operator_t op = nullptr, other = nullptr;
  heap = {0, 0, 0, 1};
  ASSERT_TRUE(Succeeds(lutra_create_sort_nd(kInt32, kAscending, 0, &op)));
  EXPECT_TRUE(Fails(lutra_create_sort_nd(kInt32, kAscending, 0, &other), lutra_status_out_of_memory,
                    "bytes"));
  EXPECT_EQ(other, nullptr);
  std::vector<int32_t> x = {3, 1, 2};
  const size_t n = x.size();
  size_t size = 0;
  ASSERT_TRUE(Succeeds(lutra_reshape_sort_nd(op, 1, &n, 0, &size, Pool())));
  Bytes workspace(size);
  ASSERT_TRUE(Succeeds(lutra_setup_sort_nd(op, workspace.data(), x.data(), x.data())));
  ASSERT_TRUE(Succeeds(lutra_run_operator(op, Pool())));
  EXPECT_EQ(x, (std::vector{1, 2, 3}));
  lutra_delete_operator(op);
  heap = {};
}

template <typename Enum>
void ExpectNames(const char* (*name)(Enum), Enum last, const char* last_name) {
  std::set<std::string> names;
  for (int value = 0; value <= last; value++) names.insert(name(static_cast<Enum>(value)));
  EXPECT_EQ(names.size(), static_cast<size_t>(last) + 1);
  EXPECT_EQ(names.count("unknown"), 0u);
  EXPECT_STREQ(name(last), last_name);
  EXPECT_STREQ(name(static_cast<Enum>(last + 1)), "unknown");
  EXPECT_EQ(sizeof last, 4u);
}

TEST(Names, CoverEveryEnumerator) {
  ExpectNames(lutra_status_name, lutra_status_out_of_memory, "out_of_memory");
  ExpectNames(lutra_datatype_name, lutra_datatype_fp4_e2m1, "fp4_e2m1");
  ExpectNames(lutra_block_format_name, lutra_block_format_iq4_xs, "iq4_xs");
  ExpectNames(lutra_quantize_input_name, lutra_quantize_input_blocks, "blocks");
  const lutra_unary_operator last_unary = UnaryOperators().back();
  ExpectNames(lutra_unary_operator_name, last_unary, NumberAndName(last_unary).second.c_str());
  const lutra_binary_operator last_binary = BinaryOperators().back();
  ExpectNames(lutra_binary_operator_name, last_binary, NumberAndName(last_binary).second.c_str());
  ExpectNames(lutra_order_name, lutra_order_descending, "descending");
  ExpectNames(lutra_side_name, lutra_side_right, "right");
  ExpectNames(lutra_take_mode_name, lutra_take_mode_wrap, "wrap");
  ExpectNames(lutra_scatter_name, lutra_scatter_add, "add");
  ExpectNames(lutra_pad_mode_name, lutra_pad_mode_wrap, "wrap");
  ExpectNames(lutra_interpolation_name, lutra_interpolation_nearest, "nearest");
  ExpectNames(lutra_alignment_name, lutra_alignment_asymmetric, "asymmetric");
  ExpectNames(lutra_scheme_name, lutra_scheme_symmetric_full_range, "symmetric_full_range");
  ExpectNames(lutra_granularity_name, lutra_granularity_per_row, "per_row");
}

TEST(Names, VersionAndSizes) {
  EXPECT_EQ(lutra_version(), std::to_string(LUTRA_VERSION_MAJOR) + "." +
                                 std::to_string(LUTRA_VERSION_MINOR) + "." +
                                 std::to_string(LUTRA_VERSION_PATCH));
  for (const lutra_datatype type : kElementwiseTypes)
    EXPECT_EQ(lutra_datatype_size(type), SizeOf(type));
  EXPECT_EQ(lutra_datatype_size(lutra_datatype_int64), 8u);
  EXPECT_EQ(lutra_datatype_size(lutra_datatype_force_32_bits), 0u);
}

TEST(LastError, BelongsToItsThread) {
  ASSERT_TRUE(IsInvalid(lutra_run_operator(nullptr, nullptr), "op is NULL"));
  const auto fail_elsewhere = [](void*) -> void* {
    EXPECT_STREQ(lutra_last_error(), "");
    EXPECT_TRUE(IsInvalid(lutra_create_lut_nc(nullptr, 0, nullptr), "table"));
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, nullptr, fail_elsewhere, nullptr), 0);
  pthread_join(thread, nullptr);
  EXPECT_STREQ(lutra_last_error(), "op is NULL");
}

void ExpectTheSameInEveryEnvironment(const std::string& name,
                                     const std::function<std::vector<Bits>(Mode)>& apply) {
  const std::vector<Bits> expected = apply(Mode::kEager);
  for (const int rounding : kRoundingModes) {
    SetFloatSettings(rounding, rounding != FE_UPWARD);
    const std::vector<float> before = ProbeFloatSettings();
    const std::vector<Bits> staged = apply(Mode::kLifecycle), eager = apply(Mode::kEager);
    const std::vector<float> after = ProbeFloatSettings();
    SetFloatSettings(FE_TONEAREST, false);
    ASSERT_EQ(staged, expected) << name;
    ASSERT_EQ(eager, expected) << name;
    ASSERT_EQ(after, before) << name;
  }
}

TEST(FloatEnvironment, ChangesNoResultAndIsLeftAsFound) {
  for (const Unary& unary : SupportedUnaries()) {
    const std::vector<Bits> input = Random(9).Elements(unary.input, 400);
    ExpectTheSameInEveryEnvironment(NameOf(unary),
                                    [&](Mode mode) { return Apply(unary, input, mode); });
  }
  for (const Binary& binary : SupportedBinaries()) {
    const std::vector<Bits> a = Random(9).Elements(binary.datatype, 400),
                            b = Random(10).Elements(binary.datatype, 400);
    ExpectTheSameInEveryEnvironment(NameOf(binary),
                                    [&](Mode mode) { return Apply(binary, a, b, mode); });
  }
  ExpectTheSameInEveryEnvironment("choose_quantization", [](Mode) {
    lutra_quantization_params params = {};
    lutra_choose_quantization(kQint8, lutra_scheme_asymmetric, 0, 0, -0.3f, 0.77f, &params);
    return std::vector<Bits>{LoadBits(kInt32, &params.zero_point, 0),
                             LoadBits(kFp32, &params.scale, 0)};
  });
}

}  // namespace
}  // namespace lutra::test
