// Python's numbers and NumPy's scalars, which take the type of the array beside them.
#pragma once

#include "type.h"

namespace lutra {

bool is_number(nb::handle object);

struct Number {
  Type type;
  // Its first bytes are the element.
  uint64_t storage = 0;
};

// The nearest element of that type. Refuses a number that the type has no place for.
Number to_element(nb::handle number, const char* name, const Type& type);

// The same, but beside codes the number brings its own quantization, and so is not rounded to
// theirs.
Number to_operand(nb::handle number, const char* name, const Type& type);

// One element of any datatype, at its address.
double element_to_double(const Datatype* datatype, const char* element);

}  // namespace lutra
