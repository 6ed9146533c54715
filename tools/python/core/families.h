// Each file of operators adds its functions to the module. Their arguments are positional, and the
// package's Python gives them their keywords, defaults and documentation.
#pragma once

#include "arguments.h"

namespace lutra {

void define_blocks(nb::module_& module);
void define_choosing(nb::module_& module);
void define_elementwise(nb::module_& module);
void define_fusion(nb::module_& module);
void define_images(nb::module_& module);
void define_indexing(nb::module_& module);
void define_movement(nb::module_& module);
void define_ordering(nb::module_& module);
void define_products(nb::module_& module);
void define_recording(nb::module_& module);
void define_reductions(nb::module_& module);
void define_transformers(nb::module_& module);

// Without this, nanobind refuses None as an argument.
template <typename Result, typename... Arguments>
void define(nb::module_& module, const char* name, Result (*function)(Arguments...)) {
  module.def(name, function, (static_cast<void>(sizeof(Arguments)), nb::arg().none())...);
}

// The values of one of the library's enums, by name.
template <typename Enum>
nb::dict enumerators(const char* (*name_of)(Enum)) {
  nb::dict values;
  for (const char* name : enumerator_names(name_of)) values[name] = values.size();
  return values;
}

}  // namespace lutra
