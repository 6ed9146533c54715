// The public calls of normalize.
#include "src/core/operator.h"
#include "src/operators/norm/normalizer.h"
#include "src/platform/float_env.h"

enum {
  input_tensor,
  residual_tensor,
  weight_tensor,
  bias_tensor,
  sum_tensor,
  output_tensor,
  workspace_tensor,
  tensor_count
};

struct norm {
  struct lutra_operator base;
  // From create.
  struct lutra_normalizer normalizer;
  // From reshape.
  struct lutra_axis axis;
  size_t input_span, output_span, workspace_size;
  // From setup.
  char* addresses[tensor_count];
};

static const struct lutra_family family = {.name = "a normalize", .size = sizeof(struct norm)};

// A row takes about as long as copying it three times. One in parts waits for its threads twice.
static const struct lutra_axis_costs costs = {
    .least_share = 32768, .least_part = 65536, .most_parts = 32};

static const char* const norm_names[] = {
    [lutra_norm_layer] = "layer", [lutra_norm_rms] = "rms", [lutra_norm_l2] = "l2"};

const char* lutra_norm_name(enum lutra_norm type) {
  return name_among(LUTRA_NAMES(norm_names), type);
}

static enum lutra_status init(struct norm* op, enum lutra_norm type, enum lutra_datatype datatype,
                              float epsilon, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("type", type, LUTRA_NAMES(norm_names)));
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_floats));
  // By its bits, since a comparison could raise a flag or flush a subnormal.
  if (float_bits(epsilon) >= infinity_in_top_bits(lutra_datatype_fp32) &&
      float_bits(epsilon) != float_bits(-0.0f))
    return LUTRA_FAIL(invalid_parameter, "epsilon is %g; it must be finite and not negative",
                      epsilon);
  if ((flags & ~(uint32_t)LUTRA_FLAG_FP32_WEIGHTS) != 0)
    return LUTRA_FAIL(invalid_parameter,
                      "flags is 0x%" PRIx32 "; normalize takes only LUTRA_FLAG_FP32_WEIGHTS",
                      flags);
  lutra_prepare_normalizer(&op->normalizer, op->base.target.features, type, datatype,
                           flags != 0 ? lutra_datatype_fp32 : datatype, epsilon);
  op->base.kernel_name = op->normalizer.kernel_name;
  return lutra_status_success;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct norm* op = (const struct norm*)base;
  if (op->output_span == 0) return lutra_status_success;
  char* const* at = op->addresses;
  const struct lutra_norm_job job = {&op->normalizer, base->output_shape.extents[1], op->axis.parts,
                                     at[weight_tensor], at[bias_tensor]};
  char* const rows[] = {[lutra_norm_input] = at[input_tensor],
                        [lutra_norm_residual] = at[residual_tensor],
                        [lutra_norm_sum] = at[sum_tensor],
                        [lutra_norm_output] = at[output_tensor]};
  if (op->axis.outer == 1 && op->axis.parts == 1 && op->workspace_size == 0) {
    // On one short row, the way through the engine would take a fifth of the time.
    const struct lutra_axis_rows row = {
        .count = 1, .data = {rows[0], rows[1], rows[2], rows[3]}, .stride = 1};
    const struct lutra_float_env saved = enter_default_float_env();
    lutra_normalize_rows(&job, &row);
    leave_default_float_env(saved);
  } else {
    lutra_run_axis(&op->axis, &base->target, rows, at[workspace_tensor], lutra_normalize_rows, &job,
                   threadpool);
  }
  return lutra_status_success;
}

static enum lutra_status reshape(struct norm* op, size_t batch_size, size_t channels,
                                 size_t input_stride, size_t output_stride, size_t* workspace_size,
                                 pthreadpool_t threadpool) {
  const size_t size = op->normalizer.element_size;
  struct lutra_footprint input, output;
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  LUTRA_RETURN_IF_ERROR(
      strided_footprint("input", size, batch_size, channels, input_stride, &input));
  LUTRA_RETURN_IF_ERROR(
      strided_footprint("output", size, batch_size, channels, output_stride, &output));
  struct lutra_axis axis = {
      .outer = batch_size,
      .inner = 1,
      .tensors = {[lutra_norm_input] = {size, channels, input_stride, false, false},
                  [lutra_norm_residual] = {size, channels, input_stride, false, false},
                  [lutra_norm_sum] = {size, channels, input_stride, true, false},
                  [lutra_norm_output] = {size, channels, output_stride, true, false}}};
  size_t needed = 0;
  if (output.span != 0) {
    lutra_share_axis(&axis, costs, threadpool);
    LUTRA_RETURN_IF_ERROR(
        lutra_size_axis_workspace(&axis, lutra_normalizer_scratch_size(channels), &needed));
  }
  op->axis = axis;
  op->input_span = input.span;
  op->output_span = output.span;
  *workspace_size = op->workspace_size = needed;
  commit_reshape(&op->base, &(struct lutra_shape){2, {batch_size, channels}}, run);
  return lutra_status_success;
}

// 0 for a tensor that is one run of bytes.
static size_t stride_of(const struct norm* op, size_t tensor) {
  if (op->axis.outer == 1 || tensor == weight_tensor || tensor == bias_tensor ||
      tensor == workspace_tensor)
    return 0;
  return op->axis.tensors[tensor == output_tensor ? lutra_norm_output : lutra_norm_input]
      .outer_stride;
}

static struct lutra_lattice lattice_of(const struct norm* op, size_t tensor, size_t span) {
  const size_t stride = stride_of(op, tensor), size = op->normalizer.element_size;
  struct lutra_lattice lattice = lattice_of_bytes(stride == 0 ? span : size);
  if (stride != 0) {
    lutra_repeat_lattice(&lattice, op->base.output_shape.extents[1], size);
    lutra_repeat_lattice(&lattice, op->axis.outer, stride * size);
  }
  return lattice;
}

// For an output and an earlier tensor whose spans meet.
__attribute__((noinline)) static enum lutra_status check_overlap(
    const struct norm* op, const struct lutra_footprint footprints[], const void* const addresses[],
    size_t output, size_t other) {
  const struct lutra_lattice first = lattice_of(op, output, footprints[output].span);
  const struct lutra_lattice second = lattice_of(op, other, footprints[other].span);
  if (!lutra_lattices_meet(&first, addresses[output], &second, addresses[other]))
    return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "%s (%p) overlaps %s (%p); output may be exactly input, and sum either addend, "
                    "but all else must be apart",
                    footprints[output].name, addresses[output], footprints[other].name,
                    addresses[other]);
}

static bool may_coincide(const struct norm* op, size_t output, size_t other) {
  if (output == sum_tensor) return other == input_tensor || other == residual_tensor;
  return output == output_tensor && other == input_tensor &&
         stride_of(op, output) == stride_of(op, other);
}

static enum lutra_status check_tensors(const struct norm* op, const void* const addresses[]) {
  const size_t size = op->normalizer.element_size, weight_size = op->normalizer.weight_size;
  const size_t row = op->base.output_shape.extents[1] * weight_size;
  const struct lutra_footprint footprints[tensor_count] = {
      {"input", size, op->input_span},     {"residual", size, op->input_span},
      {"weight", weight_size, row},        {"bias", weight_size, row},
      {"sum", size, op->input_span},       {"output", size, op->output_span},
      {"workspace", 1, op->workspace_size}};
  for (size_t i = 0; i < tensor_count; i++) {
    const bool is_optional = i != input_tensor && i != output_tensor && i != workspace_tensor;
    if (footprints[i].span == 0 || (is_optional && addresses[i] == NULL)) continue;
    LUTRA_RETURN_IF_ERROR(check_address(&footprints[i], addresses[i]));
    for (size_t j = 0; i >= sum_tensor && j < i; j++) {
      if (addresses[j] == NULL ||
          !spans_meet(&footprints[i], addresses[i], &footprints[j], addresses[j]))
        continue;
      if (addresses[i] != addresses[j] || !may_coincide(op, i, j))
        LUTRA_RETURN_IF_ERROR(check_overlap(op, footprints, addresses, i, j));
    }
  }
  return lutra_status_success;
}

static enum lutra_status setup(struct norm* op, const void* const addresses[tensor_count]) {
  LUTRA_RETURN_IF_ERROR(check_reshaped(&op->base));
  if (op->output_span != 0) LUTRA_RETURN_IF_ERROR(check_tensors(op, addresses));
  memcpy(op->addresses, addresses, sizeof op->addresses);
  op->base.stage = lutra_stage_set_up;
  return lutra_status_success;
}

enum lutra_status lutra_create_normalize_nc(enum lutra_norm type, enum lutra_datatype datatype,
                                            float epsilon, uint32_t flags,
                                            lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct norm*)op, type, datatype, epsilon, flags), op_out);
}

enum lutra_status lutra_reshape_normalize_nc(lutra_operator_t op, size_t batch_size,
                                             size_t channels, size_t input_stride,
                                             size_t output_stride, size_t* workspace_size,
                                             pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct norm*)op, batch_size, channels, input_stride, output_stride,
                 workspace_size, threadpool);
}

enum lutra_status lutra_setup_normalize_nc(lutra_operator_t op, void* workspace, const void* input,
                                           const void* residual, const void* weight,
                                           const void* bias, void* sum, void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return setup((struct norm*)op,
               (const void* const[]){input, residual, weight, bias, sum, output, workspace});
}

enum lutra_status lutra_run_normalize_nc(enum lutra_norm type, enum lutra_datatype datatype,
                                         float epsilon, uint32_t flags, size_t batch_size,
                                         size_t channels, size_t input_stride, size_t output_stride,
                                         const void* input, const void* residual,
                                         const void* weight, const void* bias, void* sum,
                                         void* output, pthreadpool_t threadpool) {
  struct norm op;
  size_t size;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, type, datatype, epsilon, flags));
  LUTRA_RETURN_IF_ERROR(
      reshape(&op, batch_size, channels, input_stride, output_stride, &size, threadpool));
  void* workspace = NULL;
  if (size != 0) LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &workspace));
  enum lutra_status status =
      setup(&op, (const void* const[]){input, residual, weight, bias, sum, output, workspace});
  if (status == lutra_status_success) status = run(&op.base, threadpool);
  lutra_deallocate(workspace);
  return status;
}
