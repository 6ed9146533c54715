// Runs a job between guard pages, and compares every byte of its output's span with the reference.
#pragma once

#include "test/support/inputs.h"
#include "test/support/movement_reference.h"
#include "test/support/runners.h"

namespace lutra::test::movement {

inline constexpr size_t kSizes[] = {1, 2, 4, 8};

// On every ISA that this CPU runs. Each is run plainly, with prefetching and with streaming
// stores, with the tensors against either guard page, and with the output at some other alignment.
testing::AssertionResult IsRight(const Job& job);

// On the best ISA, and on several pools. The job must be large enough to be shared.
testing::AssertionResult IsRightOnPools(const Job& job);

// In both modes, on buffers that it must leave as they are.
testing::AssertionResult IsRefused(const Job& job, const std::string& words,
                                   lutra_status status = lutra_status_invalid_parameter);

// Extents of all kinds: 1, a few, a power of two, or up to 300.
Shape RandomShape(Random& random, size_t rank, size_t most_elements);

// Of a tensor that has no element twice. Now and then they are out of order or leave gaps.
Strides RandomStrides(Random& random, const Shape& shape);

}  // namespace lutra::test::movement
