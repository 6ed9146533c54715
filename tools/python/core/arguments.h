// The arguments that are not arrays. Each error names its argument.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "errors.h"

namespace lutra {

bool to_bool(nb::handle value);
double to_double(nb::handle value, const char* name);
float to_float(nb::handle value, const char* name);
int64_t to_integer(nb::handle value, const char* name, int64_t lowest, int64_t highest);
size_t to_size(nb::handle value, const char* name);
int32_t to_int32(nb::handle value, const char* name);

// The names of one of the library's enums, in the order of their values.
template <typename Enum>
std::vector<const char*> enumerator_names(const char* (*name_of)(Enum)) {
  std::vector<const char*> names;
  for (int i = 0; std::strcmp(name_of(static_cast<Enum>(i)), "unknown") != 0; i++)
    names.push_back(name_of(static_cast<Enum>(i)));
  return names;
}

// The index of a string among the choices.
size_t to_choice(nb::handle value, const char* name, const std::vector<const char*>& choices);

template <typename Enum>
Enum to_enumerator(nb::handle value, const char* name, const char* (*name_of)(Enum)) {
  return static_cast<Enum>(to_choice(value, name, enumerator_names(name_of)));
}

// The flag for a framework's name, or 0 for None.
uint32_t to_arithmetic_flag(nb::handle value);

inline uint32_t flag_if(nb::handle value, uint32_t flag) { return to_bool(value) ? flag : 0; }

inline bool is_sequence(nb::handle value) {
  return PyTuple_Check(value.ptr()) || PyList_Check(value.ptr());
}

// The items of a list or a tuple. A list's are copied, since converting one could change the list.
nb::tuple to_tuple(nb::handle value, const char* name);

// Item `index` of a sequence of `count` items. A value that is no sequence stands for every item.
nb::object item_or_all(nb::handle value, const char* name, size_t index, size_t count);

// An axis of a tensor of that rank, counted from the start.
size_t to_axis(nb::handle value, const char* name, size_t rank);

}  // namespace lutra
