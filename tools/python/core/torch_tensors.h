// PyTorch's tensors. The package is not compiled against PyTorch, and never imports it.
#pragma once

#include "tensor.h"

namespace lutra::torch {

// A Tensor or a Parameter. Another subclass's elements may not be in its memory.
bool is_tensor(nb::handle object);
bool is_tensor_or_subclass(nb::handle object);

// Call the rest only after one of those has found a tensor. These three mirror numpy_arrays.h.
nb::object read(nb::handle object, const char* name, bool is_written, Tensor& tensor);
nb::object allocate(Tensor& tensor, const AxisOrder* order);
nb::object dtype_of(const Datatype* datatype);

// Raises if PyTorch is tracing or intercepting operators, since it would not see Lutra's.
void refuse_active_modes();

// Raises the tensors' version counters, by which autograd notices an overwritten value.
void note_writes(const nb::list& tensors);

}  // namespace lutra::torch
