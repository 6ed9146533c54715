// Python's numbers and NumPy's scalars, which take the type of the array beside them.
#pragma once

#include "type.h"

namespace lutra {

bool is_number(nb::handle object);

struct Number {
  Type type;
  // The element is in its first bytes.
  uint64_t storage = 0;
};

// The nearest element of that type. Refuses a number that is out of the type's range.
Number to_element(nb::handle number, const char* name, const Type& type);

// What an operator does with a number that stands beside an array.
enum class NumberUse {
  // It is treated as one of the array's elements, as in where.
  element,
  comparison,
  // maximum and minimum.
  extreme,
  // It multiplies or divides. PyTorch does not round such a number to a 16-bit tensor's dtype.
  factor,
  arithmetic,
};

// The number as an operand beside an array of that type, by NumPy's rules or by PyTorch's. Beside
// codes it may have a quantization of its own, and a factor may be float32.
Number to_operand(nb::handle number, const char* name, const Type& type, NumberUse use,
                  bool is_for_torch);

// Of two numbers, the one with the higher rank gives its dtype to both.
int promotion_rank(nb::handle number);

// The value of one element of any datatype, given its address.
double element_to_double(const Datatype* datatype, const char* element);

inline double value_of(const Number& number) {
  return element_to_double(number.type.datatype, reinterpret_cast<const char*>(&number.storage));
}

}  // namespace lutra
