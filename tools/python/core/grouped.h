// Convert, where one side has a scale for each channel or each block.
#pragma once

#include "call.h"

namespace lutra {

// Whether the input or the result has a ChannelQuantization or a BlockQuantization.
bool needs_many_scales(const Type& x, const Wanted& wanted);

nb::object convert_in_groups(Call& call, Tensor& x, const Type& result, uint32_t flags,
                             Destination& destination);

// The fields are a ChannelQuantization's.
std::vector<lutra_quantization_params> read_channels(const nb::tuple& fields,
                                                     const Datatype* datatype);

// The parts of a BlockQuantization. The tensors are dense, and the zero points may have no data.
struct BlockScales {
  Tensor scales, zero_points;
  size_t block_size, axis;
};

BlockScales read_blocks(Call& call, const Shape& shape, const Type& codes);

}  // namespace lutra
