#include "weights.h"

#include "arguments.h"
#include "blocks.h"
#include "grouped.h"
#include "python_side.h"

namespace lutra {
namespace {

// The scales and the zero points of a Quantization or a ChannelQuantization, as packing takes them.
class ChannelScales {
 public:
  ChannelScales(const std::vector<lutra_quantization_params>& channels, const Datatype* datatype)
      : zero_points_(channels.size()) {
    const size_t per_byte = datatype->is_packed() ? 2 : 1;
    for (size_t i = 0; i < channels.size(); i++) {
      const int32_t zero_point = channels[i].zero_point;
      if (zero_point < datatype->lowest || zero_point > datatype->highest)
        fail(PyExc_ValueError, "weight has a zero point of %d, which is no %s", zero_point,
             datatype->name);
      scales_.push_back(channels[i].scale);
      zero_points_[i / per_byte] |= (zero_point & (per_byte == 2 ? 15 : 255)) << i % per_byte * 4;
    }
  }

  lutra_weight_scales described() const {
    return {lutra_datatype_fp32, 0, scales_.size(), scales_.data(), zero_points_.data()};
  }

 private:
  std::vector<float> scales_;
  std::vector<uint8_t> zero_points_;
};

ChannelScales read_channel_scales(const Tensor& codes) {
  if (!codes.type.has_many_scales()) return {{codes.type.params}, codes.type.datatype};
  const auto fields = nb::borrow<nb::tuple>(codes.type.quantization);
  if (to_axis(fields[2], "axis", codes.shape.rank) != 0)
    fail(PyExc_ValueError,
         "weight's scales are along axis %S; they must be along its output channels, 0",
         fields[2].ptr());
  const std::vector<lutra_quantization_params> channels =
      read_channels(fields, codes.type.datatype);
  if (channels.size() != codes.shape.extents[0])
    fail(PyExc_ValueError, "weight has %zu scales for %zu output channels", channels.size(),
         codes.shape.extents[0]);
  return {channels, codes.type.datatype};
}

lutra_weight_scales read_block_scales(Call& call, const Tensor& codes) {
  const BlockScales blocks = read_blocks(call, codes.shape, codes.type);
  if (blocks.axis + 1 != codes.shape.rank || codes.shape.rank != 2)
    fail(PyExc_ValueError,
         "weight's blocks are along axis %zu; they must be along the input channels of a matrix",
         blocks.axis);
  return {blocks.scales.type.id(), blocks.block_size, blocks.scales.shape.elements(),
          blocks.scales.data, blocks.zero_points.data};
}

// A weight that has the layout that packing takes, with its scales if it has any.
struct Source {
  Source(Call& call, const Tensor& weight, bool is_gguf) {
    const size_t elements = weight.shape.elements();
    size = weight.type.datatype->is_packed() ? packed_size(elements)
                                             : elements * weight.element_size();
    if (is_gguf) return;
    if (!weight.type.is_quantized()) {
      if (weight.type.is(Kind::code))
        fail(PyExc_TypeError,
             "weight is %s; give it as a Quantized, or give the format of its blocks",
             weight.type.datatype->name);
    } else if (is_instance(weight.type.quantization, python_side().block_quantization)) {
      scales = read_block_scales(call, weight);
    } else {
      scales = channels.emplace(read_channel_scales(weight)).described();
    }
  }

  const lutra_weight_scales* scales_or_null() const { return scales ? &*scales : nullptr; }

  size_t size;
  std::optional<ChannelScales> channels;
  std::optional<lutra_weight_scales> scales;
};

}  // namespace

Weights pack_weights(nb::handle weight_object, nb::handle format_name) {
  Call call;
  Tensor weight = call.input(weight_object, "weight", ConvertOnly::allowed);
  require_rank(weight, "weight", 2, 2);
  const bool is_gguf = !format_name.is_none();
  const bool is_transposed = weight.type.is(Kind::floating) && weight.strides[0] == 1 &&
                             weight.strides[1] == static_cast<ptrdiff_t>(weight.shape.extents[0]);
  if (!is_transposed) call.arrange(weight, Strides::dense);
  const lutra_block_format format = is_gguf ? to_format(format_name) : lutra_block_format{};
  Shape shape = weight.shape;
  if (is_gguf) shape.extents[1] = elements_in_row(weight, "weight", format);
  const Source source(call, weight, is_gguf);
  lutra_weights_t packed = nullptr;
  pthreadpool_t pool = call.pool();
  call.run_then([&] {
    const size_t outputs = shape.extents[0], inputs = shape.extents[1];
    if (is_gguf)
      return lutra_pack_block_weights(format, outputs, inputs, weight.data, source.size, 0, pool,
                                      &packed);
    return lutra_pack_weights(weight.type.id(), outputs, inputs, weight.data, source.size,
                              source.scales_or_null(),
                              is_transposed ? LUTRA_FLAG_TRANSPOSE_WEIGHTS : 0, pool, &packed);
  });
  return {decltype(Weights::packed)(packed), nullptr, 1, shape};
}

Weights pack_filter(nb::handle weight_object, lutra_convolution convolution, uint32_t flags) {
  Call call;
  Tensor weight = call.input(weight_object, "weight", ConvertOnly::allowed);
  require_rank(weight, "weight", 4, 4);
  call.arrange(weight, Strides::dense);
  const size_t* extents = weight.shape.extents;
  convolution.output_channels = extents[0];
  std::copy_n(extents + 1, 2, convolution.window.size);
  if (__builtin_mul_overflow(extents[3], convolution.groups, &convolution.input_channels))
    fail(PyExc_ValueError, "groups is %zu, which is too many", convolution.groups);
  const Source source(call, weight, false);
  lutra_filter_t filter = nullptr;
  pthreadpool_t pool = call.pool();
  call.run_then([&] {
    return lutra_pack_filter(&convolution, weight.type.id(), weight.data, source.size,
                             source.scales_or_null(), flags, pool, &filter);
  });
  return {nullptr, decltype(Weights::filter)(filter), convolution.groups, weight.shape};
}

}  // namespace lutra
