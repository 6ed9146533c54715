// Softmax, the norms, RoPE and sampling.
#include <cmath>

#include "arguments.h"
#include "call.h"
#include "families.h"
#include "steps.h"

namespace lutra {
namespace {

nb::object softmax(bool is_log, nb::handle x_object, nb::handle axis, nb::handle scale,
                   nb::handle mask_object, nb::handle causal, nb::handle masked_rows_zero,
                   nb::handle dtype, nb::handle quantization, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  Tensor x = call.input(x_object, "x", Strides::dense);
  const Shape shape = x.shape;
  // As in PyTorch, a scalar is a row of one.
  if (shape.rank == 0) call.flatten(x);
  const bool has_mask = !mask_object.is_none();
  const Tensor mask = has_mask ? call.input(mask_object, "mask", Strides::forward) : Tensor();
  const Type type = result_type(x.type.datatype, destination.wanted(dtype, quantization));
  require_quantization(x.type, "x");
  require_result_quantization(type);
  const uint32_t flags = (is_log ? LUTRA_FLAG_LOG : 0) | flag_if(causal, LUTRA_FLAG_CAUSAL) |
                         flag_if(masked_rows_zero, LUTRA_FLAG_MASKED_ROWS_ZERO);
  lutra_operator_t op = call.create(lutra_create_softmax_nd, x.type.id(), type.id(),
                                    has_mask ? mask.type.id() : lutra_datatype_invalid,
                                    to_float(scale, "scale"), &x.type.params, &type.params, flags);
  const lutra_layout mask_layout = mask.layout();
  size_t size;
  check(lutra_reshape_softmax_nd(op, x.shape.rank, x.shape.extents, to_int32(axis, "axis"),
                                 has_mask ? &mask_layout : nullptr, &size, call.pool()));
  const Tensor y = call.output(destination, type, shape, Strides::dense, x.input_bit);
  check(lutra_setup_softmax_nd(op, call.workspace(size), x.data, mask.data, y.data));
  return call.finish(destination);
}

// A dense input of that shape. For None, it has no data and the type of x.
Tensor optional_input(Call& call, nb::handle object, const char* name, const Tensor& x,
                      const Shape& shape) {
  if (object.is_none()) return {x.type, {}};
  Tensor tensor = call.input(object, name, Strides::dense);
  require_shape(tensor, name, shape);
  return tensor;
}

// The library takes a weight and a bias that both have the datatype of x, or both have float32.
// Returns the flag that says which.
uint32_t unify_weight_and_bias(Call& call, const Tensor& x, Tensor& weight, Tensor& bias) {
  if (weight.type.datatype == x.type.datatype && bias.type.datatype == x.type.datatype) return 0;
  for (const auto& [tensor, name] : {std::pair(&weight, "weight"), std::pair(&bias, "bias")}) {
    if (tensor->shape.rank == 0) continue;
    if (!is_among(tensor->type.id(),
                  {lutra_datatype_fp32, lutra_datatype_fp16, lutra_datatype_bf16})) {
      fail(PyExc_TypeError, "%s is %s; it must be float32, float16 or bfloat16", name,
           tensor->type.datatype->name);
    }
    call.convert(*tensor, datatype_of(lutra_datatype_fp32));
  }
  return LUTRA_FLAG_FP32_WEIGHTS;
}

nb::object normalize(int number, nb::handle x_object, nb::handle weight_object,
                     nb::handle bias_object, nb::handle epsilon, nb::handle residual_object,
                     nb::handle sum_out, nb::handle out) {
  Call call;
  Destination destination = call.destination(out), total = call.destination(sum_out, "sum_out");
  Tensor x = call.input(x_object, "x");
  require_rank(x, "x", 1, LUTRA_MAX_DIMS);
  // The residual and the sum have the stride of x.
  call.arrange(x, residual_object.is_none() && !total.given ? Strides::rows : Strides::dense);
  const Shape row = {1, {x.channels()}};
  Tensor weight = optional_input(call, weight_object, "weight", x, row);
  Tensor bias = optional_input(call, bias_object, "bias", x, row);
  const Tensor residual = optional_input(call, residual_object, "residual", x, x.shape);
  require_same_dtype(x.type, "x", residual.type, "residual");
  const uint32_t flags = unify_weight_and_bias(call, x, weight, bias);
  lutra_operator_t op = call.create(lutra_create_normalize_nc, static_cast<lutra_norm>(number),
                                    x.type.id(), to_float(epsilon, "eps"), flags);
  const uint32_t addends = x.input_bit | residual.input_bit;
  void* sum =
      total.given ? call.output(total, x.type, x.shape, Strides::dense, addends).data : nullptr;
  const Tensor y = call.output(destination, x.type, x.shape, Strides::rows, x.input_bit);
  size_t size;
  check(lutra_reshape_normalize_nc(op, x.rows(), x.channels(), x.row_stride(), y.row_stride(),
                                   &size, call.pool()));
  check(lutra_setup_normalize_nc(op, call.workspace(size), x.data, residual.data, weight.data,
                                 bias.data, sum, y.data));
  return call.finish(destination);
}

nb::object group_norm(nb::handle x_object, nb::handle groups, nb::handle weight_object,
                      nb::handle bias_object, nb::handle epsilon, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const Tensor x = call.input(x_object, "x", Strides::dense);
  require_rank(x, "x", 2, LUTRA_MAX_DIMS);
  const Shape row = {1, {x.channels()}};
  Tensor weight = optional_input(call, weight_object, "weight", x, row);
  Tensor bias = optional_input(call, bias_object, "bias", x, row);
  const uint32_t flags = unify_weight_and_bias(call, x, weight, bias);
  lutra_operator_t op = call.create(lutra_create_group_norm_nwc, x.type.id(),
                                    to_size(groups, "groups"), to_float(epsilon, "eps"), flags);
  const size_t images = x.shape.extents[0];
  size_t size;
  check(lutra_reshape_group_norm_nwc(op, images, images == 0 ? 0 : x.rows() / images, x.channels(),
                                     &size, call.pool()));
  const Tensor y = call.output(destination, x.type, x.shape, Strides::dense, x.input_bit);
  check(
      lutra_setup_group_norm_nwc(op, call.workspace(size), x.data, weight.data, bias.data, y.data));
  return call.finish(destination);
}

const float* fp32_data(const Tensor& tensor, const char* name) {
  if (tensor.type.id() != lutra_datatype_fp32)
    fail(PyExc_TypeError, "%s is %s; it must be float32", name, tensor.type.datatype->name);
  return reinterpret_cast<const float*>(tensor.data);
}

nb::object rope(nb::handle x_object, nb::handle cos, nb::handle sin, nb::handle interleaved,
                nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const Tensor x = call.input(x_object, "x", Strides::dense);
  Tensor cosines = call.input(cos, "cos"), sines = call.input(sin, "sin");
  require_rank(x, "x", 3, LUTRA_MAX_DIMS);
  require_rank(cosines, "cos", 2, LUTRA_MAX_DIMS);
  require_shape(sines, "sin", cosines.shape);
  Shape batch = x.shape;
  batch.rank -= 3;
  const size_t* item = x.shape.extents + batch.rank;
  Shape tables = cosines.shape;
  tables.extents[tables.rank - 2] = item[0];
  require_shape(cosines, "cos", tables);
  const bool is_per_sequence = tables.rank > 2;
  if (is_per_sequence) {
    tables = batch;
    tables.extents[tables.rank++] = item[0];
    tables.extents[tables.rank++] = cosines.channels();
    broadcast_to(cosines, "cos", tables);
    broadcast_to(sines, "sin", tables);
  }
  call.arrange(cosines, Strides::dense);
  call.arrange(sines, Strides::dense);
  lutra_operator_t op = call.create(lutra_create_rope_nthc, x.type.id(),
                                    flag_if(interleaved, LUTRA_FLAG_INTERLEAVED) |
                                        (is_per_sequence ? LUTRA_FLAG_TABLES_PER_SEQUENCE : 0));
  check(lutra_reshape_rope_nthc(op, batch.elements(), item[0], item[1], item[2],
                                2 * cosines.channels(), call.pool()));
  const Tensor y = call.output(destination, x.type, x.shape, Strides::dense, x.input_bit);
  check(lutra_setup_rope_nthc(op, x.data, fp32_data(cosines, "cos"), fp32_data(sines, "sin"),
                              y.data));
  return call.finish(destination);
}

// The draws of a batch, where one number is given for all its rows.
Tensor repeated_draw(Call& call, nb::handle number, const Shape& shape) {
  const double draw = to_double(number, "draws");
  // The last doubles below 1 would round up to it.
  const nb::float_ fitted(draw < 1 ? std::fmin(draw, std::nextafter(1.0f, 0.0f)) : draw);
  Tensor draws = call.input(to_element(fitted, "draws", {datatype_of(lutra_datatype_fp32)}));
  draws.shape = shape;
  call.arrange(draws, Strides::dense);
  return draws;
}

nb::object sample(nb::handle logits_object, nb::handle draws_object, nb::handle temperature,
                  nb::handle top_k, nb::handle top_p, nb::handle min_p, nb::handle out) {
  Call call;
  Destination destination = call.destination(out);
  const Tensor logits = call.input(logits_object, "logits", Strides::rows);
  require_rank(logits, "logits", 1, LUTRA_MAX_DIMS);
  Shape shape = logits.shape;
  shape.rank--;
  const Tensor draws = is_number(draws_object) ? repeated_draw(call, draws_object, shape)
                                               : call.input(draws_object, "draws", Strides::dense);
  require_shape(draws, "draws", shape);
  const lutra_sampling sampling = {
      to_float(temperature, "temperature"), to_float(top_p, "top_p"), to_float(min_p, "min_p"),
      static_cast<uint32_t>(to_integer(top_k, "top_k", 0, UINT32_MAX))};
  lutra_operator_t op = call.create(lutra_create_sample_nc, logits.type.id(), &sampling, 0u);
  size_t size;
  check(lutra_reshape_sample_nc(op, logits.rows(), logits.channels(), logits.row_stride(), &size,
                                call.pool()));
  const Tensor tokens = call.output(destination, {datatype_of(lutra_datatype_int32)}, shape);
  check(lutra_setup_sample_nc(op, call.workspace(size), logits.data, fp32_data(draws, "draws"),
                              reinterpret_cast<int32_t*>(tokens.data)));
  return call.finish(destination);
}

}  // namespace

void define_transformers(nb::module_& module) {
  module.attr("NORMS") = enumerators(lutra_norm_name);
  define(module, "softmax", softmax);
  define(module, "normalize", normalize);
  define(module, "group_norm", group_norm);
  define(module, "rope", rope);
  define(module, "sample", sample);
}

}  // namespace lutra
