// PyTorch's tensors. The package is not compiled against PyTorch, and never imports it.
#pragma once

#include "tensor.h"

namespace lutra::torch {

// A Tensor or a Parameter. Another subclass's elements may not be in its memory.
bool is_tensor(nb::handle object);
bool is_tensor_or_subclass(nb::handle object);

// The rest are for once one of those has been true. These are as for NumPy.
nb::object read(nb::handle object, const char* name, bool is_written, Tensor& tensor);
nb::object allocate(Tensor& tensor);
nb::object dtype_of(const Datatype* datatype);

// So that autograd refuses to go back through a value that has been overwritten.
void note_writes(const nb::list& tensors);

}  // namespace lutra::torch
