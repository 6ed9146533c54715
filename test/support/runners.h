// Ways to call the library, and checks on what it answers.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "test/support/elementwise_calls.h"
#include "test/support/emulation.h"

namespace lutra::test {

// A pool of two threads, shared by all tests. Null where the target has no pthreadpool.
pthreadpool_t Pool();

testing::AssertionResult Succeeds(lutra_status status);
// The call failed with that status, and lutra_last_error() has those words.
testing::AssertionResult Fails(lutra_status status, lutra_status expected,
                               const std::string& words);
testing::AssertionResult IsInvalid(lutra_status status, const std::string& words);
testing::AssertionResult IsUnsupported(lutra_status status, const std::string& words);

testing::AssertionResult SameElements(lutra_datatype type, const std::vector<Bits>& actual,
                                      const std::vector<Bits>& expected);

// Create and reshape must succeed.
template <typename Call>
Operator Reshaped(const Call& call, size_t* workspace_size, pthreadpool_t pool = nullptr) {
  Operator op;
  EXPECT_TRUE(Succeeds(Create(call, &op)));
  EXPECT_TRUE(Succeeds(call.Reshape(op.get(), workspace_size, pool)));
  return op;
}

template <typename Call>
size_t WorkspaceSize(const Call& call, pthreadpool_t pool = nullptr) {
  size_t size = SIZE_MAX;
  Reshaped(call, &size, pool);
  return size;
}

// Asks the reference about each element.
testing::AssertionResult AreRight(const Unary& unary, const std::vector<Bits>& x,
                                  const std::vector<Bits>& y);

// What lutra_operator_output_shape gives.
Shape ReportedShape(const Operator& op);

// The elementwise operators on one row. `b` has as many elements as `a`, or one.
std::vector<Bits> Apply(const Unary& unary, const std::vector<Bits>& input,
                        Mode mode = Mode::kLifecycle);
std::vector<Bits> Apply(const Binary& binary, const std::vector<Bits>& a,
                        const std::vector<Bits>& b, Mode mode = Mode::kLifecycle);

template <typename Call>
std::string KernelName(const Call& call) {
  Operator op;
  EXPECT_TRUE(Succeeds(Create(call, &op)));
  return lutra_operator_kernel_name(op.get());
}

}  // namespace lutra::test
