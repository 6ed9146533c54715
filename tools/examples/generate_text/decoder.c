// Each operator is created once, reshaped once a step, and then only set up and run in each layer.
// All the arithmetic that could differ between CPUs or C libraries is Lutra's.
#include "tools/examples/generate_text/decoder.h"

#include <stdbool.h>
#include <string.h>

static const enum lutra_datatype fp32 = lutra_datatype_fp32;
static const struct lutra_fused_input two_floats[] = {{.datatype = lutra_datatype_fp32},
                                                      {.datatype = lutra_datatype_fp32}};

// The heads in a row of `projected`: the queries', then the keys', then the values'.
static size_t all_heads(const struct model* m) { return m->heads + 2 * m->key_value_heads; }

// The bytes of one layer's keys, or values, for one sequence.
static size_t cache_size(const struct decoder* d) {
  const struct model* m = d->model;
  return m->key_value_heads * d->context * m->head_width * lutra_datatype_size(m->cache_datatype);
}

// ---- Creating ----

static void* allocate(size_t count, size_t size, bool* failed) {
  void* memory = calloc(count, size);
  *failed |= memory == NULL;
  return memory;
}

static enum lutra_status allocate_all(struct decoder* d) {
  const struct model* m = d->model;
  const size_t rows = d->sequences * (d->context < max_step_tokens ? d->context : max_step_tokens);
  const size_t pairs = m->rotary_width / 2, size = sizeof(float);
  const size_t in_attention = all_heads(m) * m->head_width, in_feed_forward = 2 * m->hidden_width;
  bool failed = false;
  d->lengths = allocate(d->sequences, sizeof *d->lengths, &failed);
  d->logits = allocate(d->sequences, m->vocabulary * size, &failed);
  d->layers = allocate(m->layer_count, sizeof *d->layers, &failed);
  d->key_cache = allocate(m->layer_count * d->sequences, cache_size(d), &failed);
  d->value_cache = allocate(m->layer_count * d->sequences, cache_size(d), &failed);
  d->frequencies = allocate(pairs, size, &failed);
  d->positions = allocate(rows, size, &failed);
  d->cosines = allocate(rows, pairs * size, &failed);
  d->sines = allocate(rows, pairs * size, &failed);
  d->stream = allocate(rows, m->width * size, &failed);
  d->normalized = allocate(rows, m->width * size, &failed);
  d->projected = allocate(
      rows, (in_attention > in_feed_forward ? in_attention : in_feed_forward) * size, &failed);
  d->attended = allocate(rows, m->heads * m->head_width * size, &failed);
  d->hidden = allocate(rows, m->hidden_width * size, &failed);
  return failed ? lutra_status_out_of_memory : lutra_status_success;
}

static enum lutra_status compute(enum lutra_binary_operator type, float a, float b, float* result) {
  return lutra_run_binary_elementwise_nd(type, fp32, NULL, NULL, NULL, 0, 0, NULL, 0, NULL, &a, &b,
                                         result, NULL);
}

static enum lutra_status create_rope(struct decoder* d) {
  const struct model* m = d->model;
  for (size_t i = 0; i < m->rotary_width / 2; i++) {
    float* x = &d->frequencies[i];
    TRY(compute(lutra_binary_divide, -(float)(2 * i), (float)m->rotary_width, x));
    TRY(compute(lutra_binary_pow, m->rope_base, *x, x));
    if (m->rope_divisors != NULL) TRY(compute(lutra_binary_divide, *x, m->rope_divisors[i], x));
  }
  // The values of a fused operator are numbered: the inputs, and then each step's result.
  enum { position, frequency, angle, cosine, sine };
  const struct lutra_fused_step steps[] = {
      {lutra_step_kind_binary, .binary = lutra_binary_multiply, .a = position, .b = frequency},
      {lutra_step_kind_unary, .unary = lutra_unary_cosine, .a = angle},
      {lutra_step_kind_unary, .unary = lutra_unary_sine, .a = angle},
  };
  TRY(lutra_create_fused_elementwise_nd(2, two_floats, 3, steps, 2,
                                        (const uint32_t[]){cosine, sine}, 0, &d->angles));
  return lutra_create_rope_nthc(fp32, LUTRA_FLAG_INTERLEAVED | LUTRA_FLAG_TABLES_PER_SEQUENCE,
                                &d->rope);
}

static enum lutra_status create_attention(struct decoder* d) {
  const struct model* m = d->model;
  const struct lutra_fused_step convert = {lutra_step_kind_unary, .unary = lutra_unary_convert,
                                           .datatype = m->cache_datatype};
  TRY(lutra_create_fused_elementwise_nd(1, two_floats, 1, &convert, 1, (const uint32_t[]){1}, 0,
                                        &d->store));
  struct lutra_attention attention = {.datatype = fp32, .key_value_datatype = m->cache_datatype};
  TRY(compute(lutra_binary_pow, (float)m->head_width, -0.5f, &attention.scale));
  return lutra_create_attention_nhtc(&attention, LUTRA_FLAG_CAUSAL, &d->attention);
}

static enum lutra_status create_swiglu(struct decoder* d) {
  enum { gate, up, activated, product };
  const struct lutra_fused_step steps[] = {
      {lutra_step_kind_unary, .unary = lutra_unary_silu, .a = gate},
      {lutra_step_kind_binary, .binary = lutra_binary_multiply, .a = activated, .b = up},
  };
  return lutra_create_fused_elementwise_nd(2, two_floats, 2, steps, 1, (const uint32_t[]){product},
                                           0, &d->swiglu);
}

enum lutra_status create_decoder(struct decoder* d, const struct model* m, size_t sequences,
                                 size_t context, pthreadpool_t pool) {
  *d = (struct decoder){.model = m, .sequences = sequences, .context = context};
  d->runner.pool = pool;
  TRY(allocate_all(d));
  TRY(lutra_create_normalize_nc(lutra_norm_rms, fp32, m->epsilon, 0, &d->norm));
  TRY(create_rope(d));
  TRY(create_attention(d));
  TRY(create_swiglu(d));
  for (size_t i = 0; i < m->layer_count; i++) {
    const struct layer* layer = &m->layers[i];
    struct packed_layer* packed = &d->layers[i];
    TRY(create_projection(&packed->query_key_value, layer->query_key_value, 3, pool));
    TRY(create_projection(&packed->attention_output, &layer->attention_output, 1, pool));
    TRY(create_projection(&packed->gate_and_up, layer->gate_and_up, 2, pool));
    TRY(create_projection(&packed->down, &layer->down, 1, pool));
  }
  return create_projection(&d->output, &m->output, 1, pool);
}

void destroy_decoder(const struct decoder* d) {
  for (size_t i = 0; d->layers != NULL && i < d->model->layer_count; i++) {
    destroy_projection(&d->layers[i].query_key_value);
    destroy_projection(&d->layers[i].attention_output);
    destroy_projection(&d->layers[i].gate_and_up);
    destroy_projection(&d->layers[i].down);
  }
  destroy_projection(&d->output);
  const lutra_operator_t ops[] = {d->norm, d->angles, d->rope, d->store, d->attention, d->swiglu};
  for (size_t i = 0; i < sizeof ops / sizeof(lutra_operator_t); i++) lutra_delete_operator(ops[i]);
  void* const memory[] = {d->lengths,     d->logits,      d->layers,          d->key_cache,
                          d->value_cache, d->frequencies, d->positions,       d->cosines,
                          d->sines,       d->stream,      d->normalized,      d->projected,
                          d->attended,    d->hidden,      d->runner.workspace};
  for (size_t i = 0; i < sizeof memory / sizeof(void*); i++) free(memory[i]);
}

// ---- Reshaping ----

// The operators that take each token's row on its own.
static enum lutra_status reshape_rows(struct decoder* d, size_t rows) {
  const struct model* m = d->model;
  const size_t shape[] = {rows, m->hidden_width}, strides[] = {2 * m->hidden_width, 1};
  const struct lutra_layout halves[] = {{2, shape, strides}, {2, shape, strides}};
  TRY(lutra_reshape_fused_elementwise_nd(d->swiglu, halves, NULL, d->runner.pool));
  size_t size;
  TRY(lutra_reshape_normalize_nc(d->norm, rows, m->width, m->width, m->width, &size,
                                 d->runner.pool));
  return reserve_workspace(&d->runner, size);
}

static enum lutra_status reshape_attention(struct decoder* d, size_t tokens) {
  const struct model* m = d->model;
  pthreadpool_t pool = d->runner.pool;
  const size_t channels = m->head_width, row = all_heads(m) * channels,
               output_row = m->heads * channels, cached_head = d->context * channels;
  TRY(lutra_reshape_rope_nthc(d->rope, d->sequences, tokens, all_heads(m), channels,
                              m->rotary_width, pool));

  // The shapes and the strides are in the order [sequences, heads, tokens, channels].
  const size_t queries[] = {d->sequences, m->heads, tokens, channels},
               new_keys[] = {1, m->key_value_heads, tokens, channels},
               cache[] = {d->sequences, m->key_value_heads, d->context, channels};
  const size_t in_projected[] = {tokens * row, channels, row, 1},
               in_attended[] = {tokens * output_row, channels, output_row, 1},
               in_cache[] = {m->key_value_heads * cached_head, cached_head, channels, 1};
  TRY(lutra_reshape_fused_elementwise_nd(d->store,
                                         &(struct lutra_layout){4, new_keys, in_projected},
                                         (const size_t* const[]){in_cache}, pool));
  // Attention takes the whole cache. As it runs, it reads how much of that is in use.
  const struct lutra_attention_layouts layouts = {.query = {4, queries, in_projected},
                                                  .key = {4, cache, in_cache},
                                                  .value = {4, cache, in_cache},
                                                  .output_strides = in_attended};
  size_t size;
  TRY(lutra_reshape_attention_nhtc(d->attention, &layouts, &size, pool));
  return reserve_workspace(&d->runner, size);
}

// ---- Running ----

static enum lutra_status run(const struct decoder* d, lutra_operator_t op) {
  return lutra_run_operator(op, d->runner.pool);
}

static enum lutra_status embed(const struct matrix* table, int32_t token, float* row) {
  const size_t width = table->inputs;
  const char* stored = (const char*)table->data + (size_t)token * row_size(table);
  if (table->datatype == lutra_datatype_invalid)
    return lutra_run_dequantize_blocks_nc(table->format, fp32, 0, 1, width, width, stored, row,
                                          NULL);
  return lutra_run_unary_elementwise_nc(lutra_unary_convert, table->datatype, fp32, NULL, NULL,
                                        NULL, 0, 1, width, width, width, NULL, stored, row);
}

// From the positions to RoPE's tables.
static enum lutra_status find_angles(const struct decoder* d, size_t rows) {
  const size_t column[] = {rows, 1}, pairs = d->model->rotary_width / 2;
  const struct lutra_layout layouts[] = {{2, column, NULL}, {1, &pairs, NULL}};
  TRY(lutra_reshape_fused_elementwise_nd(d->angles, layouts, NULL, d->runner.pool));
  TRY(lutra_setup_fused_elementwise_nd(d->angles,
                                       (const void* const[]){d->positions, d->frequencies},
                                       (void* const[]){d->cosines, d->sines}));
  return run(d, d->angles);
}

// From the stream to `normalized`.
static enum lutra_status normalize(const struct decoder* d, const float* weight) {
  TRY(lutra_setup_normalize_nc(d->norm, d->runner.workspace, d->stream, NULL, weight, NULL, NULL,
                               d->normalized));
  return run(d, d->norm);
}

// Copies the step's keys or values, which start at that head of `projected`, into a layer's cache.
static enum lutra_status store(const struct decoder* d, size_t tokens, size_t head, char* cache) {
  const struct model* m = d->model;
  const size_t head_size = m->head_width * lutra_datatype_size(m->cache_datatype);
  for (size_t i = 0; i < d->sequences; i++) {
    const void* from = d->projected + (i * tokens * all_heads(m) + head) * m->head_width;
    void* to = cache + i * cache_size(d) + ((size_t)d->lengths[i] - tokens) * head_size;
    TRY(lutra_setup_fused_elementwise_nd(d->store, &from, &to));
    TRY(run(d, d->store));
  }
  return lutra_status_success;
}

// From the stream to `attended`.
static enum lutra_status attend(struct decoder* d, size_t layer, size_t tokens) {
  const struct model* m = d->model;
  char* keys = d->key_cache + layer * d->sequences * cache_size(d);
  char* values = d->value_cache + layer * d->sequences * cache_size(d);
  TRY(normalize(d, m->layers[layer].attention_norm));
  TRY(project(&d->layers[layer].query_key_value, &d->runner, d->sequences * tokens, d->normalized,
              NULL, d->projected));
  // RoPE takes whole rows, so the values are stored before it turns them too.
  TRY(store(d, tokens, m->heads + m->key_value_heads, values));
  TRY(lutra_setup_rope_nthc(d->rope, d->projected, d->cosines, d->sines, d->projected));
  TRY(run(d, d->rope));
  TRY(store(d, tokens, m->heads, keys));
  TRY(lutra_setup_attention_nhtc(d->attention, d->runner.workspace, d->projected, keys, values,
                                 NULL, d->lengths, d->attended));
  return run(d, d->attention);
}

// Adds the attention's result to the stream, and then the feed-forward network's.
static enum lutra_status finish_layer(struct decoder* d, size_t layer, size_t rows) {
  struct packed_layer* packed = &d->layers[layer];
  TRY(project(&packed->attention_output, &d->runner, rows, d->attended, d->stream, d->stream));
  TRY(normalize(d, d->model->layers[layer].feed_forward_norm));
  TRY(project(&packed->gate_and_up, &d->runner, rows, d->normalized, NULL, d->projected));
  const void* const halves[] = {d->projected, d->projected + d->model->hidden_width};
  TRY(lutra_setup_fused_elementwise_nd(d->swiglu, halves, (void* const[]){d->hidden}));
  TRY(run(d, d->swiglu));
  return project(&packed->down, &d->runner, rows, d->hidden, d->stream, d->stream);
}

// Puts the tokens through the model, up to the last layer's attention. That fills the caches.
// `stride` counts the tokens from one sequence's to the next's.
static enum lutra_status step(struct decoder* d, const int32_t* tokens, size_t stride,
                              size_t count) {
  const struct model* m = d->model;
  const size_t rows = d->sequences * count;
  for (size_t row = 0; row < rows; row++) {
    const size_t sequence = row / count;
    TRY(embed(&m->embedding, tokens[sequence * stride + row % count], d->stream + row * m->width));
    d->positions[row] = (float)d->lengths[sequence]++;
  }
  TRY(find_angles(d, rows));
  TRY(reshape_rows(d, rows));
  TRY(reshape_attention(d, count));
  for (size_t layer = 0; layer < m->layer_count; layer++) {
    TRY(attend(d, layer, count));
    if (layer + 1 < m->layer_count) TRY(finish_layer(d, layer, rows));
  }
  return lutra_status_success;
}

static void keep_last_rows(float* rows, size_t sequences, size_t tokens, size_t width) {
  for (size_t i = 0; i < sequences; i++)
    memmove(rows + i * width, rows + ((i + 1) * tokens - 1) * width, width * sizeof *rows);
}

enum lutra_status feed(struct decoder* d, const int32_t* tokens, size_t count) {
  const struct model* m = d->model;
  size_t done = 0;
  for (; count - done > max_step_tokens; done += max_step_tokens)
    TRY(step(d, tokens + done, count, max_step_tokens));
  TRY(step(d, tokens + done, count, count - done));

  // From here on, only each sequence's last token matters.
  keep_last_rows(d->stream, d->sequences, count - done, m->width);
  keep_last_rows(d->attended, d->sequences, count - done, m->heads * m->head_width);
  TRY(reshape_rows(d, d->sequences));
  TRY(finish_layer(d, m->layer_count - 1, d->sequences));
  TRY(normalize(d, m->final_norm));
  return project(&d->output, &d->runner, d->sequences, d->normalized, NULL, d->logits);
}
