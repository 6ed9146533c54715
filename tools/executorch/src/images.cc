// Convolution, pooling and resizing. Lutra takes images channels-last, so others are transposed.
#include <cmath>

#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

// A list has a number for the height and one for the width, or one for both.
bool read_pair(Call& call, const EValue& value, size_t pair[2]) {
  const ArrayRef<int64_t> list = value.toIntList();
  if (list.empty() || list.size() > 2 || std::min(list.front(), list.back()) < 0 ||
      std::max(list.front(), list.back()) > INT32_MAX)
    return call.leave("a list does not have one or two valid sizes");
  pair[0] = list.front();
  pair[1] = list.back();
  return true;
}

// An empty list leaves the pair as it is.
bool read_optional_pair(Call& call, const EValue& value, size_t pair[2]) {
  return value.toIntList().empty() || read_pair(call, value, pair);
}

View channels_last(View images) {
  if (images.rank == 3) images.insert(0, 1);
  const size_t order[View::max_dims] = {0, 2, 3, 1};
  return images.permuted(order);
}

bool is_image(Call& call, const View& view) {
  return view.rank == 3 || view.rank == 4 ||
         call.leave("the tensor has neither 3 nor 4 dimensions");
}

// The view itself if it is dense, or else a temporary to write to and then assign to it.
std::optional<View> dense_for(Call& call, const View& view) {
  return view.is_dense() ? view : call.temporary(view, view.type);
}

// Calls `run` with the two as dense, channels-last images.
template <typename Run>
bool map_images(Call& call, const View& input, const View& output, Run run) {
  if (input.type != output.type) return call.leave("the output has another dtype");
  const View pixels = channels_last(output);
  const std::optional<View> from = dense_as(call, channels_last(input), input.type),
                            to = dense_for(call, pixels);
  return from && to && call.ran(run(*from, *to)) && assign(call, *to, pixels);
}

// Resizes an output to the first argument's shape, but for its height and width.
std::optional<View> output_of_size(Call& call, size_t position, const size_t sizes[2]) {
  View shape = call.view(0);
  std::copy_n(sizes, 2, shape.shape + shape.rank - 2);
  return call.output(position, shape);
}

bool run_average(Call& call, const lutra_window& window, uint32_t flags, const size_t sizes[2]) {
  const std::optional<View> output = output_of_size(call, call.last(), sizes);
  return output && map_images(call, call.view(0), *output, [&](const View& x, const View& y) {
           return lutra_run_pooling2d_nhwc(lutra_pooling_average, x.datatype(), nullptr, &window,
                                           flags, x.shape[0], x.shape[1], x.shape[2], x.shape[3],
                                           x.data, y.data, call.pool());
         });
}

// Reads a pooling's size, stride and padding, and finds the output's sizes.
bool read_window(Call& call, bool rounds_up, lutra_window& window, size_t sizes[2]) {
  const View input = call.view(0);
  if (!is_image(call, input) || !read_pair(call, call[1], window.size) ||
      !read_pair(call, call[call[2].toIntList().empty() ? 1 : 2], window.stride) ||
      !read_pair(call, call[3], window.padding_before))
    return false;
  for (size_t d = 0; d < 2; d++) {
    const size_t padding = window.padding_after[d] = window.padding_before[d];
    const size_t extent = input.shape[input.rank - 2 + d], stride = window.stride[d];
    const size_t span = (window.size[d] - 1) * window.dilation[d] + 1;
    if (stride == 0 || 2 * padding > window.size[d] || span > extent + 2 * padding)
      return call.leave("the window does not fit");
    sizes[d] = (extent + 2 * padding - span + (rounds_up ? stride - 1 : 0)) / stride + 1;
    // No window starts after the image.
    if ((sizes[d] - 1) * stride >= extent + padding) sizes[d]--;
  }
  return true;
}

// `weights` has 4 dimensions, in PyTorch's order. Fills in the convolution and the output's sizes.
bool read_convolution(Call& call, const View& input, const View& weights,
                      lutra_convolution& convolution, size_t sizes[2]) {
  const bool is_transposed = call[6].toBool();
  lutra_window& window = convolution.window;
  window = {{weights.shape[2], weights.shape[3]}, {1, 1}, {1, 1}, {}, {}};
  if (!read_pair(call, call[3], window.stride) ||
      !read_optional_pair(call, call[4], window.padding_before) ||
      !read_optional_pair(call, call[5], window.dilation) ||
      (is_transposed && !read_optional_pair(call, call[7], convolution.output_padding)))
    return false;
  if (call.view(0).rank == 3) {
    window.stride[0] = window.dilation[0] = 1;
    window.padding_before[0] = convolution.output_padding[0] = 0;
  }
  const int64_t groups = call[8].toInt();
  if (groups < 1 || weights.count() == 0 || input.count() == 0 || weights.shape[0] % groups != 0)
    return call.leave("a tensor is empty, or the groups do not divide the channels");
  convolution.groups = groups;
  convolution.input_channels = weights.shape[1] * groups;
  convolution.output_channels = weights.shape[0];
  if (is_transposed) std::swap(convolution.input_channels, convolution.output_channels);
  if (convolution.input_channels != input.shape[1])
    return call.leave("the input's channels do not fit the weights");
  for (size_t d = 0; d < 2; d++) {
    const size_t padding = 2 * (window.padding_after[d] = window.padding_before[d]);
    const size_t extent = input.shape[2 + d], stride = window.stride[d];
    const size_t span = (window.size[d] - 1) * window.dilation[d] + 1;
    const size_t spread = (extent - 1) * stride + span + convolution.output_padding[d];
    if (stride == 0 || (is_transposed ? spread <= padding : span > extent + padding))
      return call.leave("the window does not fit");
    sizes[d] = is_transposed ? spread - padding : (extent + padding - span) / stride + 1;
  }
  return true;
}

// One dimension is a width.
View with_height(View view) {
  if (view.rank == 3) view.insert(2, 1);
  return view;
}

// In Lutra's order. PyTorch's transposed weights start with the input channels.
View filter_order(View weights, size_t groups, bool is_transposed) {
  if (!is_transposed) return channels_last(weights);
  weights.split(0, groups, weights.shape[0] / groups);
  const size_t order[View::max_dims] = {0, 2, 3, 4, 1};
  return weights.permuted(order);
}

// Lutra finds a pixel's place from the two sizes, so a factor must be just their ratio.
bool read_new_sizes(Call& call, size_t factors_position, bool ignores_factors, size_t sizes[2]) {
  if (call.has(1) == call.has(factors_position))
    return call.leave("it needs either sizes or factors");
  if (call.has(1)) return read_pair(call, call[1], sizes);
  const ArrayRef<double> factors = call[factors_position].toDoubleList();
  if (factors.size() != 2) return call.leave("there are not two factors");
  for (size_t d = 0; d < 2; d++) {
    const double size = factors[d] * static_cast<double>(call.view(0).shape[2 + d]);
    if (!(size >= 1 && size <= INT32_MAX) || (!ignores_factors && size != std::floor(size)))
      return call.leave("a factor does not give a whole size");
    sizes[d] = static_cast<size_t>(size);
  }
  return true;
}

}  // namespace

bool average_pool(Call& call) {
  if (call.has(6)) return call.leave("divisor_override is set");
  const bool rounds_up = call[4].toBool();
  lutra_window window = {{}, {}, {1, 1}, {}, {}};
  size_t sizes[2];
  const uint32_t flags =
      (rounds_up ? LUTRA_FLAG_CEIL_MODE : 0) | (call[5].toBool() ? LUTRA_FLAG_COUNT_PADDING : 0);
  return read_window(call, rounds_up, window, sizes) && run_average(call, window, flags, sizes);
}

bool adaptive_average_pool(Call& call) {
  const View input = call.view(0);
  lutra_window window = {{}, {}, {1, 1}, {}, {}};
  size_t sizes[2];
  if (!is_image(call, input) || !read_pair(call, call[1], sizes)) return false;
  for (size_t d = 0; d < 2; d++) {
    const size_t extent = input.shape[input.rank - 2 + d];
    if (sizes[d] == 0 || extent % sizes[d] != 0) return call.leave("the windows differ in size");
    window.size[d] = window.stride[d] = extent / sizes[d];
  }
  return run_average(call, window, 0, sizes);
}

bool max_pool(Call& call) {
  const bool rounds_up = call[5].toBool();
  lutra_window window = {{}, {}, {1, 1}, {}, {}};
  size_t sizes[2];
  if (!read_optional_pair(call, call[4], window.dilation) ||
      !read_window(call, rounds_up, window, sizes))
    return false;
  if (call.type(7) != ScalarType::Long) return call.leave("the indices are not int64");
  const std::optional<View> values = output_of_size(call, 6, sizes),
                            indices = output_of_size(call, 7, sizes);
  if (!values || !indices) return false;
  const std::optional<View> places = dense_for(call, channels_last(*indices));
  const auto run = [&](const View& x, const View& y) {
    return lutra_run_argmax_pooling2d_nhwc(
        x.datatype(), lutra_datatype_int64, &window, rounds_up ? LUTRA_FLAG_CEIL_MODE : 0,
        x.shape[0], x.shape[1], x.shape[2], x.shape[3], x.data, y.data, places->data, call.pool());
  };
  return places && map_images(call, call.view(0), *values, run) &&
         assign(call, *places, channels_last(*indices));
}

bool upsample(Call& call) {
  const auto interpolation = call.variant<lutra_interpolation>();
  const bool is_bilinear = interpolation == lutra_interpolation_bilinear;
  const lutra_alignment alignment = !is_bilinear       ? lutra_alignment_asymmetric
                                    : call[2].toBool() ? lutra_alignment_corners
                                                       : lutra_alignment_half_pixel;
  if (call.view(0).rank != 4) return call.leave("the tensor does not have 4 dimensions");
  if (is_bilinear && !executorch::runtime::isFloatingType(call.type(0)))
    return call.leave("the tensor is not of floats");
  size_t sizes[2];
  if (!read_new_sizes(call, call.last() - 1, alignment == lutra_alignment_corners, sizes))
    return false;
  const std::optional<View> output = output_of_size(call, call.last(), sizes);
  return output && map_images(call, call.view(0), *output, [&](const View& x, const View& y) {
           return lutra_run_resize2d_nhwc(interpolation, alignment, x.datatype(), 0, x.shape[0],
                                          x.shape[1], x.shape[2], x.shape[3], y.shape[1],
                                          y.shape[2], x.data, y.data, call.pool());
         });
}

// A kernel keeps nothing between calls, so each call packs the weights.
bool convolution(Call& call) {
  View shape = call.view(0);
  if (!is_image(call, shape) || call.view(1).rank != shape.rank)
    return call.leave("it is not over one or two dimensions");
  if (!executorch::runtime::isFloatingType(shape.type) || call.type(1) != shape.type)
    return call.leave("the tensors are not of one float dtype");
  const View input = with_height(shape), weights = with_height(call.view(1));
  lutra_convolution convolution = {};
  size_t sizes[2];
  if (!read_convolution(call, input, weights, convolution, sizes)) return false;
  if (call.has(2) &&
      (call.view(2).rank != 1 || call.view(2).count() != convolution.output_channels))
    return call.leave("the bias does not fit the weights");
  shape.shape[1] = convolution.output_channels;
  shape.shape[2] = sizes[0];
  shape.shape[shape.rank - 1] = sizes[1];
  const bool is_transposed = call[6].toBool();
  const std::optional<View> output = call.output(shape),
                            dense = dense_as(
                                call, filter_order(weights, convolution.groups, is_transposed),
                                weights.type);
  lutra_filter_t filter = nullptr;
  if (!output || !dense ||
      !call.ran(lutra_pack_filter(
          &convolution, dense->datatype(), dense->data, dense->count() * dense->element_size(),
          nullptr, is_transposed ? LUTRA_FLAG_TRANSPOSED_CONVOLUTION : 0, call.pool(), &filter)))
    return false;
  lutra_layer layer = {};
  layer.input_datatype = layer.output_datatype = input.datatype();
  if (call.has(2)) {
    layer.bias_datatype = call.view(2).datatype();
    layer.bias = call.view(2).data;
  }
  const bool has_run =
      map_images(call, input, with_height(*output), [&](const View& x, const View& y) {
        return lutra_run_convolution2d_nhwc(filter, &layer, LUTRA_FLAG_DIRECT, x.shape[0],
                                            x.shape[1], x.shape[2], x.shape[3], y.shape[3], x.data,
                                            nullptr, y.data, call.pool());
      });
  lutra_delete_filter(filter);
  return has_run;
}

}  // namespace lutra_executorch
