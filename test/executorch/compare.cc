#include "compare.h"

#include <executorch/extension/memory_allocator/malloc_memory_allocator.h>
#include <executorch/runtime/core/exec_aten/util/scalar_type_util.h>
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/platform/runtime.h>

#include <map>

// The wheel exports these, and leaves their header out.
namespace executorch::extension::threadpool {
struct ThreadPool {
  bool _unsafe_reset_threadpool(uint32_t threads);
};
ThreadPool* get_threadpool();
}  // namespace executorch::extension::threadpool

namespace runtime = executorch::runtime;

namespace {

std::map<std::string, runtime::OpFunction> stock_kernels;

bool run_kernel(runtime::OpFunction kernel, Stack& stack) {
  executorch::extension::MallocMemoryAllocator memory;
  return ::run_kernel(kernel, stack, &memory);
}

bool is_within(long double actual, long double expected, ScalarType type, Bound bound) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return true;
  if (bound.is_exact() || !runtime::isFloatingType(type)) return false;
  const int bits = type == f16 ? 10 : type == bf16 ? 7 : 23;
  const int least = type == f16 ? -14 : -126, greatest = type == f16 ? 15 : 127;
  if (std::isinf(actual)) return expected * actual > 0 && std::ilogb(expected) > greatest;
  const long double ulp = std::ldexp(1.0L, std::max(std::ilogb(expected), least) - bits);
  const long double error = std::fabs(actual - expected);
  return std::isfinite(expected) &&
         (type == f32 ? error <= std::max<long double>(bound.ulps * ulp, bound.absolute)
                      : error <= ulp + bound.absolute);
}

void expect_same(const std::vector<Data>& actual, const std::vector<Data>& expected, Bound bound) {
  for (size_t i = 0; i < actual.size(); i++) {
    SCOPED_TRACE("tensor " + std::to_string(i));
    expect_close(actual[i], expected[i], bound);
  }
}

void expect_handed_on(const std::string& name, const Arguments& arguments, const std::string& words,
                      bool succeeds) {
  SCOPED_TRACE(name + "(" + describe(arguments) + ")");
  Stack ours(arguments, false), theirs(arguments, false);
  const auto before = report_of(name);
  EXPECT_EQ(run_kernel(registered_kernel(name), ours), succeeds);
  const auto after = report_of(name);
  ASSERT_EQ(after.left, before.left + 1);
  EXPECT_EQ(after.taken, before.taken);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, after.reason);
  EXPECT_EQ(run_kernel(stock_kernel(name), theirs), succeeds);
  if (succeeds) expect_same(ours.read(), theirs.read(), {});
}

// After all the tests, if none was filtered out.
class EveryOperatorIsTested : public testing::Environment {
  void TearDown() override {
    if (GTEST_FLAG_GET(filter) != "*") return;
    for (const auto& entry : lutra_executorch::report())
      EXPECT_TRUE(!entry.is_offered || entry.taken != 0) << entry.name << " was never taken";
  }
};

}  // namespace

std::string full_name(const std::string& name) {
  return name.find("::") == std::string::npos ? "aten::" + name : name;
}

runtime::OpFunction registered_kernel(const std::string& name) {
  return runtime::get_op_function_from_registry(full_name(name).c_str()).get();
}

runtime::OpFunction stock_kernel(const std::string& name) {
  return stock_kernels.at(full_name(name));
}

lutra_executorch::OperatorReport report_of(const std::string& name) {
  const std::string wanted = full_name(name);
  for (const auto& entry : lutra_executorch::report()) {
    if (entry.name == wanted) return entry;
  }
  ADD_FAILURE() << name << " is not in the report";
  return {};
}

bool run_kernel(runtime::OpFunction kernel, Stack& stack, runtime::MemoryAllocator* memory) {
  runtime::KernelRuntimeContext context(nullptr, memory);
  kernel(context, stack.values());
  return context.failure_state() == runtime::Error::Ok;
}

std::vector<Data> run_on_lutra(const std::string& name, const Arguments& arguments) {
  Stack stack(arguments, false);
  const auto before = report_of(name);
  EXPECT_TRUE(run_kernel(registered_kernel(name), stack));
  const auto after = report_of(name);
  EXPECT_EQ(after.taken, before.taken + 1) << after.reason;
  EXPECT_TRUE(stack.has_clean_margins());
  return stack.read();
}

void expect_close(const Data& actual, const Data& expected, Bound bound) {
  ASSERT_EQ(actual.shape, expected.shape);
  for (size_t i = 0; i < actual.values.size(); i++) {
    ASSERT_TRUE(is_within(actual.values[i], expected.values[i], actual.type, bound))
        << "element " << i << " is " << actual.values[i] << ", not " << expected.values[i];
  }
}

void expect_taken(const std::string& name, const Arguments& arguments, Bound bound) {
  SCOPED_TRACE(name + "(" + describe(arguments) + ")");
  Stack theirs(arguments, !bound.is_exact());
  ASSERT_TRUE(run_kernel(stock_kernel(name), theirs)) << "the stock kernel refuses this";
  expect_same(run_on_lutra(name, arguments), theirs.read(), bound);
}

void expect_left(const std::string& name, const Arguments& arguments, const std::string& words) {
  expect_handed_on(name, arguments, words, true);
}

void expect_refused(const std::string& name, const Arguments& arguments, const std::string& words) {
  expect_handed_on(name, arguments, words, false);
}

void use_threads(uint32_t count) {
  executorch::extension::threadpool::get_threadpool()->_unsafe_reset_threadpool(count);
}

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new EveryOperatorIsTested);
  runtime::runtime_init();
  use_threads(1);
  for (const runtime::Kernel& kernel : runtime::get_registered_kernels())
    stock_kernels[kernel.name_] = kernel.op_;
  lutra_executorch::register_kernels();
  if (runtime::register_kernels(lutra_executorch::fused_kernels()) != runtime::Error::Ok) return 1;
  return RUN_ALL_TESTS();
}
