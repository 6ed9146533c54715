// The arguments that are not arrays. Each error names its argument.
#pragma once

#include <cstdint>

#include "errors.h"

namespace lutra {

bool to_bool(nb::handle value);
double to_double(nb::handle value, const char* name);
float to_float(nb::handle value, const char* name);
int64_t to_integer(nb::handle value, const char* name, int64_t lowest, int64_t highest);
size_t to_size(nb::handle value, const char* name);
int32_t to_int32(nb::handle value, const char* name);

// The place of a string among the choices.
size_t to_choice(nb::handle value, const char* name, std::initializer_list<const char*> choices);

// None, or a framework's name.
uint32_t to_arithmetic_flag(nb::handle value);

inline uint32_t flag_if(nb::handle value, uint32_t flag) { return to_bool(value) ? flag : 0; }

inline bool is_sequence(nb::handle value) {
  return PyTuple_Check(value.ptr()) || PyList_Check(value.ptr());
}

// The items of a list or a tuple. A list's are copied, since converting one could change the list.
nb::tuple to_tuple(nb::handle value, const char* name);

// The item for place `index` of `count`: from a sequence of that many, or else the value itself.
nb::object item_or_all(nb::handle value, const char* name, size_t index, size_t count);

// An axis of a tensor of that rank, counted from the start.
size_t to_axis(nb::handle value, const char* name, size_t rank);

}  // namespace lutra
