// A layer's weights, from any of the forms that the package takes them in.
#pragma once

#include "call.h"

namespace lutra {

struct WeightsDeleter {
  void operator()(lutra_weights_t weights) const { lutra_delete_weights(weights); }
};

struct Weights {
  std::unique_ptr<lutra_weights, WeightsDeleter> packed;
  // As they were given. The first extent is that of the output channels, and the others together
  // are the input channels. For GGUF's blocks the last counts elements, and not bytes.
  Shape shape;
};

// `format` is None, or the name of the blocks that the bytes hold.
Weights pack_weights(nb::handle weight, nb::handle format, size_t rank);

}  // namespace lutra
