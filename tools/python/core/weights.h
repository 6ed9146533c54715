// A layer's weights, from any of the forms that the package takes them in.
#pragma once

#include "call.h"

namespace lutra {

struct WeightsDeleter {
  void operator()(lutra_weights_t weights) const { lutra_delete_weights(weights); }
  void operator()(lutra_filter_t filter) const { lutra_delete_filter(filter); }
};

struct Weights {
  // A convolution has the second instead of the first.
  std::unique_ptr<lutra_weights, WeightsDeleter> packed;
  std::unique_ptr<lutra_filter, WeightsDeleter> filter;
  size_t groups;
  // As they were given. The first extent is that of the output channels, and the others together
  // are the input channels. For GGUF's blocks the last counts elements, and not bytes.
  Shape shape;
};

// `format` is None, or the name of the blocks that the bytes hold.
Weights pack_weights(nb::handle weight, nb::handle format);

// The weight gives the convolution its channels and the size of its window.
Weights pack_filter(nb::handle weight, lutra_convolution convolution, uint32_t flags);

}  // namespace lutra
