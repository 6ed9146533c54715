// What this module uses of the package's Python.
#pragma once

#include "errors.h"

namespace lutra {

// Nothing here is ever released: the interpreter may be gone by the time that statics are.
struct PythonSide {
  nb::handle quantized, packed, quantization, channel_quantization, block_quantization;
  nb::handle as_array, dtype_name, refuse_tensor, refuse_torch_modes;
  nb::handle codes_attribute, quantization_attribute;
};

inline PythonSide& python_side() {
  static PythonSide side;
  return side;
}

inline nb::handle kept(nb::object object) { return object.release(); }

inline nb::handle interned(const char* text) {
  return kept(owned(PyUnicode_InternFromString(text)));
}

inline bool is_instance(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr()));
}

inline const char* type_name_of(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }

}  // namespace lutra
