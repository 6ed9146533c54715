#include "type.h"

#include "arguments.h"
#include "python_side.h"

namespace lutra {

bool gives_many_scales(nb::handle quantization) {
  return is_instance(quantization, python_side().channel_quantization) ||
         is_instance(quantization, python_side().block_quantization);
}

bool Type::has_many_scales() const {
  return is_quantized() && !is_instance(quantization, python_side().quantization);
}

void set_limits(lutra_quantization_params& params, const Datatype* datatype, nb::handle quant_min,
                nb::handle quant_max) {
  params.quant_min = quant_min.is_none() ? static_cast<int32_t>(datatype->lowest)
                                         : to_int32(quant_min, "quant_min");
  params.quant_max = quant_max.is_none() ? static_cast<int32_t>(datatype->highest)
                                         : to_int32(quant_max, "quant_max");
  // The library would take these for the whole range.
  if (datatype->kind == Kind::code && params.quant_min == 0 && params.quant_max == 0)
    fail(PyExc_ValueError, "quant_min and quant_max are both 0; for no limit, give None");
}

Type quantized_type(const Datatype* datatype, nb::handle quantization, const char* name) {
  if (datatype->id == lutra_datatype_int32) datatype = datatype_of(lutra_datatype_qint32);
  const bool is_small_float = datatype->kind == Kind::floating && datatype->size == 1;
  if (datatype->kind != Kind::code && !is_small_float) {
    fail(PyExc_TypeError,
         "%s has a quantization, but is %s; codes are integers of up to 32 bits, or floats of up "
         "to 8",
         name, datatype->name);
  }
  Type type = {datatype, nb::borrow(quantization)};
  if (gives_many_scales(quantization)) return type;
  if (!is_instance(quantization, python_side().quantization)) {
    fail(PyExc_TypeError, "the quantization of %s is a %s; it must be a lutra.Quantization", name,
         type_name_of(quantization));
  }
  const auto fields = nb::borrow<nb::tuple>(quantization);
  type.params.scale = to_float(fields[0], "scale");
  type.params.zero_point = to_int32(fields[1], "zero_point");
  set_limits(type.params, datatype, fields[2], fields[3]);
  return type;
}

void require_quantization(const Type& type, const char* name) {
  if (type.is(Kind::code) && !type.is_quantized()) {
    fail(PyExc_TypeError,
         "%s is plain %s, which this function takes only as quantized codes; wrap it in "
         "lutra.Quantized, or convert it to int32 or float32",
         name, type.datatype->name);
  }
}

void require_same_dtype(const Type& a, const char* a_name, const Type& b, const char* b_name) {
  if (a.datatype != b.datatype) {
    fail(PyExc_TypeError, "%s is %s and %s is %s; they must have one dtype, so convert first",
         a_name, a.datatype->name, b_name, b.datatype->name);
  }
}

bool are_quantized_alike(const Type& a, const Type& b) {
  return a.is_quantized() == b.is_quantized() && a.params.scale == b.params.scale &&
         a.params.zero_point == b.params.zero_point;
}

void require_same_meaning(const Type& a, const char* a_name, const Type& b, const char* b_name) {
  require_same_dtype(a, a_name, b, b_name);
  if (!are_quantized_alike(a, b)) {
    fail(PyExc_ValueError, "%s and %s must be quantized alike; quantize one as the other first",
         a_name, b_name);
  }
}

Type result_type(const Datatype* usual, const Wanted& wanted) {
  const Datatype* datatype = wanted.out == nullptr ? usual : wanted.out->datatype;
  if (!wanted.dtype.is_none()) datatype = to_datatype(wanted.dtype);
  if (!wanted.quantization.is_none())
    return quantized_type(datatype, wanted.quantization, "the result");
  return wanted.out != nullptr && wanted.out->datatype->has_dtype_of(datatype) ? *wanted.out
                                                                               : Type{datatype};
}

}  // namespace lutra
