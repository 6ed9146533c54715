#include "grouped.h"

#include <algorithm>

#include "arguments.h"
#include "python_side.h"

namespace lutra {
namespace {

// `values` has one dimension, or none for a value that every channel has.
double value_for_channel(const Tensor& values, size_t channel) {
  return element_to_double(values.type.datatype, values.address(0, channel));
}

void convert_per_channel(Call& call, const Tensor& x, const Type& result, const Type& codes,
                         uint32_t flags, Destination& destination) {
  const auto fields = nb::borrow<nb::tuple>(codes.quantization);
  const auto channels = read_channels(fields, codes.datatype);
  lutra_operator_t op = call.create(lutra_create_convert_per_channel_nd, x.type.id(), result.id(),
                                    channels.size(), channels.data(), flags);
  check(lutra_reshape_convert_per_channel_nd(op, x.shape.rank, x.shape.extents,
                                             to_int32(fields[2], "axis"), call.pool()));
  const Tensor y = call.output(destination, result, x.shape);
  check(lutra_setup_convert_per_channel_nd(op, x.data, y.data));
}

void convert_blockwise(Call& call, const Tensor& x, const Type& result, const Type& codes,
                       uint32_t flags, Destination& destination) {
  const auto [scales, zero_points, block_size, axis] = read_blocks(call, x.shape, codes);
  lutra_operator_t op = call.create(lutra_create_convert_blockwise_nd, x.type.id(), result.id(),
                                    scales.type.id(), block_size, flags);
  check(lutra_reshape_convert_blockwise_nd(op, x.shape.rank, x.shape.extents,
                                           static_cast<int32_t>(axis), call.pool()));
  const Tensor y = call.output(destination, result, x.shape);
  check(lutra_setup_convert_blockwise_nd(op, x.data, scales.data, zero_points.data, y.data));
}

}  // namespace

std::vector<lutra_quantization_params> read_channels(const nb::tuple& fields,
                                                     const Datatype* datatype) {
  // A separate Call reads them, so that scales in a tensor do not make the result a tensor.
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

BlockScales read_blocks(Call& call, const Shape& shape, const Type& codes) {
  const auto fields = nb::borrow<nb::tuple>(codes.quantization);
  BlockScales blocks = {call.input(fields[0], "scales", Strides::dense),
                        {},
                        static_cast<size_t>(to_integer(fields[2], "block_size", 1, PTRDIFF_MAX)),
                        to_axis(fields[3], "axis", shape.rank)};
  Shape counts = shape;
  counts.extents[blocks.axis] =
      (counts.extents[blocks.axis] + blocks.block_size - 1) / blocks.block_size;
  require_shape(blocks.scales, "scales", counts);
  if (const nb::handle given = fields[1]; !given.is_none()) {
    Tensor& zero_points = blocks.zero_points =
        call.input(given, "zero_points", ConvertOnly::allowed);
    if (!zero_points.type.datatype->has_dtype_of(codes.datatype))
      require_same_dtype(zero_points.type, "zero_points", codes, "each code");
    require_shape(zero_points, "zero_points", counts);
    call.arrange(zero_points, Strides::dense);
  }
  return blocks;
}

bool needs_many_scales(const Type& x, const Wanted& wanted) {
  return x.has_many_scales() || (wanted.out != nullptr && wanted.out->has_many_scales()) ||
         gives_many_scales(wanted.quantization);
}

nb::object convert_in_groups(Call& call, Tensor& x, const Type& result, uint32_t flags,
                             Destination& destination) {
  const Type& codes = x.type.has_many_scales() ? x.type : result;
  if (!codes.has_many_scales())
    fail(PyExc_ValueError,
         "out is quantized per channel or per block, but `quantization` is per tensor");
  if (x.type.is_quantized() && result.is_quantized())
    fail(PyExc_TypeError,
         "x is already quantized; to go to or from a scale per channel or per block, dequantize it "
         "first");
  call.arrange(x, Strides::dense);
  const bool is_blockwise = is_instance(codes.quantization, python_side().block_quantization);
  (is_blockwise ? convert_blockwise : convert_per_channel)(call, x, result, codes, flags,
                                                           destination);
  return call.finish(destination);
}

}  // namespace lutra
