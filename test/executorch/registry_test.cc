// Registering, and the threads and memory that a call gets from ExecuTorch.
#include <executorch/runtime/core/memory_allocator.h>
#include <executorch/runtime/kernel/thread_parallel_interface.h>
#include <lutra.h>
#include <unistd.h>

#include <deque>

#include "compare.h"

namespace {

namespace runtime = executorch::runtime;

constexpr size_t offered_count = 170;

TEST(Registry, RegisteringTwiceChangesNothing) {
  const runtime::OpFunction ours = registered_kernel("neg.out");
  EXPECT_NE(ours, stock_kernel("neg.out"));
  EXPECT_EQ(lutra_executorch::register_kernels(), offered_count);
  EXPECT_EQ(registered_kernel("neg.out"), ours);
  expect_left("neg.out", {random_data(f64, {3}), out(f64, 1)}, "dtype");
}

TEST(Registry, LoadedMethodsStillRunAfterUnregistering) {
  const runtime::OpFunction loaded = registered_kernel("neg.out");
  lutra_executorch::unregister_kernels();
  lutra_executorch::unregister_kernels();
  for (const auto& entry : lutra_executorch::report()) {
    if (entry.name.rfind("lutra::", 0) == 0) continue;
    EXPECT_FALSE(entry.is_offered) << entry.name;
    EXPECT_EQ(registered_kernel(entry.name), stock_kernel(entry.name)) << entry.name;
  }
  Stack stack({Data{f64, {1}, {3}}, out(f64, 1)}, false);
  EXPECT_TRUE(run_kernel(loaded, stack, nullptr));
  EXPECT_EQ(stack.read()[1].values, Values{-3});
  EXPECT_EQ(lutra_executorch::register_kernels(), offered_count);
}

TEST(Registry, ReportsWhatLutraLacks) {
  EXPECT_TRUE(report_of("add.out").is_offered);
  EXPECT_FALSE(report_of("cummin.out").is_offered);
}

void fill_registry() {
  constexpr size_t capacity = 2000;
  static std::deque<std::string> names;
  while (runtime::get_registered_kernels().size() < capacity) {
    names.push_back("filler::" + std::to_string(names.size()));
    (void)runtime::register_kernel(runtime::Kernel(names.back().c_str(), stock_kernel("neg.out")));
  }
}

TEST(RegistryDeathTest, NeedsNoRoom) {
  const auto register_when_full = [] {
    lutra_executorch::unregister_kernels();
    fill_registry();
    const bool has_all = lutra_executorch::register_kernels() == offered_count;
    expect_taken("neg.out", {random_data(f32, {3}), out(f32, 1)});
    std::_Exit(has_all && !HasFailure() ? 0 : 1);
  };
  EXPECT_EXIT(register_when_full(), testing::ExitedWithCode(0), "");
  // So the registry was full.
  EXPECT_DEATH((fill_registry(), (void)runtime::register_kernel(runtime::Kernel("more", nullptr))),
               "");
}

TEST(Memory, IsExecuTorchsAndWithoutItTheStockKernelRuns) {
  // The conversion makes this a fused operator, which needs memory.
  const Arguments arguments = {Data{f32, {2}, {1, 2}}, Data{i32, {2}, {3, 4}}, out(f32, 1)};
  std::vector<uint8_t> arena(4096);
  for (const uint32_t size : {4096, 64}) {
    runtime::MemoryAllocator memory(size, arena.data());
    Stack stack(arguments, false);
    const uint64_t taken = report_of("mul.out").taken;
    EXPECT_TRUE(run_kernel(registered_kernel("mul.out"), stack, &memory));
    EXPECT_EQ(stack.read()[2].values, (Values{3, 8}));
    EXPECT_EQ(report_of("mul.out").taken, taken + (size == 4096));
  }
}

TEST(Memory, SimpleCallsNeedNone) {
  const Data x = random_data(f32, {30, 768}), y = {f32, x.shape, {}}, column = out(f32, 2);
  const std::pair<const char*, Arguments> calls[] = {
      {"mul.Scalar_out", {x, 2.0, y}},
      {"native_layer_norm.out", {x, Integers{768}, None(), None(), 1e-5, y, column, column}}};
  for (const auto& [name, arguments] : calls) {
    Stack stack(arguments, false);
    const uint64_t taken = report_of(name).taken;
    EXPECT_TRUE(run_kernel(registered_kernel(name), stack, nullptr));
    EXPECT_EQ(report_of(name).taken, taken + 1) << name;
  }
}

TEST(Threads, ShareLargeCalls) {
  const Integers shape = {300, 400};
  const Data x = random_data(f32, shape), y = {f32, shape, {}}, column = {f32, {300, 1}, {}};
  for (const uint32_t threads : {3, 2}) {
    use_threads(threads);
    expect_taken("exp.out", {x, y}, {4});
    expect_taken("permute_copy.out", {x, Integers{1, 0}, y});
    expect_taken("_softmax.out", {x, 0, false, y}, {16});
    expect_taken("native_layer_norm.out",
                 {x, Integers{400}, None(), None(), 0x1p-12, y, column, column}, {8, 1e-6});
  }
  use_threads(1);
}

TEST(Threads, AreNotUsedInsideParallelFor) {
  const Data x = random_data(f32, {300, 400}), y = {f32, x.shape, {}}, column = {f32, {300, 1}, {}};
  const std::pair<const char*, Arguments> calls[] = {
      {"add.out", {x, x, 1, y}},
      {"native_layer_norm.out", {x, Integers{400}, None(), None(), 1e-5, y, column, column}}};
  use_threads(2);
  // A hang ends the process.
  alarm(300);
  for (const auto& call : calls) {
    const std::vector<Data> expected = run_on_lutra(call.first, call.second);
    const uint64_t taken = report_of(call.first).taken;
    Stack stacks[] = {{call.second, false}, {call.second, false}};
    executorch::extension::parallel_for(0, 2, 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; i++)
        EXPECT_TRUE(run_kernel(registered_kernel(call.first), stacks[i], nullptr));
    });
    EXPECT_EQ(report_of(call.first).taken, taken + 2);
    for (const Stack& stack : stacks) {
      for (size_t i = 0; i < expected.size(); i++) expect_close(stack.read()[i], expected[i]);
    }
  }
  alarm(0);
  use_threads(1);
}

TEST(Fused, BadArgumentsAreErrors) {
  const Tensors inputs = {{random_data(f32, {3})}};
  for (const Integers& steps : {Integers{},
                                {0, 1, 0},
                                {0, 1, 1, 0},
                                {0, 999, 0, 0},
                                {1, 0, 0, -1},
                                {2, 0, 1, 0},
                                {1, lutra_binary_less, 0, 0},
                                {1, 999, 0, 0},
                                {7, 0, 0, 0},
                                Integers(400, 0)}) {
    Stack stack({inputs, steps, Floats{{1}}, out(f32, 1)}, false);
    std::vector<uint8_t> arena(1 << 16);
    runtime::MemoryAllocator memory(arena.size(), arena.data());
    EXPECT_FALSE(run_kernel(registered_kernel("lutra::elementwise.out"), stack, &memory));
  }
  const Data x = random_data(f32, {2, 3}), y = out(f32, 2);
  for (const Arguments& arguments :
       {Arguments{x, None(), random_data(f32, {2}), None(), true, 1e-5, y},
        {x, None(), None(), None(), 1, 1e-5, y},
        {x}}) {
    Stack stack(arguments, false);
    EXPECT_FALSE(run_kernel(registered_kernel("lutra::normalize.out"), stack, nullptr));
  }
}

TEST(Fused, HaveTheValuesThatTheirFormulasGive) {
  const Data x = {f32, {2, 2}, {0, 2 * std::log(3.0), 5, 7}}, y = out(f32, 2);
  const Data mask = {boolean, {2, 1}, {1, 0}};
  expect_close(run_on_lutra("lutra::softmax.out", {x, mask, 0.5, false, true, y}).back(),
               {f32, {2, 2}, {0.25, 0.75, 0, 0}}, {16});
  expect_close(run_on_lutra("lutra::softmax.out", {x, None(), 0.0, true, false, y}).back(),
               {f32, {2, 2}, {1, 0, 0.5, 0.5}}, {16});
  const Data a = {f32, {1, 2}, {0, 3}}, b = {f32, {1, 2}, {1, 4}}, weight = {f32, {2}, {5, 10}};
  expect_close(run_on_lutra("lutra::normalize.out", {a, b, weight, None(), false, 0.0, y}).back(),
               {f32, {1, 2}, {1, 14}}, {6});
  const auto both =
      run_on_lutra("lutra::add_and_normalize.out", {a, b, None(), weight, true, 0.0, y, y});
  expect_close(both[3], {f32, {1, 2}, {4, 11}}, {4});
  expect_close(both[4], {f32, {1, 2}, {1, 7}});
  // An input that no step reads still counts for the shape.
  const Tensors unread = {{Data{f32, {1}, {3}}, a}};
  expect_close(
      run_on_lutra("lutra::elementwise.out", {unread, Integers{0, 18, 0, 0}, Floats{{0}}, y})
          .back(),
      {f32, {1, 2}, {-3, -3}});
  // -(a * 2) + b
  const Integers steps = {2, 0, 0, 0, 1, 2, 0, 2, 0, 18, 3, 0, 1, 0, 4, 1};
  expect_close(
      run_on_lutra("lutra::elementwise.out", {Tensors{{a, b}}, steps, Floats{{2}}, y}).back(),
      {f32, {1, 2}, {1, -2}});
}

}  // namespace
