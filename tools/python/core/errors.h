// Raising Python's exceptions.
#pragma once

#include <lutra.h>
#include <nanobind/nanobind.h>

namespace nb = nanobind;

namespace lutra {

// The format is PyErr_Format's.
template <typename... Values>
[[noreturn]] void fail(PyObject* exception, const char* format, Values... values) {
  PyErr_Format(exception, format, values...);
  throw nb::python_error();
}

// Raises with the library's message. `invalid` is the exception for an invalid parameter.
inline void check(lutra_status status, PyObject* invalid = PyExc_ValueError) {
  if (status == lutra_status_success) return;
  PyObject* exception = PyExc_RuntimeError;
  if (status == lutra_status_invalid_parameter) exception = invalid;
  if (status == lutra_status_unsupported_parameter) exception = PyExc_TypeError;
  if (status == lutra_status_out_of_memory) exception = PyExc_MemoryError;
  fail(exception, "%s", lutra_last_error());
}

// Owns what a call of Python's C API returned, or raises what it raised.
inline nb::object owned(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace lutra
