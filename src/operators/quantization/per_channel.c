// The public calls of per-channel quantize and dequantize. To the map engine they are binary
// operators, whose second operand is the channels' parameters, broadcast along the other axes.
#include <stdio.h>

#include "microkernels/convert/registry.h"
#include "src/operators/elementwise/elementwise.h"
#include "src/operators/elementwise/framework.h"
#include "src/platform/float_env.h"

// It owns a struct lutra_channel for each channel.
struct per_channel {
  struct lutra_single_elementwise convert;
  size_t channel_count;
};

static const struct lutra_family family = {"a per-channel", sizeof(struct per_channel)};

static enum lutra_status choose_kernel(struct lutra_step* step, const struct lutra_target* target,
                                       enum lutra_datatype input, enum lutra_datatype output,
                                       uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_arithmetic_flags(flags));
  LUTRA_RETURN_IF_ERROR(check_datatype("input_datatype", input, lutra_element_types));
  LUTRA_RETURN_IF_ERROR(check_datatype("output_datatype", output, lutra_element_types));
  step->kernel = find_convert_kernel(
      target->isa,
      (struct lutra_kernel_key){.operation = lutra_convert_per_channel,
                                .variant = is_quantized(input) ? 0 : per_channel_rounding(flags),
                                .a = input,
                                .b = lutra_datatype_channel,
                                .y = output});
  if (step->kernel == NULL) {
    return LUTRA_FAIL(unsupported_parameter,
                      "per-channel convert does not take %s to %s; it takes fp32, fp16 or bf16 to "
                      "qint8 or quint8, or the reverse",
                      lutra_datatype_name(input), lutra_datatype_name(output));
  }
  step->params.y = (struct lutra_quantization_params){lowest_code(output), 1, lowest_code(output),
                                                      highest_code(output)};
  return lutra_status_success;
}

// Not inlined, so that its division stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status pack_channels(
    struct lutra_channel* channels, size_t count, enum lutra_datatype datatype,
    const struct lutra_quantization_params* quantization, bool inverts) {
  const int32_t lowest = lowest_code(datatype);
  for (size_t i = 0; i < count; i++) {
    struct lutra_quantization_params checked;
    if (lutra_check_quantization("", datatype, &quantization[i], &checked) !=
        lutra_status_success) {
      // Again, now that the name is worth its cost.
      char name[48];
      (void)snprintf(name, sizeof name, "(quantization + %zu)", i);
      return lutra_check_quantization(name, datatype, &quantization[i], &checked);
    }
    channels[i] = (struct lutra_channel){
        inverts ? 1 / checked.scale : checked.scale, (uint8_t)(checked.zero_point - lowest),
        (uint8_t)(checked.quant_min - lowest), (uint8_t)(checked.quant_max - lowest), 0};
  }
  return lutra_status_success;
}

// The caller frees what the operator owns, even on failure.
static enum lutra_status init(struct per_channel* op, enum lutra_datatype input,
                              enum lutra_datatype output, size_t channels,
                              const struct lutra_quantization_params* quantization,
                              uint32_t flags) {
  struct lutra_operator* base = &op->convert.elementwise.base;
  LUTRA_RETURN_IF_ERROR(
      choose_kernel(&op->convert.single.step, &base->target, input, output, flags));
  finish_single_step(&op->convert);
  op->channel_count = channels;
  if (channels == 0) return lutra_status_success;
  LUTRA_RETURN_IF_ERROR(check_pointer("quantization", quantization));
  if (channels > PTRDIFF_MAX / sizeof *quantization) {
    return LUTRA_FAIL(invalid_parameter, "channels is %zu; the size of quantization overflows",
                      channels);
  }
  LUTRA_RETURN_IF_ERROR(lutra_allocate(channels * sizeof(struct lutra_channel), &base->owned));
  const bool inverts =
      is_quantized(output) && per_channel_rounding(flags) == lutra_rounding_reciprocal;
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = pack_channels(
      base->owned, channels, is_quantized(input) ? input : output, quantization, inverts);
  leave_default_float_env(saved);
  return status;
}

static enum lutra_status reshape(struct per_channel* op, size_t num_dims, const size_t* shape,
                                 int32_t axis) {
  struct lutra_shape tensor;
  size_t index;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, shape, &tensor));
  LUTRA_RETURN_IF_ERROR(lutra_check_axis(&tensor, axis, &index));
  if (shape[index] != op->channel_count) {
    return LUTRA_FAIL(invalid_parameter,
                      "shape[%zu] is %zu; along the axis it must be channels, %zu", index,
                      shape[index], op->channel_count);
  }
  struct lutra_shape channels = tensor;
  for (size_t i = 0; i < num_dims; i++) channels.extents[i] = i == index ? shape[i] : 1;
  const struct lutra_operand operands[] = {
      {"input", &tensor, NULL}, {"quantization", &channels, NULL}, {"output", &tensor, NULL}};
  return lutra_reshape_broadcast(&op->convert.elementwise, operands);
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
  return lutra_setup_elementwise((struct lutra_elementwise*)op,
                                 (const void* const[]){input, op->owned, output});
}

enum lutra_status lutra_run_convert_per_channel_nd(
    enum lutra_datatype input_datatype, enum lutra_datatype output_datatype, size_t channels,
    const struct lutra_quantization_params* quantization, uint32_t flags, size_t num_dims,
    const size_t* shape, int32_t axis, const void* input, void* output, pthreadpool_t threadpool) {
  struct per_channel op;
  struct lutra_operator* base = &op.convert.elementwise.base;
  LUTRA_RETURN_IF_ERROR(begin_operator(base, &family));
  enum lutra_status status =
      init(&op, input_datatype, output_datatype, channels, quantization, flags);
  if (status == lutra_status_success) status = reshape(&op, num_dims, shape, axis);
  if (status == lutra_status_success)
    status = lutra_setup_elementwise(&op.convert.elementwise,
                                     (const void* const[]){input, base->owned, output});
  if (status == lutra_status_success) status = lutra_run_operator(base, threadpool);
  lutra_deallocate(base->owned);
  return status;
}
