// Runs a call on the stock kernel and on the registry's, and compares the two.
#pragma once

#include <executorch/runtime/core/memory_allocator.h>
#include <executorch/runtime/kernel/operator_registry.h>
#include <gtest/gtest.h>
#include <lutra_executorch.h>

#include <cmath>

#include "arguments.h"

// With a bound, the reference is the stock kernel in fp64. An error may be either of these.
struct Bound {
  // Of fp32. A result in fp16 or bf16 may be off by one of its own.
  double ulps = 0;
  double absolute = 0;

  bool is_exact() const { return ulps == 0 && absolute == 0; }
};

inline const std::vector<ScalarType> floats = {f32, f16, bf16};
inline const std::vector<ScalarType> numbers = {f32, f16, bf16, i32, i64};
inline const std::vector<ScalarType> every_type = {f32, f16, bf16, i32, i64, i8, u8, boolean};
inline const std::vector<Integers> shapes = {{},        {0},        {77},
                                             {3, 0, 2}, {2, 3, 37}, {2, 1, 2, 1, 2, 1, 3, 5}};
inline const Values specials = {NAN,  HUGE_VALL, -HUGE_VALL, 0.0, -0.0, 0.5,
                                -0.5, 1.5,       2.5,        -1,  1e-40};

// A name without a namespace is ATen's.
std::string full_name(const std::string& name);

executorch::runtime::OpFunction registered_kernel(const std::string& name);
executorch::runtime::OpFunction stock_kernel(const std::string& name);
lutra_executorch::OperatorReport report_of(const std::string& name);

// With temporary memory, unless that is NULL. Returns whether the kernel succeeded.
bool run_kernel(executorch::runtime::OpFunction kernel, Stack& stack,
                executorch::runtime::MemoryAllocator* memory);

// Lutra takes the call. Returns its tensors.
std::vector<Data> run_on_lutra(const std::string& name, const Arguments& arguments);

void expect_close(const Data& actual, const Data& expected, Bound bound = {});

// Lutra takes the call, and its results are the stock kernel's. The zeros count as equal.
void expect_taken(const std::string& name, const Arguments& arguments, Bound bound = {});

// Lutra leaves the call with those words in its reason, and the stock kernel then runs it.
void expect_left(const std::string& name, const Arguments& arguments, const std::string& words);

// The same, for a call that the stock kernel reports as an error.
void expect_refused(const std::string& name, const Arguments& arguments, const std::string& words);

void use_threads(uint32_t count);
