// The fully connected layer, convolution, batched matrix products and attention.
#include <cmath>

#include "families.h"
#include "layer.h"

namespace lutra {
namespace {

nb::object linear(const Layer& layer, nb::handle x_object, nb::handle residual, nb::handle dtype,
                  nb::handle quantization, nb::handle product_quantization, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  Tensor x = call.input(x_object, "x");
  require_rank(x, "x", 1, LUTRA_MAX_DIMS);
  const size_t* channels = layer.weights().shape.extents;
  if (x.channels() != channels[1])
    fail(PyExc_ValueError, "x has %zu channels; the weight takes %zu", x.channels(), channels[1]);
  call.arrange(x, Strides::rows);
  Shape shape = x.shape;
  shape.extents[shape.rank - 1] = channels[0];
  Layer::Use use;
  layer.describe(call, x, residual, product_quantization, destination.wanted(dtype, quantization),
                 use);
  use.spread_residual(call, shape);
  lutra_operator_t op = call.use(layer.create(use.described));
  // The residual has the output's stride.
  const Tensor y =
      call.output(destination, use.type, shape, residual.is_none() ? Strides::rows : Strides::dense,
                  use.residual.input_bit);
  size_t size;
  check(lutra_reshape_fully_connected_nc(op, y.rows(), x.row_stride(), y.row_stride(), &size,
                                         call.pool()));
  check(
      lutra_setup_fully_connected_nc(op, call.workspace(size), x.data, use.residual.data, y.data));
  return call.finish(destination);
}

nb::object convolve(const Layer& layer, nb::handle x_object, nb::handle residual, nb::handle dtype,
                    nb::handle quantization, nb::handle product_quantization, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  Tensor x = call.input(x_object, "x");
  require_rank(x, "x", 4, 4);
  const size_t* weight = layer.weights().shape.extents;
  if (x.channels() != weight[3] * layer.weights().groups)
    fail(PyExc_ValueError, "x has %zu channels, in its last dimension; the weight takes %zu",
         x.channels(), weight[3] * layer.weights().groups);
  call.arrange(x, Strides::rows);
  Layer::Use use;
  layer.describe(call, x, residual, product_quantization, destination.wanted(dtype, quantization),
                 use);
  lutra_operator_t op = call.use(layer.create(use.described));
  const size_t* image = x.shape.extents;
  size_t size;
  check(lutra_reshape_convolution2d_nhwc(op, image[0], image[1], image[2], x.row_stride(),
                                         weight[0], &size, call.pool()));
  const Shape shape = call.output_shape();
  use.spread_residual(call, shape);
  const Tensor y =
      call.output(destination, use.type, shape, Strides::dense, use.residual.input_bit);
  check(
      lutra_setup_convolution2d_nhwc(op, call.workspace(size), x.data, use.residual.data, y.data));
  return call.finish(destination);
}

void insert_axis(Tensor& tensor, size_t axis) {
  for (size_t i = tensor.shape.rank++; i > axis; i--) {
    tensor.shape.extents[i] = tensor.shape.extents[i - 1];
    tensor.strides[i] = tensor.strides[i - 1];
  }
  tensor.shape.extents[axis] = 1;
  tensor.strides[axis] = 0;
}

nb::object matmul(nb::handle a_object, nb::handle b_object, nb::handle dtype, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  Tensor a = call.input(a_object, "a"), b = call.input(b_object, "b");
  require_rank(a, "a", 1, LUTRA_MAX_DIMS);
  require_rank(b, "b", 1, LUTRA_MAX_DIMS);
  const bool is_row = a.shape.rank == 1, is_column = b.shape.rank == 1;
  if (is_row) insert_axis(a, 0);
  if (is_column) insert_axis(b, 1);
  const Datatype* common =
      a.type.datatype == b.type.datatype ? a.type.datatype : datatype_of(lutra_datatype_fp32);
  const Type type = result_type(common, destination.wanted(dtype));
  lutra_operator_t op =
      call.create(lutra_create_matmul_nd, a.type.id(), b.type.id(), type.id(), 0u);
  const lutra_signed_layout layouts[] = {{a.shape.rank, a.shape.extents, a.strides},
                                         {b.shape.rank, b.shape.extents, b.strides}};
  size_t size;
  check(lutra_reshape_matmul_nd(op, &layouts[0], &layouts[1], &size, call.pool()));
  Shape shape = call.output_shape();
  if (is_row) shape.extents[shape.rank - 2] = shape.extents[shape.rank - 1];
  shape.rank -= size_t{is_row} + size_t{is_column};
  const Tensor y = call.output(destination, type, shape);
  check(lutra_setup_matmul_nd(op, call.workspace(size), a.data, b.data, y.data));
  return call.finish(destination);
}

bool has_adjacent_channels(const Tensor& tensor) {
  return tensor.channels() <= 1 || tensor.strides[tensor.shape.rank - 1] == 1;
}

nb::object attention(nb::handle q_object, nb::handle k_object, nb::handle v_object,
                     nb::handle mask_object, nb::handle scale, nb::handle causal, nb::handle window,
                     nb::handle counts_object, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  Tensor q = call.input(q_object, "q", Strides::forward);
  const Tensor k = call.input(k_object, "k", Strides::forward),
               v = call.input(v_object, "v", Strides::forward);
  require_rank(q, "q", 4, 4);
  require_rank(k, "k", 4, 4);
  require_rank(v, "v", 4, 4);
  require_same_dtype(k.type, "k", v.type, "v");
  if (!has_adjacent_channels(q)) call.arrange(q, Strides::dense);
  const bool has_mask = !mask_object.is_none();
  const Tensor mask = has_mask ? call.input(mask_object, "mask", Strides::forward) : Tensor();
  Tensor counts;
  if (!counts_object.is_none()) {
    counts = call.input(counts_object, "key_counts", Strides::dense);
    require_shape(counts, "key_counts", {1, {q.shape.extents[0]}});
    if (!counts.type.is(Kind::integer))
      fail(PyExc_TypeError, "key_counts is %s; it must be int32 or int64",
           counts.type.datatype->name);
    call.convert(counts, datatype_of(lutra_datatype_int32));
  }
  const double usual_scale = 1 / std::sqrt(static_cast<double>(std::max<size_t>(q.channels(), 1)));
  const lutra_attention given = {
      q.type.id(), k.type.id(), has_mask ? mask.type.id() : lutra_datatype_invalid,
      scale.is_none() ? static_cast<float>(usual_scale) : to_float(scale, "scale"),
      window.is_none() ? 0 : static_cast<size_t>(to_integer(window, "window", 1, PTRDIFF_MAX))};
  lutra_operator_t op =
      call.create(lutra_create_attention_nhtc, &given, flag_if(causal, LUTRA_FLAG_CAUSAL));
  Shape shape = q.shape;
  shape.extents[3] = v.channels();
  const bool is_direct = destination.given && destination.given->shape.rank == 4 &&
                         has_adjacent_channels(*destination.given);
  const Tensor y =
      call.output(destination, q.type, shape, is_direct ? Strides::forward : Strides::dense);
  const lutra_attention_layouts layouts = {q.layout(), k.layout(), v.layout(), mask.layout(),
                                           y.layout().strides};
  size_t size;
  check(lutra_reshape_attention_nhtc(op, &layouts, &size, call.pool()));
  check(lutra_setup_attention_nhtc(op, call.workspace(size), q.data, k.data, v.data, mask.data,
                                   reinterpret_cast<const int32_t*>(counts.data), y.data));
  return call.finish(destination);
}

Layer make_linear(nb::handle weight, nb::handle bias, nb::handle format, nb::handle quantize_input,
                  nb::handle activation, nb::handle arithmetic) {
  return {pack_weights(weight, format), bias, quantize_input, activation,
          to_arithmetic_flag(arithmetic)};
}

// `sizes` has the groups, and then for the height and the width each of the others.
Layer make_convolution(nb::handle weight, nb::handle bias, nb::handle sizes, nb::handle transposed,
                       nb::handle quantize_input, nb::handle activation, nb::handle arithmetic,
                       nb::handle direct) {
  size_t next = 0;
  const auto read = [&](const char* name, int64_t least) {
    return static_cast<size_t>(to_integer(sizes[next++], name, least, PTRDIFF_MAX));
  };
  lutra_convolution shape = {};
  shape.groups = read("groups", 1);
  for (size_t axis = 0; axis < 2; axis++) {
    shape.window.stride[axis] = read("stride", 1);
    shape.window.dilation[axis] = read("dilation", 1);
    shape.window.padding_before[axis] = read("padding", 0);
    shape.window.padding_after[axis] = read("padding", 0);
    shape.output_padding[axis] = read("output_padding", 0);
  }
  return {pack_filter(weight, shape, flag_if(transposed, LUTRA_FLAG_TRANSPOSED_CONVOLUTION)), bias,
          quantize_input, activation,
          to_arithmetic_flag(arithmetic) | flag_if(direct, LUTRA_FLAG_DIRECT)};
}

}  // namespace

void define_products(nb::module_& module) {
  nb::class_<Layer>(module, "Layer")
      .def_prop_ro("shape", [](const Layer& layer) { return layer.weights().shape.to_tuple(); })
      .def_prop_ro("nbytes", [](const Layer& layer) {
        return lutra_weights_size(layer.weights().packed.get()) +
               lutra_filter_size(layer.weights().filter.get());
      });
  define(module, "make_linear", make_linear);
  define(module, "linear", linear);
  define(module, "make_convolution", make_convolution);
  define(module, "convolve", convolve);
  define(module, "matmul", matmul);
  define(module, "attention", attention);
}

}  // namespace lutra
