// The public calls of reduce.
#include "microkernels/simd/elements.h"
#include "src/core/operator.h"
#include "src/engine/reduction/argmax.h"
#include "src/engine/reduction/reduction.h"
#include "src/engine/reduction/sums_and_extremes.h"
#include "src/platform/float_env.h"

enum kind { kind_sum, kind_extreme, kind_position };

enum { reals = lutra_floats | lutra_byte_codes | DATATYPE(qint16) };

static const struct descriptor {
  enum kind kind;
  uint32_t datatypes;
  bool squares, is_mean, is_min;
  // Whether an extreme of no elements is the one that any element would replace.
  bool has_identity;
} descriptors[] = {
    [lutra_reduce_sum] = {kind_sum, .datatypes = lutra_element_types},
    [lutra_reduce_mean] = {kind_sum, .datatypes = reals, .is_mean = true},
    [lutra_reduce_sum_squared] = {kind_sum, .datatypes = reals | lutra_integers, .squares = true},
    [lutra_reduce_mean_squared] = {kind_sum, .datatypes = reals, .squares = true, .is_mean = true},
    [lutra_reduce_max] = {kind_extreme, .datatypes = lutra_element_types},
    [lutra_reduce_min] = {kind_extreme, .datatypes = lutra_element_types, .is_min = true},
    [lutra_reduce_argmax] = {kind_position, .datatypes = lutra_element_types},
    [lutra_reduce_argmin] = {kind_position, .datatypes = lutra_element_types, .is_min = true},
    [lutra_reduce_any] = {kind_extreme, .datatypes = DATATYPE(bool), .has_identity = true},
    [lutra_reduce_all] = {kind_extreme, .datatypes = DATATYPE(bool), .is_min = true,
                          .has_identity = true},
};

static const char* const names[] = {
    [lutra_reduce_sum] = "sum",
    [lutra_reduce_mean] = "mean",
    [lutra_reduce_sum_squared] = "sum_squared",
    [lutra_reduce_mean_squared] = "mean_squared",
    [lutra_reduce_max] = "max",
    [lutra_reduce_min] = "min",
    [lutra_reduce_argmax] = "argmax",
    [lutra_reduce_argmin] = "argmin",
    [lutra_reduce_any] = "any",
    [lutra_reduce_all] = "all",
};

_Static_assert(sizeof descriptors / sizeof *descriptors == sizeof names / sizeof *names,
               "each operator has a name and a descriptor");

const char* lutra_reduce_operator_name(enum lutra_reduce_operator type) {
  return name_among(LUTRA_NAMES(names), type);
}

struct reduce {
  struct lutra_operator base;
  enum lutra_reduce_operator type;
  struct lutra_reduce_types types;
  // A sum's is scaled by reshape.
  struct lutra_method method;
  struct lutra_reduction plan;
};

enum { input_tensor, output_tensor, workspace_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"}, {"output", .is_output = true}, LUTRA_WORKSPACE_ROLE};

static const struct lutra_family family = {
    "a reduce", sizeof(struct reduce), {tensor_count, roles, NULL}};

static uint32_t output_datatypes(enum kind kind, enum lutra_datatype input) {
  if (kind == kind_position || (kind == kind_sum && input == lutra_datatype_bool))
    return lutra_integers;
  if (is_in_set(input, lutra_byte_codes)) return lutra_byte_codes;
  return 1U << input | (kind == kind_sum && is_float(input) ? DATATYPE(fp32) : 0);
}

// Out of line, as it needs the default floating-point environment.
__attribute__((noinline)) static enum lutra_status choose_method(
    struct reduce* op, const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization) {
  const struct descriptor* descriptor = &descriptors[op->type];
  const lutra_features features = op->base.target.features;
  struct lutra_reduce_types* types = &op->types;
  if (descriptor->kind == kind_position) {
    lutra_choose_argmax(features, types->input, types->output, descriptor->is_min, &op->method);
    return lutra_status_success;
  }
  if (is_quantized(types->input)) {
    LUTRA_RETURN_IF_ERROR(lutra_check_quantization("input_quantization", types->input,
                                                   input_quantization, &types->input_quantization));
    LUTRA_RETURN_IF_ERROR(lutra_check_quantization(
        "output_quantization", types->output, output_quantization, &types->output_quantization));
  }
  if (descriptor->kind == kind_sum) {
    lutra_choose_sum(features, types, descriptor->squares, &op->method);
  } else {
    lutra_choose_extreme(features, types, descriptor->is_min, &op->method);
  }
  return lutra_status_success;
}

static enum lutra_status init(struct reduce* op, enum lutra_reduce_operator type,
                              enum lutra_datatype input_datatype,
                              enum lutra_datatype output_datatype,
                              const struct lutra_quantization_params* input_quantization,
                              const struct lutra_quantization_params* output_quantization,
                              uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("type", type, LUTRA_NAMES(names)));
  const struct descriptor* descriptor = &descriptors[type];
  LUTRA_RETURN_IF_ERROR(check_datatype("input_datatype", input_datatype, descriptor->datatypes));
  LUTRA_RETURN_IF_ERROR(check_datatype("output_datatype", output_datatype,
                                       output_datatypes(descriptor->kind, input_datatype)));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  op->type = type;
  op->types = (struct lutra_reduce_types){.input = input_datatype, .output = output_datatype};
  const struct lutra_float_env saved = enter_default_float_env();
  const enum lutra_status status = choose_method(op, input_quantization, output_quantization);
  leave_default_float_env(saved);
  LUTRA_RETURN_IF_ERROR(status);
  op->base.kernel_name = op->method.kernel_name;
  return lutra_status_success;
}

static enum lutra_status run_on_no_elements(const struct lutra_operator* base,
                                            pthreadpool_t threadpool) {
  (void)threadpool;
  const struct reduce* op = (const struct reduce*)base;
  const struct descriptor* descriptor = &descriptors[op->type];
  const size_t size = op->method.output_size;
  const uint64_t bits = descriptor->kind == kind_sum
                            ? lutra_empty_sum(&op->types, descriptor->is_mean)
                            : descriptor->is_min;
  fill_elements(size, base->tensors[output_tensor].span / size, bits,
                base->addresses[output_tensor]);
  return lutra_status_success;
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct reduce* op = (const struct reduce*)base;
  lutra_run_reduction(&op->method, &op->plan, base->addresses[workspace_tensor],
                      base->addresses[input_tensor], base->addresses[output_tensor], threadpool);
  return lutra_status_success;
}

// Gives a bit for each of the axes.
static enum lutra_status check_axes(const struct lutra_shape* shape, size_t num_axes,
                                    const int32_t* axes, uint32_t* bits) {
  if (num_axes != 0) LUTRA_RETURN_IF_ERROR(check_pointer("axes", axes));
  *bits = 0;
  for (size_t i = 0; i < num_axes; i++) {
    size_t index;
    LUTRA_RETURN_IF_ERROR(lutra_check_axis(shape, axes[i], &index));
    *bits |= 1U << index;
  }
  return lutra_status_success;
}

static enum lutra_status shape_output(const struct reduce* op, const struct lutra_shape* input,
                                      uint32_t axes, struct lutra_shape* output) {
  const struct descriptor* descriptor = &descriptors[op->type];
  *output = *input;
  for (size_t d = 0; d < input->rank; d++) {
    if ((axes >> d & 1) == 0) continue;
    output->extents[d] = 1;
    if (input->extents[d] == 0 && descriptor->kind != kind_sum && !descriptor->has_identity) {
      return LUTRA_FAIL(invalid_parameter, "shape[%zu] is 0 and is reduced; %s needs an element", d,
                        names[op->type]);
    }
  }
  return lutra_status_success;
}

// Changes the operator only if it succeeds.
static enum lutra_status plan(struct reduce* op, const struct lutra_shape* input, uint32_t axes,
                              pthreadpool_t threadpool) {
  struct lutra_method method = op->method;
  const struct descriptor* descriptor = &descriptors[op->type];
  size_t length = 1;
  for (size_t d = 0; d < input->rank; d++) length *= (axes >> d & 1) ? input->extents[d] : 1;
  if (descriptor->kind == kind_position && method.output_size == 4 && length - 1 > INT32_MAX) {
    return LUTRA_FAIL(invalid_parameter,
                      "the axes have %zu elements, and int32 cannot hold every position; "
                      "output_datatype must be int64",
                      length);
  }
  if (descriptor->kind == kind_sum) {
    const struct lutra_float_env saved = enter_default_float_env();
    lutra_scale_sum(length, descriptor->is_mean ? length : 1, &method);
    leave_default_float_env(saved);
  }
  struct lutra_reduction reduction;
  LUTRA_RETURN_IF_ERROR(lutra_plan_reduction(&method, input, axes, threadpool, &reduction));
  op->method = method;
  op->plan = reduction;
  return lutra_status_success;
}

static enum lutra_status reshape(struct reduce* op, size_t num_dims, const size_t* shape,
                                 size_t num_axes, const int32_t* axes, pthreadpool_t threadpool) {
  struct lutra_shape input, output;
  uint32_t bits;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, shape, &input));
  LUTRA_RETURN_IF_ERROR(check_axes(&input, num_axes, axes, &bits));
  LUTRA_RETURN_IF_ERROR(shape_output(op, &input, bits, &output));
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, size_of(op->types.input), &input));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, output_tensor, size_of(op->types.output), &output));
  const bool has_elements = !is_empty_tensor(&next, input_tensor);
  if (has_elements) {
    LUTRA_RETURN_IF_ERROR(plan(op, &input, bits, threadpool));
    next.workspace_size = op->plan.workspace_size;
  }
  lutra_commit_reshape(&next, &output, has_elements ? run : run_on_no_elements);
  return lutra_status_success;
}

enum lutra_status lutra_create_reduce_nd(
    enum lutra_reduce_operator type, enum lutra_datatype input_datatype,
    enum lutra_datatype output_datatype, const struct lutra_quantization_params* input_quantization,
    const struct lutra_quantization_params* output_quantization, uint32_t flags,
    lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  const enum lutra_status status = init((struct reduce*)op, type, input_datatype, output_datatype,
                                        input_quantization, output_quantization, flags);
  return lutra_publish_operator(op, status, op_out);
}

enum lutra_status lutra_reshape_reduce_nd(lutra_operator_t op, size_t num_dims, const size_t* shape,
                                          size_t num_axes, const int32_t* axes,
                                          size_t* workspace_size, pthreadpool_t threadpool) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  LUTRA_RETURN_IF_ERROR(check_pointer("workspace_size", workspace_size));
  return report_workspace(
      op, reshape((struct reduce*)op, num_dims, shape, num_axes, axes, threadpool), workspace_size);
}

enum lutra_status lutra_setup_reduce_nd(lutra_operator_t op, void* workspace, const void* input,
                                        void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){input, output, workspace});
}

enum lutra_status lutra_run_reduce_nd(enum lutra_reduce_operator type,
                                      enum lutra_datatype input_datatype,
                                      enum lutra_datatype output_datatype,
                                      const struct lutra_quantization_params* input_quantization,
                                      const struct lutra_quantization_params* output_quantization,
                                      uint32_t flags, size_t num_dims, const size_t* shape,
                                      size_t num_axes, const int32_t* axes, const void* input,
                                      void* output, pthreadpool_t threadpool) {
  struct reduce op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, type, input_datatype, output_datatype, input_quantization,
                             output_quantization, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, num_dims, shape, num_axes, axes, threadpool));
  return lutra_run_once(&op.base, (const void*[]){input, output, NULL}, threadpool);
}
