#include "arguments.h"

#include <string>

#include "python_side.h"

namespace lutra {
namespace {

// Replaces the TypeError that Python has raised, which does not name the argument.
[[noreturn]] void refuse_type(nb::handle value, const char* name, const char* wanted) {
  if (!PyErr_ExceptionMatches(PyExc_TypeError)) throw nb::python_error();
  PyErr_Clear();
  fail(PyExc_TypeError, "%s is a %s; it must be %s", name, type_name_of(value), wanted);
}

}  // namespace

bool to_bool(nb::handle value) {
  const int truth = PyObject_IsTrue(value.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

double to_double(nb::handle value, const char* name) {
  const double real = PyFloat_AsDouble(value.ptr());
  if (real == -1 && PyErr_Occurred() != nullptr) refuse_type(value, name, "a number");
  return real;
}

float to_float(nb::handle value, const char* name) {
  return static_cast<float>(to_double(value, name));
}

int64_t to_integer(nb::handle value, const char* name, int64_t lowest, int64_t highest) {
  int overflow = 0;
  const long long integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (integer == -1 && PyErr_Occurred() != nullptr) refuse_type(value, name, "an integer");
  if (overflow != 0 || integer < lowest || integer > highest) {
    fail(PyExc_ValueError, "%s is %S; it must be from %lld to %lld", name, value.ptr(),
         static_cast<long long>(lowest), static_cast<long long>(highest));
  }
  return integer;
}

size_t to_size(nb::handle value, const char* name) {
  return static_cast<size_t>(to_integer(value, name, 0, PTRDIFF_MAX));
}

int32_t to_int32(nb::handle value, const char* name) {
  return static_cast<int32_t>(to_integer(value, name, INT32_MIN, INT32_MAX));
}

size_t to_choice(nb::handle value, const char* name, const std::vector<const char*>& choices) {
  for (size_t i = 0; PyUnicode_Check(value.ptr()) && i < choices.size(); i++) {
    if (PyUnicode_CompareWithASCIIString(value.ptr(), choices[i]) == 0) return i;
  }
  std::string list;
  for (const char* choice : choices) ((list += list.empty() ? "'" : ", '") += choice) += "'";
  fail(PyExc_ValueError, "%s is %R; it must be one of %s", name, value.ptr(), list.c_str());
}

uint32_t to_arithmetic_flag(nb::handle value) {
  constexpr uint32_t flags[] = {LUTRA_FLAG_ARITHMETIC_TVM, LUTRA_FLAG_ARITHMETIC_EXECUTORCH,
                                LUTRA_FLAG_ARITHMETIC_TFLITE, LUTRA_FLAG_ARITHMETIC_ONNX};
  if (value.is_none()) return 0;
  return flags[to_choice(value, "arithmetic", {"tvm", "executorch", "tflite", "onnx"})];
}

nb::tuple to_tuple(nb::handle value, const char* name) {
  if (!is_sequence(value))
    fail(PyExc_TypeError, "%s is a %s; it must be a tuple or a list", name, type_name_of(value));
  return nb::borrow<nb::tuple>(owned(PySequence_Tuple(value.ptr())));
}

nb::object item_or_all(nb::handle value, const char* name, size_t index, size_t count) {
  if (!is_sequence(value)) return nb::borrow(value);
  const nb::tuple items = to_tuple(value, name);
  if (items.size() != count)
    fail(PyExc_ValueError, "%s has %R; it must have %zu items there", name, value.ptr(), count);
  return nb::borrow(PyTuple_GET_ITEM(items.ptr(), static_cast<Py_ssize_t>(index)));
}

size_t to_axis(nb::handle value, const char* name, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (rank == 0) fail(PyExc_ValueError, "%s is %S, but the array has no axes", name, value.ptr());
  const int64_t axis = to_integer(value, name, -count, count - 1);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

}  // namespace lutra
