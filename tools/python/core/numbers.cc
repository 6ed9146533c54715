#include "numbers.h"

#include <cmath>
#include <cstring>

#include "arguments.h"
#include "numpy_arrays.h"

namespace lutra {
namespace {

void convert_one(const Type& from, const void* input, const Type& to, void* output) {
  const uint32_t flags = to.is(Kind::floating) ? LUTRA_FLAG_NO_SATURATION : 0;
  check(lutra_run_unary_elementwise_nc(lutra_unary_convert, from.id(), to.id(), nullptr,
                                       &from.params, &to.params, flags, 1, 1, 1, 1, nullptr, input,
                                       output));
}

Type plain_fp32() { return {datatype_of(lutra_datatype_fp32)}; }

// If it is not exact, its last bit is set. Rounding that to fewer bits is like rounding once.
float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  uint32_t bits;
  std::memcpy(&bits, &nearest, sizeof bits);
  if (nearest == value || !std::isfinite(nearest) || (bits & 1) != 0) return nearest;
  return std::nextafter(nearest, value > nearest ? INFINITY : -INFINITY);
}

[[noreturn]] void refuse_range(nb::handle number, const char* name, const Type& type) {
  fail(PyExc_OverflowError, "%s is %S, which is out of the range of %s", name, number.ptr(),
       type.datatype->name);
}

void store_real(nb::handle number, const char* name, Number& element) {
  const Type& type = element.type;
  const double value = to_double(number, name);
  if (type.id() == lutra_datatype_fp64) {
    std::memcpy(&element.storage, &value, sizeof value);
    return;
  }
  const bool is_fp32 = type.id() == lutra_datatype_fp32;
  float single = is_fp32 || type.is(Kind::code) ? static_cast<float>(value) : round_to_odd(value);
  if (is_fp32) {
    std::memcpy(&element.storage, &single, sizeof single);
  } else {
    convert_one(plain_fp32(), &single, type, &element.storage);
    convert_one(type, &element.storage, plain_fp32(), &single);
  }
  if (!std::isfinite(single) && std::isfinite(value)) refuse_range(number, name, type);
}

void store_integer(nb::handle number, const char* name, Number& element) {
  const Datatype* datatype = element.type.datatype;
  const nb::object value = numpy::is_scalar(number) ? number.attr("item")() : nb::borrow(number);
  if (!PyLong_Check(value.ptr())) {
    fail(PyExc_TypeError, "%s is %R; beside %s it must be an integer, or else convert the array",
         name, number.ptr(), datatype->name);
  }
  int overflow = 0;
  const int64_t integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow != 0 || integer < datatype->lowest || integer > datatype->highest)
    refuse_range(number, name, element.type);
  // Little-endian, as the library is.
  element.storage = static_cast<uint64_t>(integer);
}

}  // namespace

bool is_number(nb::handle object) {
  return !numpy::is_array(object) &&
         (PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr()) || numpy::is_scalar(object));
}

Number to_element(nb::handle number, const char* name, const Type& type) {
  if (numpy::is_complex_scalar(number)) refuse_dtype(name, number.attr("dtype"));
  Number element = {type};
  (type.is(Kind::floating) || type.is_quantized() ? store_real : store_integer)(number, name,
                                                                                element);
  return element;
}

Number to_operand(nb::handle number, const char* name, const Type& type) {
  if (!type.is(Kind::code)) return to_element(number, name, type);
  const Number single = to_element(number, name, plain_fp32());
  const auto real = static_cast<float>(
      element_to_double(single.type.datatype, reinterpret_cast<const char*>(&single.storage)));
  if (real != 0 && !std::isnormal(real)) {
    fail(PyExc_ValueError, "%s is %S; beside codes, a number is 0 or a finite, normal float32",
         name, number.ptr());
  }
  // The code is a step from the zero point, and every datatype of codes has 0, 1 and 2.
  Number operand = {type, real < 0 ? 0u : real == 0 ? 1u : 2u};
  operand.type.params = {1, real == 0 ? 1 : std::fabs(real), 0, 0};
  return operand;
}

double element_to_double(const Datatype* datatype, const char* element) {
  const auto load = [element](auto value) {
    std::memcpy(&value, element, sizeof value);
    return static_cast<double>(value);
  };
  if (datatype->id == lutra_datatype_fp32) return load(float{});
  if (datatype->id == lutra_datatype_fp64) return load(double{});
  if (datatype->id == lutra_datatype_int32) return load(int32_t{});
  if (datatype->id == lutra_datatype_int64) return load(int64_t{});
  float single;
  convert_one({datatype}, element, plain_fp32(), &single);
  return single;
}

}  // namespace lutra
