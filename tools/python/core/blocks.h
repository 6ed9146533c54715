// Reads the arguments that describe GGUF's blocks.
#pragma once

#include "tensor.h"

namespace lutra {

lutra_block_format to_format(nb::handle name);

// How many elements each row of these bytes stands for.
size_t elements_in_row(const Tensor& blocks, const char* name, lutra_block_format format);

}  // namespace lutra
