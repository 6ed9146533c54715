// Per-channel convert, and choosing quantization parameters.
#include "quantization.h"

#include <algorithm>

#include "arguments.h"
#include "families.h"
#include "numpy_arrays.h"
#include "python_side.h"

namespace lutra {
namespace {

// `values` has one dimension, or none for a value that every channel has.
double value_for_channel(const Tensor& values, size_t channel) {
  const auto offset = static_cast<ptrdiff_t>(channel * values.element_size()) * values.strides[0];
  return element_to_double(values.type.datatype, values.data + offset);
}

// The fields are a ChannelQuantization's.
std::vector<lutra_quantization_params> read_channels(const nb::tuple& fields,
                                                     const Datatype* datatype) {
  // Of their own, so that they have no say in whether the result is a tensor.
  Call reader;
  const Tensor scales = reader.input(fields[0], "scales");
  require_rank(scales, "scales", 1, 1);
  const nb::handle zeros = fields[1];
  const Tensor zero_points =
      is_number(zeros)
          ? reader.input(to_element(zeros, "zero_points", {datatype_of(lutra_datatype_int32)}))
          : reader.input(zeros, "zero_points");
  if (zero_points.shape.rank != 0) require_shape(zero_points, "zero_points", scales.shape);
  if (zero_points.type.is(Kind::floating) && scales.channels() != 0) {
    fail(PyExc_TypeError, "zero_points is %s; it must be integers",
         zero_points.type.datatype->name);
  }
  lutra_quantization_params limits = {};
  set_limits(limits, datatype, fields[3], fields[4]);
  std::vector<lutra_quantization_params> channels(scales.channels(), limits);
  for (size_t i = 0; i < channels.size(); i++) {
    channels[i].scale = static_cast<float>(value_for_channel(scales, i));
    channels[i].zero_point = static_cast<int32_t>(
        std::clamp<double>(value_for_channel(zero_points, i), INT32_MIN, INT32_MAX));
  }
  return channels;
}

// A NumPy array of one field of each.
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
                               nb::handle axis_object, nb::handle quant_min, nb::handle quant_max) {
  Call call;
  Tensor x = call.input(x_object, "x");
  const Datatype* datatype = to_datatype(dtype);
  const lutra_scheme scheme = to_bool(symmetric) ? lutra_scheme_symmetric : lutra_scheme_asymmetric;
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
        is_per_tensor ? lutra_granularity_per_tensor : lutra_granularity_per_row, 0, x.rows(),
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

}  // namespace

bool has_channels(const Type& x, const Wanted& wanted) {
  return x.is_per_channel() || (wanted.out != nullptr && wanted.out->is_per_channel()) ||
         is_instance(wanted.quantization, python_side().channel_quantization);
}

nb::object convert_per_channel(Call& call, Tensor& x, const Type& result, uint32_t flags,
                               Destination& destination) {
  const Type& codes = x.type.is_per_channel() ? x.type : result;
  if (!codes.is_per_channel())
    fail(PyExc_ValueError, "out has a ChannelQuantization, and the result has not");
  const auto fields = nb::borrow<nb::tuple>(codes.quantization);
  const auto channels = read_channels(fields, codes.datatype);
  call.arrange(x, Strides::dense);
  lutra_operator_t op = call.create(lutra_create_convert_per_channel_nd, x.type.id(), result.id(),
                                    channels.size(), channels.data(), flags);
  check(lutra_reshape_convert_per_channel_nd(op, x.shape.rank, x.shape.extents,
                                             to_int32(fields[2], "axis"), call.pool()));
  const Tensor y = call.output(destination, result, x.shape);
  check(lutra_setup_convert_per_channel_nd(op, x.data, y.data));
  return call.finish(destination);
}

void define_quantization(nb::module_& module) {
  define(module, "choose_quantization", choose_quantization);
}

}  // namespace lutra
