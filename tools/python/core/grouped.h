// Convert, where one side has a scale for each channel or each block.
#pragma once

#include "call.h"

namespace lutra {

// Whether the input or the result has a ChannelQuantization or a BlockQuantization.
bool needs_many_scales(const Type& x, const Wanted& wanted);

nb::object convert_in_groups(Call& call, Tensor& x, const Type& result, uint32_t flags,
                             Destination& destination);

}  // namespace lutra
