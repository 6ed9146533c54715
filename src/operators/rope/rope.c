// The public calls of RoPE.
#include "microkernels/rope/registry.h"
#include "src/core/operator.h"
#include "src/engine/parallel.h"

enum { input_tensor, cosines_tensor, sines_tensor, output_tensor, tensor_count };

struct rope {
  struct lutra_operator base;
  // From create.
  lutra_rope_fn* kernel;
  size_t element_size;
  bool has_tables_per_sequence;
  // From reshape.
  struct lutra_rope_shape shape;
  struct lutra_footprint footprints[tensor_count];
  // From setup.
  char* addresses[tensor_count];
};

static const struct lutra_family family = {.name = "a rope", .size = sizeof(struct rope)};

static enum lutra_status init(struct rope* op, enum lutra_datatype datatype, uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_floats));
  if ((flags & ~(uint32_t)(LUTRA_FLAG_INTERLEAVED | LUTRA_FLAG_TABLES_PER_SEQUENCE)) != 0)
    return LUTRA_FAIL(invalid_parameter,
                      "flags is 0x%" PRIx32
                      "; rope takes only LUTRA_FLAG_INTERLEAVED and LUTRA_FLAG_TABLES_PER_SEQUENCE",
                      flags);
  const struct lutra_kernel_key key = {
      .operation = lutra_rope_turn,
      .variant = flags & LUTRA_FLAG_INTERLEAVED ? lutra_rope_neighbours : lutra_rope_halves,
      .a = datatype};
  const struct lutra_kernel* kernel = find_rope_kernel(op->base.target.features, key);
  op->kernel = (lutra_rope_fn*)kernel->function;
  op->element_size = size_of(datatype);
  op->has_tables_per_sequence = (flags & LUTRA_FLAG_TABLES_PER_SEQUENCE) != 0;
  op->base.kernel_name = kernel->name;
  return lutra_status_success;
}

// The items are the tokens of all sequences.
static void turn_tokens(const void* context, size_t begin, size_t end) {
  // With channels to copy, the kernel takes only as much as will then still be in the first cache.
  enum { tile_size = 8192 };
  const struct rope* op = context;
  struct lutra_rope_shape shape = op->shape;
  const size_t head_size = shape.channels * op->element_size, token_size = shape.heads * head_size;
  const size_t turned = 2 * shape.pairs * op->element_size;
  const bool copies =
      turned < head_size && op->addresses[input_tensor] != op->addresses[output_tensor];
  for (size_t first = begin; first < end; first += shape.tokens) {
    const size_t token = first < op->shape.tokens ? first : first % op->shape.tokens;
    shape.tokens = size_min(end - first, op->shape.tokens - token);
    if (copies) shape.tokens = size_min(shape.tokens, divide_up(tile_size, token_size));
    const char* x = op->addresses[input_tensor] + first * token_size;
    char* y = op->addresses[output_tensor] + first * token_size;
    if (copies) memcpy(y, x, shape.tokens * token_size);
    if (turned == 0) continue;
    op->kernel(&shape, x, (const float*)op->addresses[cosines_tensor] + token * shape.pairs,
               (const float*)op->addresses[sines_tensor] + token * shape.pairs, y);
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  // An element takes about as long as copying this many bytes.
  enum { element_cost = 6 };
  const struct rope* op = (const struct rope*)base;
  if (op->footprints[output_tensor].span == 0) return lutra_status_success;
  const size_t token_elements =
      size_min(op->shape.heads * op->shape.channels, lutra_least_task_cost);
  lutra_parallelize(threadpool, turn_tokens, op, count_elements(&base->output_shape, 0, 2), 1,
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
  struct lutra_footprint footprints[tensor_count];
  LUTRA_RETURN_IF_ERROR(
      lutra_dense_footprint("input", op->element_size, &shape, &footprints[input_tensor]));
  LUTRA_RETURN_IF_ERROR(
      lutra_dense_footprint("cosines", sizeof(float), &table, &footprints[cosines_tensor]));
  footprints[sines_tensor] =
      (struct lutra_footprint){"sines", sizeof(float), footprints[cosines_tensor].span};
  footprints[output_tensor] =
      (struct lutra_footprint){"output", op->element_size, footprints[input_tensor].span};
  memcpy(op->footprints, footprints, sizeof footprints);
  // With a table for each, the sequences run as one long sequence.
  op->shape = (struct lutra_rope_shape){tables * tokens, heads, channels, rotary_channels / 2};
  commit_reshape(&op->base, &shape, run);
  return lutra_status_success;
}

static enum lutra_status setup(struct rope* op, const void* input, const float* cosines,
                               const float* sines, void* output) {
  LUTRA_RETURN_IF_ERROR(check_reshaped(&op->base));
  struct lutra_footprint checked[tensor_count];
  memcpy(checked, op->footprints, sizeof checked);
  if (input != NULL && input == output) checked[input_tensor].span = 0;
  return lutra_setup_dense(&op->base, output_tensor, tensor_count, checked,
                           (const void* const[]){input, cosines, sines, output}, op->addresses);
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
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return setup((struct rope*)op, input, cosines, sines, output);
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
  LUTRA_RETURN_IF_ERROR(setup(&op, input, cosines, sines, output));
  return run(&op.base, threadpool);
}
