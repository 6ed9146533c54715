// The public calls of reduce.
#include "microkernels/simd/elements.h"
#include "src/operators/reduce/argmax.h"
#include "src/operators/reduce/lifecycle.h"
#include "src/operators/reduce/reduction.h"
#include "src/operators/reduce/sums_and_extremes.h"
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
  struct lutra_worked_tensors tensors;
};

static const struct lutra_family family = {.name = "a reduce", .size = sizeof(struct reduce)};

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

static void fill_for_no_elements(const struct reduce* op) {
  const struct descriptor* descriptor = &descriptors[op->type];
  const size_t size = op->method.output_size;
  const uint64_t bits = descriptor->kind == kind_sum
                            ? lutra_empty_sum(&op->types, descriptor->is_mean)
                            : descriptor->is_min;
  fill_elements(size, op->tensors.footprints[lutra_worked_output].span / size, bits,
                op->tensors.addresses[lutra_worked_output]);
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct reduce* op = (const struct reduce*)base;
  char* const* addresses = op->tensors.addresses;
  if (op->tensors.footprints[lutra_worked_input].span == 0) {
    fill_for_no_elements(op);
  } else {
    lutra_run_reduction(&op->method, &op->plan, addresses[lutra_worked_workspace],
                        addresses[lutra_worked_input], addresses[lutra_worked_output], threadpool);
  }
  return lutra_status_success;
}

// Gives a bit for each of the axes.
static enum lutra_status check_axes(const struct lutra_shape* shape, size_t num_axes,
                                    const int32_t* axes, uint32_t* bits) {
  if (num_axes > shape->rank) {
    return LUTRA_FAIL(invalid_parameter, "num_axes is %zu; it must be at most num_dims, %zu",
                      num_axes, shape->rank);
  }
  if (num_axes != 0) LUTRA_RETURN_IF_ERROR(check_pointer("axes", axes));
  *bits = 0;
  for (size_t i = 0; i < num_axes; i++) {
    size_t index;
    LUTRA_RETURN_IF_ERROR(lutra_check_axis(shape, axes[i], &index));
    if (*bits >> index & 1) {
      return LUTRA_FAIL(invalid_parameter,
                        "axes[%zu] is %" PRId32
                        ", which is dimension %zu again; the axes must be distinct",
                        i, axes[i], index);
    }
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

static enum lutra_status plan(const struct reduce* op, const struct lutra_shape* input,
                              uint32_t axes, pthreadpool_t threadpool, struct lutra_method* method,
                              struct lutra_reduction* reduction) {
  const struct descriptor* descriptor = &descriptors[op->type];
  size_t length = 1;
  for (size_t d = 0; d < input->rank; d++) length *= (axes >> d & 1) ? input->extents[d] : 1;
  if (descriptor->kind == kind_position && method->output_size == 4 && length - 1 > INT32_MAX) {
    return LUTRA_FAIL(invalid_parameter,
                      "the axes have %zu elements, and int32 cannot hold every position; "
                      "output_datatype must be int64",
                      length);
  }
  if (descriptor->kind == kind_sum) {
    const struct lutra_float_env saved = enter_default_float_env();
    lutra_scale_sum(length, descriptor->is_mean ? length : 1, method);
    leave_default_float_env(saved);
  }
  return lutra_plan_reduction(method, input, axes, threadpool, reduction);
}

static enum lutra_status reshape(struct reduce* op, size_t num_dims, const size_t* shape,
                                 size_t num_axes, const int32_t* axes, size_t* workspace_size,
                                 pthreadpool_t threadpool) {
  struct lutra_shape input, output;
  uint32_t bits;
  LUTRA_RETURN_IF_ERROR(lutra_check_shape("num_dims", "shape", num_dims, shape, &input));
  LUTRA_RETURN_IF_ERROR(check_axes(&input, num_axes, axes, &bits));
  LUTRA_RETURN_IF_ERROR(shape_output(op, &input, bits, &output));
  struct lutra_worked_tensors tensors;
  LUTRA_RETURN_IF_ERROR(
      measure_worked_tensors(op->types.input, &input, op->types.output, &output, &tensors));
  struct lutra_method method = op->method;
  struct lutra_reduction reduction;
  reduction.workspace_size = 0;
  if (tensors.footprints[lutra_worked_input].span != 0)
    LUTRA_RETURN_IF_ERROR(plan(op, &input, bits, threadpool, &method, &reduction));
  *workspace_size = tensors.footprints[lutra_worked_workspace].span = reduction.workspace_size;
  op->method = method;
  op->plan = reduction;
  op->tensors = tensors;
  commit_reshape(&op->base, &output, run);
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
  return reshape((struct reduce*)op, num_dims, shape, num_axes, axes, workspace_size, threadpool);
}

enum lutra_status lutra_setup_reduce_nd(lutra_operator_t op, void* workspace, const void* input,
                                        void* output) {
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return setup_worked_tensors(op, &((struct reduce*)op)->tensors, workspace, input, output);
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
  size_t workspace_size;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, type, input_datatype, output_datatype, input_quantization,
                             output_quantization, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, num_dims, shape, num_axes, axes, &workspace_size, threadpool));
  return run_worked_tensors_once(&op.base, &op.tensors, input, output, threadpool);
}
