// The operators between the matmuls, with Lutra. Each is created once, reshaped once a step, and
// then only set up and run in each layer.
#include <math.h>
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/examples/generate_text/operators.h"

static const enum lutra_datatype fp32 = lutra_datatype_fp32;

static const struct model* model;
static lutra_operator_t take_op, norm_op, query_rope_op, key_rope_op, copy_op, softmax_op,
    swiglu_op, sample_op;

// A workspace holds nothing between runs, so the operators share one.
static void* workspace;
static size_t workspace_size;

static void reserve_workspace(size_t size) {
  if (size <= workspace_size) return;
  workspace = reallocate_or_die(workspace, size);
  workspace_size = size;
}

static void create_swiglu(void) {
  // The values are numbered: the inputs, and then each step's result.
  enum { gate, up, activated, product };
  const struct lutra_fused_input inputs[] = {{.datatype = fp32}, {.datatype = fp32}};
  const struct lutra_fused_step steps[] = {
      {lutra_step_kind_unary, .unary = lutra_unary_silu, .a = gate},
      {lutra_step_kind_binary, .binary = lutra_binary_multiply, .a = activated, .b = up},
  };
  die_unless_success(lutra_create_fused_elementwise_nd(2, inputs, 2, steps, 1,
                                                       (const uint32_t[]){product}, 0, &swiglu_op));
}

static void create(const struct model* new_model, const struct lutra_sampling* sampling) {
  model = new_model;
  die_unless_success(
      lutra_create_take_nd(fp32, lutra_datatype_int32, lutra_take_mode_checked, 0, &take_op));
  die_unless_success(lutra_create_normalize_nc(lutra_norm_rms, fp32, model->epsilon, 0, &norm_op));
  die_unless_success(lutra_create_rope_nthc(fp32, 0, &query_rope_op));
  die_unless_success(lutra_create_rope_nthc(fp32, 0, &key_rope_op));
  die_unless_success(lutra_create_copy_nd(sizeof(float), 0, &copy_op));
  die_unless_success(lutra_create_softmax_nd(fp32, fp32, lutra_datatype_invalid,
                                             1 / sqrtf((float)model->head_width), NULL, NULL,
                                             LUTRA_FLAG_CAUSAL, &softmax_op));
  create_swiglu();

  // Only the last token has logits, so this shape never changes.
  size_t size;
  die_unless_success(lutra_create_sample_nc(fp32, sampling, 0, &sample_op));
  die_unless_success(
      lutra_reshape_sample_nc(sample_op, 1, model->vocabulary, model->vocabulary, &size, NULL));
  reserve_workspace(size);
}

static void reshape(size_t tokens, size_t length) {
  const size_t width = model->width, head_width = model->head_width;
  size_t size;

  const size_t table[] = {model->vocabulary, width};
  die_unless_success(lutra_reshape_take_nd(take_op, 2, table, 1, &tokens, 0, 0, NULL));

  die_unless_success(lutra_reshape_normalize_nc(norm_op, tokens, width, width, width, &size, NULL));
  reserve_workspace(size);

  die_unless_success(lutra_reshape_rope_nthc(query_rope_op, 1, tokens, model->heads, head_width,
                                             head_width, NULL));
  die_unless_success(lutra_reshape_rope_nthc(key_rope_op, 1, tokens, model->key_value_heads,
                                             head_width, head_width, NULL));

  // The cache's strides put each head's tokens together.
  const size_t rows[] = {tokens, model->key_value_heads, head_width};
  const ptrdiff_t cache[] = {(ptrdiff_t)head_width, (ptrdiff_t)(model->context * head_width), 1};
  die_unless_success(lutra_reshape_copy_nd(copy_op, 3, rows, NULL, cache, NULL));

  const size_t scores[] = {model->heads, tokens, length};
  die_unless_success(lutra_reshape_softmax_nd(softmax_op, 3, scores, -1, NULL, &size, NULL));
  reserve_workspace(size);

  const size_t hidden[] = {tokens, model->hidden_width};
  const struct lutra_layout layouts[] = {{2, hidden, NULL}, {2, hidden, NULL}};
  die_unless_success(lutra_reshape_fused_elementwise_nd(swiglu_op, layouts, NULL, NULL));
}

static void run(lutra_operator_t op) { die_unless_success(lutra_run_operator(op, NULL)); }

static void embed(const int32_t* tokens, float* rows) {
  die_unless_success(lutra_setup_take_nd(take_op, model->embedding, tokens, rows));
  run(take_op);
}

static void add_and_normalize(float* stream, const float* update, const float* weight,
                              float* output) {
  float* sum = update == NULL ? NULL : stream;
  die_unless_success(
      lutra_setup_normalize_nc(norm_op, workspace, stream, update, weight, NULL, sum, output));
  run(norm_op);
}

static void rotate(float* queries, float* keys, const float* cosines, const float* sines) {
  die_unless_success(lutra_setup_rope_nthc(query_rope_op, queries, cosines, sines, queries));
  run(query_rope_op);
  die_unless_success(lutra_setup_rope_nthc(key_rope_op, keys, cosines, sines, keys));
  run(key_rope_op);
}

static void append(const float* rows, float* end) {
  die_unless_success(lutra_setup_copy_nd(copy_op, rows, end));
  run(copy_op);
}

static void softmax(const float* scores, float* shares) {
  die_unless_success(lutra_setup_softmax_nd(softmax_op, workspace, scores, NULL, shares));
  run(softmax_op);
}

static void swiglu(float* gate, const float* up) {
  die_unless_success(lutra_setup_fused_elementwise_nd(swiglu_op, (const void* const[]){gate, up},
                                                      (void* const[]){gate}));
  run(swiglu_op);
}

static int32_t sample(const float* logits, float draw) {
  int32_t token;
  die_unless_success(lutra_setup_sample_nc(sample_op, workspace, logits, &draw, &token));
  run(sample_op);
  return token;
}

static void destroy(void) {
  const lutra_operator_t all[] = {take_op, norm_op,    query_rope_op, key_rope_op,
                                  copy_op, softmax_op, swiglu_op,     sample_op};
  for (size_t i = 0; i < sizeof all / sizeof(lutra_operator_t); i++) lutra_delete_operator(all[i]);
  free(workspace);
}

const struct operators with_lutra = {
    create, reshape, embed, add_and_normalize, rotate, append, softmax, swiglu, sample, destroy};
