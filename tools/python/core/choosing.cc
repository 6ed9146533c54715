// Choosing quantization parameters, alone or in one pass with the codes.
#include <algorithm>

#include "arguments.h"
#include "call.h"
#include "families.h"
#include "numpy_arrays.h"
#include "python_side.h"

namespace lutra {
namespace {

lutra_scheme to_scheme(nb::handle symmetric, nb::handle full_range) {
  if (!to_bool(full_range))
    return to_bool(symmetric) ? lutra_scheme_symmetric : lutra_scheme_asymmetric;
  if (!to_bool(symmetric)) fail(PyExc_ValueError, "full_range is only for symmetric=True");
  return lutra_scheme_symmetric_full_range;
}

// A NumPy array with that field of each channel.
template <typename Field>
nb::object array_of(const std::vector<lutra_quantization_params>& channels,
                    Field lutra_quantization_params::*field, lutra_datatype datatype) {
  Tensor tensor;
  tensor.type.datatype = datatype_of(datatype);
  tensor.shape = {1, {channels.size()}};
  nb::object array = numpy::allocate(tensor);
  for (size_t i = 0; i < channels.size(); i++)
    reinterpret_cast<Field*>(tensor.data)[i] = channels[i].*field;
  return array;
}

nb::object choose_quantization(nb::handle x_object, nb::handle dtype, nb::handle symmetric,
                               nb::handle full_range, nb::handle axis_object, nb::handle quant_min,
                               nb::handle quant_max, nb::handle arithmetic) {
  Call call;
  Tensor x = call.input(x_object, "x");
  const Datatype* datatype = to_datatype(dtype);
  const lutra_scheme scheme = to_scheme(symmetric, full_range);
  const uint32_t flags = to_arithmetic_flag(arithmetic);
  lutra_quantization_params limits = {};
  if (datatype->kind == Kind::code) set_limits(limits, datatype, quant_min, quant_max);
  const bool is_per_tensor = axis_object.is_none();
  if (is_per_tensor && (x.shape.rank == 0 || x.has(Strides::dense))) call.flatten(x);
  if (!is_per_tensor) {
    const size_t axis = to_axis(axis_object, "axis", x.shape.rank);
    std::rotate(x.shape.extents, x.shape.extents + axis, x.shape.extents + axis + 1);
    std::rotate(x.strides, x.strides + axis, x.strides + axis + 1);
    if (x.shape.rank != 2) {
      call.arrange(x, Strides::dense);
      const size_t rows = x.shape.extents[0];
      x.set_dense({2, {rows, x.shape.elements() / std::max<size_t>(rows, 1)}});
    }
  }
  call.arrange(x, Strides::rows);
  std::vector<lutra_quantization_params> chosen(is_per_tensor ? 1 : x.rows());
  call.run_then([&] {
    return lutra_run_choose_quantization_nc(
        x.type.id(), datatype->id, scheme, limits.quant_min, limits.quant_max,
        is_per_tensor ? lutra_granularity_per_tensor : lutra_granularity_per_row, flags, x.rows(),
        x.channels(), x.row_stride(), call.pool(), x.data, chosen.data());
  });
  if (is_per_tensor) {
    return python_side().quantization(chosen[0].scale, chosen[0].zero_point, limits.quant_min,
                                      limits.quant_max);
  }
  return python_side().channel_quantization(
      array_of(chosen, &lutra_quantization_params::scale, lutra_datatype_fp32),
      array_of(chosen, &lutra_quantization_params::zero_point, lutra_datatype_int32), axis_object,
      limits.quant_min, limits.quant_max);
}

// Gives the codes, each row's lutra_row_quantization as two int32, and the sums or None.
nb::object quantize_rows(nb::handle x_object, nb::handle dtype, nb::handle symmetric,
                         nb::handle full_range, nb::handle quant_min, nb::handle quant_max,
                         nb::handle arithmetic, nb::handle wants_sums, nb::handle pad_for_xnnpack,
                         nb::handle out) {
  Call call;
  Destination codes = call.destination(out), chosen, sums;
  Tensor x = call.input(x_object, "x");
  require_rank(x, "x", 1, LUTRA_MAX_DIMS);
  call.arrange(x, Strides::rows);
  const Type type = {result_type(datatype_of(lutra_datatype_qint8), codes.wanted(dtype)).datatype};
  lutra_quantization_params limits = {};
  if (type.is(Kind::code)) set_limits(limits, type.datatype, quant_min, quant_max);
  const uint32_t padding_flag = flag_if(pad_for_xnnpack, LUTRA_FLAG_PAD_FOR_XNNPACK);
  lutra_operator_t op = call.create(
      lutra_create_quantize_rows_nc, x.type.id(), type.id(), to_scheme(symmetric, full_range),
      limits.quant_min, limits.quant_max, to_arithmetic_flag(arithmetic) | padding_flag);
  const Tensor y = call.output(codes, type, x.shape, Strides::rows);
  check(lutra_reshape_quantize_rows_nc(op, x.rows(), x.channels(), x.row_stride(), y.row_stride(),
                                       call.pool()));
  Shape shape = x.shape;
  if (padding_flag != 0) shape = {2, {x.rows() == 0 ? 0 : x.rows() + LUTRA_XNNPACK_EXTRA_ROWS}};
  shape.extents[shape.rank - 1] = 2;
  char* pairs = call.output(chosen, {datatype_of(lutra_datatype_int32)}, shape).data;
  shape.rank--;
  char* totals = to_bool(wants_sums)
                     ? call.output(sums, {datatype_of(lutra_datatype_fp32)}, shape).data
                     : nullptr;
  check(lutra_setup_quantize_rows_nc(op, x.data, y.data,
                                     reinterpret_cast<lutra_row_quantization*>(pairs),
                                     reinterpret_cast<float*>(totals)));
  call.run();
  return nb::make_tuple(call.result(codes), call.result(chosen),
                        sums.object.is_valid() ? call.result(sums) : nb::none());
}

}  // namespace

void define_choosing(nb::module_& module) {
  define(module, "choose_quantization", choose_quantization);
  define(module, "quantize_rows", quantize_rows);
}

}  // namespace lutra
