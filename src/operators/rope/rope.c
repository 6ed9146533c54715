// The public calls of RoPE.
#include "microkernels/rope/registry.h"
#include "src/core/operator.h"
#include "src/engine/parallel.h"

enum { input_tensor, cosines_tensor, sines_tensor, output_tensor, tensor_count };

static const struct lutra_tensor_role roles[tensor_count] = {
    {.name = "input"},
    {.name = "cosines"},
    {.name = "sines"},
    {"output", .is_output = true, .in_place = 1 << input_tensor}};

struct rope {
  struct lutra_operator base;
  // From create.
  lutra_rope_fn* kernel;
  size_t element_size;
  bool has_tables_per_sequence;
  // From reshape.
  struct lutra_rope_shape shape;
};

static const struct lutra_family family = {
    "a rope", sizeof(struct rope), {tensor_count, roles, NULL}};

static enum lutra_status init(struct rope* op, enum lutra_datatype datatype, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_floats));
  LUTRA_RETURN_IF_ERROR(check_known_flags(
      flags, LUTRA_FLAG_INTERLEAVED | LUTRA_FLAG_TABLES_PER_SEQUENCE,
      "rope takes only LUTRA_FLAG_INTERLEAVED and LUTRA_FLAG_TABLES_PER_SEQUENCE"));
  const struct lutra_kernel_key key = {
      .operation = lutra_rope_rotate,
      .variant = flags & LUTRA_FLAG_INTERLEAVED ? lutra_rope_interleaved : lutra_rope_halves,
      .a = datatype};
  const struct lutra_kernel* kernel = find_rope_kernel(op->base.target.features, key);
  op->kernel = (lutra_rope_fn*)kernel->function;
  op->element_size = size_of(datatype);
  op->has_tables_per_sequence = (flags & LUTRA_FLAG_TABLES_PER_SEQUENCE) != 0;
  op->base.kernel_name = kernel->name;
  return lutra_status_success;
}

// The items are the tokens of all sequences.
static void rotate_tokens(const void* context, size_t begin, size_t end) {
  // Where channels are copied, the tokens go in tiles that stay in L1 between the copy and the
  // kernel.
  enum { tile_size = 8192 };
  const struct rope* op = context;
  char* const* at = op->base.addresses;
  struct lutra_rope_shape shape = op->shape;
  const size_t head_size = shape.channels * op->element_size, token_size = shape.heads * head_size;
  const size_t rotated_size = 2 * shape.pairs * op->element_size;
  const bool copies = rotated_size < head_size && at[input_tensor] != at[output_tensor];
  for (size_t first = begin; first < end; first += shape.tokens) {
    const size_t token = first < op->shape.tokens ? first : first % op->shape.tokens;
    shape.tokens = size_min(end - first, op->shape.tokens - token);
    if (copies) shape.tokens = size_min(shape.tokens, divide_up(tile_size, token_size));
    const char* x = at[input_tensor] + first * token_size;
    char* y = at[output_tensor] + first * token_size;
    if (copies) memcpy(y, x, shape.tokens * token_size);
    if (rotated_size == 0) continue;
    op->kernel(&shape, x, (const float*)at[cosines_tensor] + token * shape.pairs,
               (const float*)at[sines_tensor] + token * shape.pairs, y);
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  // An element takes about as long as copying this many bytes.
  enum { element_cost = 6 };
  const struct rope* op = (const struct rope*)base;
  const size_t token_elements =
      size_min(op->shape.heads * op->shape.channels, lutra_least_task_cost);
  lutra_parallelize(threadpool, rotate_tokens, op, count_elements(&base->output_shape, 0, 2), 1,
                    token_elements * element_cost);
  return lutra_status_success;
}

static enum lutra_status reshape(struct rope* op, size_t batch_size, size_t tokens, size_t heads,
                                 size_t channels, size_t rotary_channels) {
  if (rotary_channels % 2 != 0 || rotary_channels > channels)
    return LUTRA_FAIL(invalid_parameter,
                      "rotary_channels is %zu; it must be even, and at most channels, %zu",
                      rotary_channels, channels);
  const size_t tables = op->has_tables_per_sequence ? batch_size : 1;
  const struct lutra_shape shape = {4, {batch_size, tokens, heads, channels}},
                           table = {3, {tables, tokens, rotary_channels / 2}};
  struct lutra_reshape next;
  begin_reshape(&next, &op->base);
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, input_tensor, op->element_size, &shape));
  LUTRA_RETURN_IF_ERROR(measure_dense(&next, cosines_tensor, sizeof(float), &table));
  next.tensors[sines_tensor] = next.tensors[cosines_tensor];
  next.tensors[output_tensor] = next.tensors[input_tensor];
  // With a table for each, the sequences run as one long sequence.
  op->shape = (struct lutra_rope_shape){tables * tokens, heads, channels, rotary_channels / 2};
  lutra_commit_reshape(&next, &shape, run);
  return lutra_status_success;
}

enum lutra_status lutra_create_rope_nthc(enum lutra_datatype datatype, uint32_t flags,
                                         lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct rope*)op, datatype, flags), op_out);
}

enum lutra_status lutra_reshape_rope_nthc(lutra_operator_t op, size_t batch_size, size_t tokens,
                                          size_t heads, size_t channels, size_t rotary_channels,
                                          pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct rope*)op, batch_size, tokens, heads, channels, rotary_channels);
}

enum lutra_status lutra_setup_rope_nthc(lutra_operator_t op, const void* input,
                                        const float* cosines, const float* sines, void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){input, cosines, sines, output});
}

enum lutra_status lutra_run_rope_nthc(enum lutra_datatype datatype, uint32_t flags,
                                      size_t batch_size, size_t tokens, size_t heads,
                                      size_t channels, size_t rotary_channels, const void* input,
                                      const float* cosines, const float* sines, void* output,
                                      pthreadpool_t threadpool) {
  struct rope op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op, batch_size, tokens, heads, channels, rotary_channels));
  return lutra_run_once(&op.base, (const void*[]){input, cosines, sines, output}, threadpool);
}
