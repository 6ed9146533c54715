// Convert, where one side has a scale for each channel.
#pragma once

#include "call.h"

namespace lutra {

// Whether the input or the result has a ChannelQuantization.
bool has_channels(const Type& x, const Wanted& wanted);

nb::object convert_per_channel(Call& call, Tensor& x, const Type& result, uint32_t flags,
                               Destination& destination);

}  // namespace lutra
