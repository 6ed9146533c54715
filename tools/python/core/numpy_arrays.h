// NumPy's arrays, through its C API.
#pragma once

#include "tensor.h"

namespace lutra::numpy {

void initialize();

// False for a subclass, whose elements may mean something else.
bool is_array(nb::handle object);
bool is_array_or_subclass(nb::handle object);
bool is_scalar(nb::handle object);
bool is_complex_scalar(nb::handle object);
// Whether it is a scalar with which NumPy would promote an array of that datatype.
bool is_wider_scalar(nb::handle object, const Datatype* datatype);

// Fills in the tensor, and returns the array that has its memory. That is a copy, if the library
// could not read the elements where they are.
nb::object read(nb::handle array, const char* name, bool is_written, Tensor& tensor);

// A dense array of the tensor's datatype and shape, which the tensor then points to. Its axes lie
// in that order, or for null in C order.
nb::object allocate(Tensor& tensor, const AxisOrder* order = nullptr);

// As from NumPy's own functions, a result without dimensions is a scalar.
nb::object as_result(nb::object array);

nb::handle dtype_of(const Datatype* datatype);

}  // namespace lutra::numpy
