// The public calls of convolution.
#include "src/operators/convolution/depthwise.h"
#include "src/operators/convolution/direct.h"
#include "src/operators/convolution/images.h"
#include "src/operators/convolution/winograd.h"
#include "src/platform/float_env.h"

struct plan {
  struct lutra_convolution_shape shape;
  struct lutra_images_plan images;
  enum { by_windows, by_channels, by_winograd } method;
  union {
    struct lutra_direct_plan direct;
    struct lutra_depthwise_plan depthwise;
    struct lutra_winograd_plan winograd;
  };
};

struct convolution {
  struct lutra_operator base;
  // From create.
  struct lutra_convolution_layer layer;
  bool must_be_direct;
  // From reshape.
  struct plan plan;
};

static const struct lutra_family family = {"a convolution",
                                           sizeof(struct convolution),
                                           {lutra_layer_tensor_count, lutra_layer_roles, NULL}};

// ---- Create ----

static enum lutra_status init_columns(struct convolution* op, const struct lutra_layer* given) {
  struct lutra_convolution_layer* layer = &op->layer;
  const struct lutra_filter* filter = layer->filter;
  const size_t width = filter->parts[0]->columns;
  const size_t part_size = layer_columns_size(&layer->output, width);
  size_t size = 0;
  carve(&size, filter->part_count, sizeof(struct lutra_layer_columns));
  const size_t bias = carve(&size, kept_bias_size(given, filter->output_channels), 1);
  const size_t terms = carve(&size, filter->part_count, part_size);
  LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &op->base.owned));
  char* memory = op->base.owned;
  struct lutra_layer_columns* columns = op->base.owned;
  layer->columns = columns;
  lutra_keep_bias(&layer->output, &op->base.target, given, filter->output_channels, memory + bias);
  struct lutra_weights_reader reader = layer->reader;
  for (size_t i = 0; i < filter->part_count; i++) {
    reader.weights = filter->parts[i];
    LUTRA_RETURN_IF_ERROR(lutra_init_layer_columns(&columns[i], &layer->output, &layer->input,
                                                   &reader, i % filter->groups * width,
                                                   memory + terms + i * part_size));
  }
  return lutra_status_success;
}

// Not inlined, so that its arithmetic stays within the default floating-point environment.
__attribute__((noinline)) static enum lutra_status init_layer(struct convolution* op,
                                                              const struct lutra_layer* given,
                                                              uint32_t flags) {
  struct lutra_convolution_layer* layer = &op->layer;
  const struct lutra_target* target = &op->base.target;
  LUTRA_RETURN_IF_ERROR(lutra_init_layer_input(&layer->input, &layer->reader, target,
                                               layer->filter->parts[0], given));
  if (!is_depthwise(layer->filter)) lutra_prefer_pairs(&layer->reader, target);
  LUTRA_RETURN_IF_ERROR(lutra_init_layer_output(&layer->output, &layer->input, &layer->reader,
                                                target, given, flags,
                                                lutra_finish_codes_in_fixed_point));
  return init_columns(op, given);
}

static enum lutra_status init(struct convolution* op, lutra_filter_t filter,
                              const struct lutra_layer* layer, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_pointer("filter", filter));
  LUTRA_RETURN_IF_ERROR(check_pointer("layer", layer));
  LUTRA_RETURN_IF_ERROR(check_known_flags(
      flags, LUTRA_FLAG_DIRECT | LUTRA_FLAG_ARITHMETIC_TFLITE,
      "a convolution takes only LUTRA_FLAG_DIRECT and LUTRA_FLAG_ARITHMETIC_TFLITE"));
  if (layer->quantize_input == lutra_quantize_input_blocks) {
    return LUTRA_FAIL(unsupported_parameter,
                      "quantize_input is blocks; a convolution takes none or rows");
  }
  op->layer.filter = filter;
  op->must_be_direct = (flags & LUTRA_FLAG_DIRECT) != 0;
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = init_layer(op, layer, flags & ~(uint32_t)LUTRA_FLAG_DIRECT);
  leave_default_float_env(saved);
  LUTRA_RETURN_IF_ERROR(status);
  op->base.list = lutra_layer_tensors(&op->layer.output);
  op->base.kernel_name = is_depthwise(filter)
                             ? lutra_depthwise_kernel(&op->layer, &op->base.target)->name
                             : op->layer.reader.direct->name;
  return lutra_status_success;
}

// ---- Reshape and run ----

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct convolution* op = (const struct convolution*)base;
  const struct plan* plan = &op->plan;
  const struct lutra_filter* filter = op->layer.filter;
  const struct lutra_window_axis* axes = plan->shape.axes;
  struct lutra_convolution_job job = {.layer = &op->layer,
                                      .shape = &plan->shape,
                                      .target = &base->target,
                                      .addresses = base->addresses,
                                      .workspace = base->addresses[lutra_layer_workspace_tensor]};
  lutra_prepare_images(&plan->images, &job, threadpool);
  job.workspace = (char*)job.workspace + plan->images.size;
  for (size_t row = 0; row < count_output_phases(filter, &axes[0]); row++) {
    for (size_t column = 0; column < count_output_phases(filter, &axes[1]); column++) {
      const struct lutra_phase phase = lutra_find_phase(filter, axes, row, column);
      if (plan->method == by_windows) lutra_run_direct(&plan->direct, &job, &phase, threadpool);
      if (plan->method == by_channels)
        lutra_run_depthwise(&plan->depthwise, &job, &phase, threadpool);
      if (plan->method == by_winograd)
        lutra_run_winograd(&plan->winograd, &job, &phase, threadpool);
    }
  }
  return lutra_status_success;
}

static enum lutra_status size_output(const struct lutra_filter* filter, size_t index, size_t extent,
                                     struct lutra_window_axis* axis) {
  const char* name = index == lutra_height_axis ? "height" : "width";
  *axis = filter->axes[index];
  if (extent == 0 || extent > LUTRA_LARGEST_SPAN) {
    return LUTRA_FAIL(invalid_parameter, "%s is %zu; it must be from 1 to %zu", name, extent,
                      LUTRA_LARGEST_SPAN);
  }
  if (!filter->is_transposed) return lutra_place_windows(name, extent, false, axis);
  size_t whole;
  if (!size_multiply_add(extent - 1, axis->stride, axis->span + filter->output_padding[index],
                         &whole) ||
      whole > LUTRA_LARGEST_SPAN)
    return LUTRA_FAIL(invalid_parameter, "%s is %zu; the output's overflows", name, extent);
  if (whole <= axis->before + axis->after) {
    return LUTRA_FAIL(invalid_parameter,
                      "%s is %zu, which gives %zu outputs; the padding, %zu, must leave some", name,
                      extent, whole, axis->before + axis->after);
  }
  axis->extent = extent;
  axis->outputs = whole - axis->before - axis->after;
  return lutra_status_success;
}

// Gives the stride in bytes. With one pixel or none it could be anything, and becomes the least.
static enum lutra_status measure_images(struct lutra_reshape* next, size_t tensor,
                                        enum lutra_datatype datatype,
                                        const struct lutra_shape* shape, size_t* stride) {
  const size_t channels = shape->extents[3];
  LUTRA_RETURN_IF_ERROR(measure_dense(
      next, tensor, 1,
      &(struct lutra_shape){3, {shape->extents[0], shape->extents[1], shape->extents[2]}}));
  const size_t pixels = count_elements(shape, 0, 3);
  LUTRA_RETURN_IF_ERROR(measure_rows(next, tensor, size_of(datatype), pixels, channels, *stride));
  *stride = (pixels > 1 && channels != 0 ? *stride : channels) * size_of(datatype);
  return lutra_status_success;
}

static enum lutra_status plan_method(const struct convolution* op, pthreadpool_t threadpool,
                                     struct plan* plan, size_t* size) {
  const struct lutra_convolution_layer* layer = &op->layer;
  const struct lutra_target* target = &op->base.target;
  const size_t side = op->must_be_direct ? 0 : lutra_choose_winograd(layer, &plan->shape);
  plan->method = side != 0 ? by_winograd : is_depthwise(layer->filter) ? by_channels : by_windows;
  if (plan->method == by_winograd)
    return lutra_plan_winograd(layer, &plan->shape, target, side, threadpool, &plan->winograd,
                               size);
  if (plan->method == by_channels)
    return lutra_plan_depthwise(layer, &plan->shape, target, threadpool, &plan->depthwise, size);
  return lutra_plan_direct(layer, &plan->shape, threadpool, &plan->direct, size);
}

static enum lutra_status reshape(struct convolution* op, size_t batch_size, size_t height,
                                 size_t width, size_t input_stride, size_t output_stride,
                                 pthreadpool_t threadpool) {
  const struct lutra_convolution_layer* layer = &op->layer;
  const struct lutra_filter* filter = layer->filter;
  struct plan plan = {.shape = {.batch_size = batch_size, .output_stride = output_stride}};
  struct lutra_window_axis* axes = plan.shape.axes;
  LUTRA_RETURN_IF_ERROR(size_output(filter, lutra_height_axis, height, &axes[0]));
  LUTRA_RETURN_IF_ERROR(size_output(filter, lutra_width_axis, width, &axes[1]));
  const struct lutra_shape input = {4, {batch_size, height, width, filter->input_channels}};
  const struct lutra_shape output = {
      4, {batch_size, axes[0].outputs, axes[1].outputs, filter->output_channels}};
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_images(&next, lutra_layer_input_tensor, layer->input.datatype,
                                       &input, &input_stride));
  LUTRA_RETURN_IF_ERROR(measure_images(&next, lutra_layer_output_tensor, layer->output.datatype,
                                       &output, &plan.shape.output_stride));
  next.tensors[lutra_layer_residual_tensor] = next.tensors[lutra_layer_output_tensor];
  if (!is_empty_tensor(&next, lutra_layer_output_tensor)) {
    size_t size;
    LUTRA_RETURN_IF_ERROR(lutra_plan_images(layer, input_stride, &plan.shape, &plan.images));
    LUTRA_RETURN_IF_ERROR(plan_method(op, threadpool, &plan, &size));
    if (!size_multiply_add(1, plan.images.size, size, &next.workspace_size)) {
      return LUTRA_FAIL(invalid_parameter,
                        "the size of the workspace overflows; the shape is too large");
    }
  }
  op->plan = plan;
  lutra_commit_reshape(&next, &output, run);
  return lutra_status_success;
}

static void release_filter(void* filter) { lutra_delete_filter(filter); }

enum lutra_status lutra_create_convolution2d_nhwc(lutra_filter_t filter,
                                                  const struct lutra_layer* layer, uint32_t flags,
                                                  lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  const enum lutra_status status = init((struct convolution*)op, filter, layer, flags);
  if (status == lutra_status_success) {
    filter->references++;
    op->weights = filter;
    op->release = release_filter;
  }
  return lutra_publish_operator(op, status, op_out);
}

enum lutra_status lutra_reshape_convolution2d_nhwc(lutra_operator_t op, size_t batch_size,
                                                   size_t height, size_t width, size_t input_stride,
                                                   size_t output_stride, size_t* workspace_size,
                                                   pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  const enum lutra_status status = reshape((struct convolution*)op, batch_size, height, width,
                                           input_stride, output_stride, threadpool);
  return report_workspace(op, status, workspace_size);
}

enum lutra_status lutra_setup_convolution2d_nhwc(lutra_operator_t op, void* workspace,
                                                 const void* input, const void* residual,
                                                 void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(lutra_check_residual(&((struct convolution*)op)->layer.output, residual));
  return lutra_setup_operator(op, &family,
                              (const void* const[]){input, residual, output, workspace});
}

enum lutra_status lutra_run_convolution2d_nhwc(lutra_filter_t filter,
                                               const struct lutra_layer* layer, uint32_t flags,
                                               size_t batch_size, size_t height, size_t width,
                                               size_t input_stride, size_t output_stride,
                                               const void* input, const void* residual,
                                               void* output, pthreadpool_t threadpool) {
  struct convolution op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  enum lutra_status status = init(&op, filter, layer, flags);
  if (status == lutra_status_success) status = lutra_check_residual(&op.layer.output, residual);
  if (status == lutra_status_success)
    status = reshape(&op, batch_size, height, width, input_stride, output_stride, threadpool);
  if (status == lutra_status_success)
    status = lutra_run_once(&op.base, (const void*[]){input, residual, output, NULL}, threadpool);
  lutra_deallocate(op.base.owned);
  return status;
}
