// The public calls of resize.
#include "src/core/operator.h"
#include "src/operators/resize/resizer.h"

enum { input_tensor, output_tensor, workspace_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"}, {"output", .is_output = true}, LUTRA_WORKSPACE_ROLE};

struct resize {
  struct lutra_operator base;
  struct lutra_resizer resizer;
};

static const struct lutra_family family = {
    "a resize", sizeof(struct resize), {tensor_count, roles, NULL}};

static const char* const interpolation_names[] = {
    [lutra_interpolation_bilinear] = "bilinear", [lutra_interpolation_nearest] = "nearest"};

static const char* const alignment_names[] = {[lutra_alignment_half_pixel] = "half_pixel",
                                              [lutra_alignment_corners] = "corners",
                                              [lutra_alignment_asymmetric] = "asymmetric"};

const char* lutra_interpolation_name(enum lutra_interpolation interpolation) {
  return name_among(LUTRA_NAMES(interpolation_names), interpolation);
}

const char* lutra_alignment_name(enum lutra_alignment alignment) {
  return name_among(LUTRA_NAMES(alignment_names), alignment);
}

static enum lutra_status init(struct resize* op, enum lutra_interpolation interpolation,
                              enum lutra_alignment alignment, enum lutra_datatype datatype,
                              uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(
      lutra_check_enumerator("interpolation", interpolation, LUTRA_NAMES(interpolation_names)));
  LUTRA_RETURN_IF_ERROR(
      lutra_check_enumerator("alignment", alignment, LUTRA_NAMES(alignment_names)));
  const bool is_nearest = interpolation == lutra_interpolation_nearest;
  LUTRA_RETURN_IF_ERROR(check_datatype(
      "datatype", datatype, is_nearest ? lutra_movable_types : lutra_floats | lutra_byte_codes));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  op->resizer = (struct lutra_resizer){
      .interpolation = interpolation, .alignment = alignment, .datatype = datatype};
  op->base.kernel_name = lutra_resize_kernel_name(&op->resizer, op->base.target.features);
  return lutra_status_success;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  char* const* addresses = base->addresses;
  lutra_run_resize(&((const struct resize*)base)->resizer, addresses[workspace_tensor],
                   addresses[input_tensor], addresses[output_tensor], threadpool);
  return lutra_status_success;
}

static enum lutra_status check_resize_axis(const char* name, struct lutra_resize_axis axis) {
  // fp32 holds the center of each pixel up to here.
  const size_t most = (size_t)1 << 23;
  if (axis.extent > most || axis.outputs > most) {
    return LUTRA_FAIL(unsupported_parameter, "%s%s is %zu; it must be at most %zu",
                      axis.extent > most ? "" : "output_", name,
                      axis.extent > most ? axis.extent : axis.outputs, most);
  }
  if (axis.extent != 0 || axis.outputs == 0) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "%s is 0 and output_%s is %zu; there is nothing to resize",
                    name, name, axis.outputs);
}

static enum lutra_status reshape(struct resize* op, size_t batch_size, size_t height, size_t width,
                                 size_t channels, size_t output_height, size_t output_width,
                                 pthreadpool_t threadpool) {
  struct lutra_resizer resizer = op->resizer;
  resizer.batch_size = batch_size;
  resizer.channels = channels;
  resizer.down = (struct lutra_resize_axis){height, output_height};
  resizer.across = (struct lutra_resize_axis){width, output_width};
  LUTRA_RETURN_IF_ERROR(check_resize_axis("height", resizer.down));
  LUTRA_RETURN_IF_ERROR(check_resize_axis("width", resizer.across));
  const struct lutra_shape input = {4, {batch_size, height, width, channels}};
  const struct lutra_shape output = {4, {batch_size, output_height, output_width, channels}};
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, size_of(resizer.datatype), &input));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, size_of(resizer.datatype), &output));
  if (!is_empty_tensor(&next, output_tensor)) {
    LUTRA_RETURN_IF_ERROR(
        lutra_plan_resize(&resizer, op->base.target.features, &next.workspace_size, threadpool));
  }
  op->resizer = resizer;
  lutra_commit_reshape(&next, &output, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_resize2d_nhwc(enum lutra_interpolation interpolation,
                                             enum lutra_alignment alignment,
                                             enum lutra_datatype datatype, uint32_t flags,
                                             lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(
      op, init((struct resize*)op, interpolation, alignment, datatype, flags), op_out);
}

enum lutra_status lutra_reshape_resize2d_nhwc(lutra_operator_t op, size_t batch_size, size_t height,
                                              size_t width, size_t channels, size_t output_height,
                                              size_t output_width, size_t* workspace_size,
                                              pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  const enum lutra_status status = reshape((struct resize*)op, batch_size, height, width, channels,
                                           output_height, output_width, threadpool);
  return report_workspace(op, status, workspace_size);
}

enum lutra_status lutra_setup_resize2d_nhwc(lutra_operator_t op, void* workspace, const void* input,
                                            void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){input, output, workspace});
}

enum lutra_status lutra_run_resize2d_nhwc(enum lutra_interpolation interpolation,
                                          enum lutra_alignment alignment,
                                          enum lutra_datatype datatype, uint32_t flags,
                                          size_t batch_size, size_t height, size_t width,
                                          size_t channels, size_t output_height,
                                          size_t output_width, const void* input, void* output,
                                          pthreadpool_t threadpool) {
  struct resize op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, interpolation, alignment, datatype, flags));
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, batch_size, height, width, channels, output_height, output_width, threadpool));
  return lutra_run_once(&op.base, (const void*[]){input, output, NULL}, threadpool);
}
