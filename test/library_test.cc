// The allocator, the names, the error message and the floating-point environment.
#include <pthread.h>

#include <cfenv>
#include <cstdlib>
#include <functional>
#include <set>

#include "test/support/inputs.h"
#include "test/support/runners.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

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
          test::Run(unary, mode, {100, 7, 10, 9}, Pool(), input.data(), output.data()), mode);
    }
    for (const Binary& binary : SupportedBinaries()) {
      ExpectOnlyTheOperator(
          test::Run(binary, mode, {30, 1}, {30}, Pool(), input.data(), input.data(), output.data()),
          mode);
    }
  }
}

TEST(Allocator, MayFail) {
  lutra_operator_t op = nullptr;
  const lutra_quantization_params channel = {0, 1, 0, 0};
  for (const size_t limit : {0, 1}) {
    heap = {};
    heap.limit = limit;
    EXPECT_TRUE(Fails(lutra_create_convert_per_channel_nd(kFp32, kQint8, 1, &channel, 0, &op),
                      lutra_status_out_of_memory, "bytes"));
    EXPECT_EQ(op, nullptr);
    EXPECT_EQ(heap.live, 0u);
  }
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
  ExpectNames(lutra_datatype_name, lutra_datatype_fp64, "fp64");
  ExpectNames(lutra_unary_operator_name, lutra_unary_tanh, "tanh");
  ExpectNames(lutra_binary_operator_name, lutra_binary_shift_right_arithmetic,
              "shift_right_arithmetic");
  ExpectNames(lutra_order_name, lutra_order_descending, "descending");
  ExpectNames(lutra_side_name, lutra_side_right, "right");
  ExpectNames(lutra_take_mode_name, lutra_take_mode_wrap, "wrap");
  ExpectNames(lutra_scheme_name, lutra_scheme_symmetric, "symmetric");
  ExpectNames(lutra_granularity_name, lutra_granularity_per_row, "per_row");
}

TEST(Names, VersionAndSizes) {
  EXPECT_EQ(lutra_version(), std::to_string(LUTRA_VERSION_MAJOR) + "." +
                                 std::to_string(LUTRA_VERSION_MINOR) + "." +
                                 std::to_string(LUTRA_VERSION_PATCH));
  for (const lutra_datatype type : kElementTypes)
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

void SetFlushToZero([[maybe_unused]] bool is_on) {
#if defined(__x86_64__)
  _mm_setcsr(is_on ? _mm_getcsr() | 0x8040 : _mm_getcsr() & ~0x8040u);
#elif defined(__aarch64__)
  uint64_t control;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  __asm__ volatile("msr fpcr, %0" : : "r"(is_on ? control | 1u << 24 : control & ~(1u << 24)));
#endif
}

// What a few sums come to tells the settings apart.
std::vector<float> ProbeSettings() {
  volatile float one = 1, nudge = 0x1.8p-24f, subnormal = 0x1p-140f;
  return {one + nudge, -one - nudge, (subnormal + subnormal) * 0x1p100f};
}

void ExpectTheSameInEveryEnvironment(const std::string& name,
                                     const std::function<std::vector<Bits>(Mode)>& apply) {
  const std::vector<Bits> expected = apply(Mode::kEager);
  for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(rounding);
    SetFlushToZero(rounding != FE_UPWARD);
    const std::vector<float> before = ProbeSettings();
    const std::vector<Bits> staged = apply(Mode::kLifecycle), eager = apply(Mode::kEager);
    const std::vector<float> after = ProbeSettings();
    std::fesetround(FE_TONEAREST);
    SetFlushToZero(false);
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
