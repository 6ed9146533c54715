#include "numbers.h"

#include <cmath>
#include <cstring>

#include "arguments.h"
#include "numpy_arrays.h"
#include "python_side.h"

namespace lutra {
namespace {

void convert_one(const Type& from, const void* input, const Type& to, void* output) {
  const uint32_t flags = to.is(Kind::floating) ? LUTRA_FLAG_NO_SATURATION : 0;
  check(lutra_run_unary_elementwise_nc(lutra_unary_convert, from.id(), to.id(), nullptr,
                                       &from.params, &to.params, flags, 1, 1, 1, 1, nullptr, input,
                                       output));
}

Type plain_fp32() { return {datatype_of(lutra_datatype_fp32)}; }

// An inexact result has its last bit set, so that rounding it again to 16 bits is rounding once.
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

// A code and a quantization that together stand for the number, which is thus not rounded to the
// array's scale.
Number to_real_code(nb::handle number, const char* name, const Type& type) {
  const auto nearest = static_cast<float>(value_of(to_element(number, name, plain_fp32())));
  // Rounding to odd never makes a fraction equal to a small integer.
  const float real = type.is_quantized() ? nearest : round_to_odd(to_double(number, name));
  if (real != 0 && !std::isnormal(real)) {
    fail(PyExc_ValueError, "%s is %S; beside codes, a number is 0 or a finite, normal float32",
         name, number.ptr());
  }
  // The code is a step from the zero point, and every datatype of codes has 0, 1 and 2.
  Number operand = {type, real < 0 ? 0u : real == 0 ? 1u : 2u};
  operand.type.params = {1, real == 0 ? 1 : std::fabs(real), 0, 0};
  return operand;
}

// It is float32, unless the 16-bit type holds it, in which case one kernel does the whole job.
Number to_factor(nb::handle number, const char* name, const Type& type) {
  const Number wide = to_element(number, name, plain_fp32());
  Number narrow = {type};
  convert_one(wide.type, &wide.storage, type, &narrow.storage);
  return value_of(narrow) == value_of(wide) ? narrow : wide;
}

// NumPy would compute in the scalar's dtype. Lutra takes it only where that changes no value.
void refuse_lossy_narrowing(nb::handle scalar, const char* name, const Number& element,
                            NumberUse use) {
  const double value = value_of(element);
  const bool is_exact = !element.type.is(Kind::floating) || std::isnan(value) ||
                        nb::float_(value).equal(scalar.attr("item")());
  if (is_exact && use != NumberUse::arithmetic && use != NumberUse::factor) return;
  fail(PyExc_TypeError,
       "%s is a %s, with which NumPy would widen %s, and Lutra promotes nothing; convert the "
       "array, or pass the scalar's item() to have it rounded to %s",
       name, type_name_of(scalar), element.type.datatype->name, element.type.datatype->name);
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

Number to_operand(nb::handle number, const char* name, const Type& type, NumberUse use,
                  bool is_for_torch) {
  if (type.is(Kind::code) &&
      (type.is_quantized() ? use != NumberUse::element : use == NumberUse::comparison))
    return to_real_code(number, name, type);
  if (is_for_torch && use == NumberUse::factor &&
      is_among(type.id(), {lutra_datatype_fp16, lutra_datatype_bf16}))
    return to_factor(number, name, type);
  Number element = to_element(number, name, type);
  // To PyTorch, a NumPy scalar is a number like any other.
  if (!is_for_torch && !type.is_quantized() && numpy::is_wider_scalar(number, type.datatype))
    refuse_lossy_narrowing(number, name, element, use);
  return element;
}

int promotion_rank(nb::handle number) {
  // The kind comes first: bool, integer or float. Then a NumPy scalar's size decides.
  constexpr int kind_weight = 64;
  const bool is_scalar = numpy::is_scalar(number);
  const nb::object value = is_scalar ? number.attr("item")() : nb::borrow(number);
  const int kind = PyBool_Check(value.ptr()) ? 0 : PyLong_Check(value.ptr()) ? 1 : 2;
  return kind * kind_weight + (is_scalar ? nb::cast<int>(number.attr("itemsize")) : 0);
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
