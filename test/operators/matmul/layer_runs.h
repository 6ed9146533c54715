// Runs a fully connected layer or a convolution on every ISA.
#pragma once

#include "test/support/guarded_run.h"
#include "test/support/matmul_reference.h"

namespace lutra::test {

// In place, the residual is the output.
template <typename Call>
Elements ApplyLayer(const Call& call, size_t columns, const Elements& x, const Elements& residual,
                    const RunOptions& options) {
  const Layer& layer = call.layer;
  return OnEveryIsa(layer.output, [&] {
    GuardedRun run(options);
    uint8_t* added = run.Place(layer.output, residual);
    uint8_t* output = options.is_in_place && added != nullptr
                          ? added
                          : run.Allocate(call.OutputSpan() * SizeOf(layer.output));
    const Elements before = GuardedRun::Read(layer.output, output, call.OutputSpan());
    EXPECT_TRUE(Succeeds(run.Run(call, {run.Place(layer.input, x), added, output})));
    Elements y = GuardedRun::Read(layer.output, output, call.OutputSpan());
    size_t changed_gaps = 0;
    for (size_t i = 0; i < y.size(); i++)
      changed_gaps += i % call.output_stride >= columns && y[i] != before[i];
    EXPECT_EQ(changed_gaps, 0u);
    return y;
  });
}

inline Elements LayerInputs(lutra_datatype type, size_t count, uint64_t seed = 1) {
  return IsCode(type) ? Uniform(type, count, LowestCode(type) + 127.5, 140, seed)
                      : Uniform(type, count, 0.5, 2, seed);
}

}  // namespace lutra::test
