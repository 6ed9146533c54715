// The one table of the datatypes that the package takes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>

#include "errors.h"

namespace lutra {

template <typename Enum>
bool is_among(Enum value, std::initializer_list<Enum> values) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

enum class Kind { boolean, integer, code, floating };

enum DlpackCode : uint8_t {
  dl_int = 0,
  dl_uint = 1,
  dl_float = 2,
  dl_bfloat = 4,
  dl_bool = 6,
  dl_e4m3 = 10,
  dl_e5m2 = 12,
  dl_none = 255
};

// Values of numpy_kind besides NumPy's own letters: the dtype comes from the ml_dtypes package, or
// it exists only inside a Packed or a Quantized.
constexpr char from_ml_dtypes = '\0';
constexpr char not_an_array_dtype = '-';

struct Datatype {
  lutra_datatype id;
  // The dtype's name, which is the same in NumPy, ml_dtypes and PyTorch.
  const char* name;
  Kind kind;
  size_t size;
  char numpy_kind;
  DlpackCode dlpack_code;
  // The range of an integer, a code or a bool.
  int64_t lowest = 0, highest = 0;

  // Two elements share a byte, so the array is a Packed.
  bool is_packed() const { return lutra_datatype_bits(id) == 4; }
  // An int32 with a quantization is the library's qint32.
  bool has_dtype_of(const Datatype* other) const { return std::strcmp(name, other->name) == 0; }
};

inline constexpr Datatype datatypes[] = {
    {lutra_datatype_fp32, "float32", Kind::floating, 4, 'f', dl_float},
    {lutra_datatype_fp16, "float16", Kind::floating, 2, 'f', dl_float},
    {lutra_datatype_bf16, "bfloat16", Kind::floating, 2, from_ml_dtypes, dl_bfloat},
    {lutra_datatype_fp64, "float64", Kind::floating, 8, 'f', dl_float},
    {lutra_datatype_int32, "int32", Kind::integer, 4, 'i', dl_int, INT32_MIN, INT32_MAX},
    {lutra_datatype_int64, "int64", Kind::integer, 8, 'i', dl_int, INT64_MIN, INT64_MAX},
    {lutra_datatype_qint8, "int8", Kind::code, 1, 'i', dl_int, INT8_MIN, INT8_MAX},
    {lutra_datatype_quint8, "uint8", Kind::code, 1, 'u', dl_uint, 0, UINT8_MAX},
    {lutra_datatype_bool, "bool", Kind::boolean, 1, 'b', dl_bool, 0, 1},
    {lutra_datatype_qint16, "int16", Kind::code, 2, 'i', dl_int, INT16_MIN, INT16_MAX},
    {lutra_datatype_fp8_e4m3, "float8_e4m3fn", Kind::floating, 1, from_ml_dtypes, dl_e4m3},
    {lutra_datatype_fp8_e5m2, "float8_e5m2", Kind::floating, 1, from_ml_dtypes, dl_e5m2},
    {lutra_datatype_qint32, "int32", Kind::code, 4, not_an_array_dtype, dl_int, INT32_MIN,
     INT32_MAX},
    {lutra_datatype_qint4, "int4", Kind::code, 1, not_an_array_dtype, dl_none, -8, 7},
    {lutra_datatype_quint4, "uint4", Kind::code, 1, not_an_array_dtype, dl_none, 0, 15},
    {lutra_datatype_fp4_e2m1, "float4_e2m1fn", Kind::floating, 1, not_an_array_dtype, dl_none},
};

constexpr size_t datatype_count = std::size(datatypes);

inline size_t row_of(const Datatype* datatype) { return static_cast<size_t>(datatype - datatypes); }

// The first datatype that satisfies the predicate, or null.
template <typename Predicate>
const Datatype* find_datatype(Predicate fits) {
  for (const Datatype& datatype : datatypes) {
    if (fits(datatype)) return &datatype;
  }
  return nullptr;
}

inline const Datatype* datatype_of(lutra_datatype id) {
  return find_datatype([id](const Datatype& each) { return each.id == id; });
}

// A dtype of NumPy's or PyTorch's, or its name.
const Datatype* to_datatype(nb::handle dtype);

// Raises the TypeError for an argument whose dtype is not in the table.
[[noreturn]] void refuse_dtype(const char* name, nb::handle dtype);

}  // namespace lutra
