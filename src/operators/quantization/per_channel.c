// The public calls of per-channel quantize and dequantize.
#include <stdio.h>

#include "microkernels/simd/elements.h"
#include "src/operators/quantization/grouped.h"
#include "src/platform/float_env.h"

struct per_channel {
  struct lutra_grouped grouped;
  size_t channel_count;
  // The operator owns the scales, followed by the zero points and the limits. This is NULL if all
  // zero points are 0.
  const char* zero_points;
};

static const struct lutra_family family = {"a per-channel",
                                           sizeof(struct per_channel),
                                           {lutra_grouped_tensors, lutra_grouped_roles, NULL}};

static enum lutra_status check_channel(size_t index, enum lutra_datatype datatype,
                                       const struct lutra_quantization_params* given,
                                       struct lutra_quantization_params* checked) {
  if (lutra_check_quantization("", datatype, given, checked) == lutra_status_success)
    return lutra_status_success;
  // Formatting the name is slow, so it is done only for the message.
  char name[48];
  (void)snprintf(name, sizeof name, "(quantization + %zu)", index);
  return lutra_check_quantization(name, datatype, given, checked);
}

// Not inlined, so that its division stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status copy_channels(
    struct per_channel* whole, const struct lutra_quantization_params* quantization) {
  struct lutra_grouped* op = &whole->grouped;
  const size_t count = whole->channel_count;
  const size_t size = size_of(op->step.kernel->key.c);
  float* scales = op->base.owned;
  char *zero_points = (char*)(scales + count), *limits = zero_points + count * size;
  struct lutra_quantization_params* shared = &op->step.params.y;
  bool has_zero_points = false, limits_differ = false;
  int32_t least = INT32_MAX, most = INT32_MIN;
  for (size_t i = 0; i < count; i++) {
    struct lutra_quantization_params given = quantization[i], checked;
    const float scale = given.scale;
    // Quantizers give a scale of 0 to a channel of zeros, such as a pruned one.
    if (scale == 0 && !quantizes(op)) given.scale = 1;
    LUTRA_RETURN_IF_ERROR(check_channel(i, scaled_datatype(op), &given, &checked));
    scales[i] = op->invert_scales != NULL ? 1 / scale : scale;
    element_store(size, zero_points + i * size, (uint64_t)checked.zero_point);
    element_store(size, limits + 2 * i * size, (uint64_t)checked.quant_min);
    element_store(size, limits + (2 * i + 1) * size, (uint64_t)checked.quant_max);
    has_zero_points |= checked.zero_point != 0;
    limits_differ |= i != 0 && (checked.quant_min != least || checked.quant_max != most);
    least = checked.quant_min;
    most = checked.quant_max;
  }
  op->invert_scales = op->unpack_zero_points = NULL;
  whole->zero_points = has_zero_points ? zero_points : NULL;
  if (!is_quantized(op->output_datatype)) return lutra_status_success;
  if (limits_differ) {
    op->limits = limits;
  } else {
    shared->quant_min = least;
    shared->quant_max = most;
  }
  return lutra_status_success;
}

// The caller frees what the operator owns, even on failure.
static enum lutra_status init(struct per_channel* op, enum lutra_datatype input,
                              enum lutra_datatype output, size_t channels,
                              const struct lutra_quantization_params* quantization,
                              uint32_t flags) {
  struct lutra_grouped* grouped = &op->grouped;
  LUTRA_RETURN_IF_ERROR(
      lutra_init_grouped(grouped, "per-channel", input, output, lutra_datatype_fp32, flags));
  op->channel_count = channels;
  op->zero_points = NULL;
  if (channels == 0) return lutra_status_success;
  LUTRA_RETURN_IF_ERROR(check_pointer("quantization", quantization));
  if (channels > PTRDIFF_MAX / sizeof *quantization) {
    return LUTRA_FAIL(invalid_parameter, "channels is %zu; the size of quantization overflows",
                      channels);
  }
  const size_t channel_size = sizeof(float) + 3 * size_of(grouped->step.kernel->key.c);
  LUTRA_RETURN_IF_ERROR(lutra_allocate(channels * channel_size, &grouped->base.owned));
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = copy_channels(op, quantization);
  leave_default_float_env(saved);
  return status;
}

static enum lutra_status reshape(struct per_channel* op, size_t num_dims, const size_t* shape,
                                 int32_t axis) {
  struct lutra_shape tensor;
  size_t index;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, shape, &tensor));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&tensor, axis, &index));
  const size_t channels = op->channel_count;
  if (shape[index] != channels) {
    return LUTRA_FAIL(invalid_parameter,
                      "shape[%zu] is %zu; along the axis it must be channels, %zu", index,
                      shape[index], channels);
  }
  // Each channel is a block of `inner` elements. Along the last axis, it is a column instead.
  const size_t outer = count_elements(&tensor, 0, index),
               inner = count_elements(&tensor, index + 1, num_dims);
  struct lutra_grouping grouping = {.length = channels * inner, .inner = 1, .block = inner};
  if (channels == 1) grouping.length = grouping.block = outer * inner;
  if (channels > 1 && inner == 1)
    grouping = (struct lutra_grouping){.length = outer, .inner = channels, .block = outer};
  struct lutra_reshape next;
  begin_reshape(&next, &op->grouped.base);
  next.tensors[lutra_grouped_scales] = next.tensors[lutra_grouped_zero_points] = dense_tensor(1, 0);
  return lutra_reshape_grouped(&next, &tensor, grouping, lutra_run_grouped);
}

enum lutra_status lutra_create_convert_per_channel_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype, size_t channels,
    const struct lutra_quantization_params* quantization, uint32_t flags,
    lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(
      op,
      init((struct per_channel*)op, input_datatype, output_datatype, channels, quantization, flags),
      op_out);
}

enum lutra_status lutra_reshape_convert_per_channel_nd(lutra_operator_t op, size_t num_dims,
                                                       const size_t* shape, int32_t axis,
                                                       pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct per_channel*)op, num_dims, shape, axis);
}

enum lutra_status lutra_setup_convert_per_channel_nd(lutra_operator_t op, const void* input,
                                                     void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  const char* zero_points = ((struct per_channel*)op)->zero_points;
  return lutra_setup_operator(op, &family,
                              (const void* const[]){input, op->owned, zero_points, output});
}

enum lutra_status lutra_run_convert_per_channel_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype, size_t channels,
    const struct lutra_quantization_params* quantization, uint32_t flags, size_t num_dims,
    const size_t* shape, int32_t axis, const void* input, void* output, pthreadpool_t threadpool) {
  struct per_channel op;
  struct lutra_operator* base = &op.grouped.base;
  LUTRA_RETURN_IF_ERROR(begin_operator(base, &family));
  enum lutra_status status =
      init(&op, input_datatype, output_datatype, channels, quantization, flags);
  if (status == lutra_status_success) status = reshape(&op, num_dims, shape, axis);
  if (status == lutra_status_success)
    status = lutra_run_once(base, (const void*[]){input, base->owned, op.zero_points, output},
                            threadpool);
  lutra_deallocate(base->owned);
  return status;
}
