#include "tools/examples/generate_text/decoder.h"

#include <cblas.h>
#include <stdlib.h>

#include "tools/cli/die.h"

// c = a b, where a is [m, k], and b is [k, n] or its transpose. Strides count floats between rows.
static void matmul(size_t m, size_t n, size_t k, const float* a, size_t a_stride, const float* b,
                   enum CBLAS_TRANSPOSE b_form, float* c, size_t c_stride) {
  const int b_rows = (int)(b_form == CblasTrans ? n : k),
            b_columns = (int)(b_form == CblasTrans ? k : n);
  if (m == 1) {
    // sgemm would first copy all of b.
    cblas_sgemv(CblasRowMajor, b_form == CblasTrans ? CblasNoTrans : CblasTrans, b_rows, b_columns,
                1, b, b_columns, a, 1, 0, c, 1);
  } else {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, b_form, (int)m, (int)n, (int)k, 1, a, (int)a_stride, b,
                b_columns, 0, c, (int)c_stride);
  }
}

static void linear(size_t tokens, const float* x, size_t inputs, const float* weight, float* y,
                   size_t outputs) {
  matmul(tokens, outputs, inputs, x, inputs, weight, CblasTrans, y, outputs);
}

// From d->normalized to d->update.
static void attend(const struct decoder* d, size_t layer_number, size_t tokens) {
  const struct model* m = d->model;
  const struct layer* layer = &m->layers[layer_number];
  const size_t length = d->length + tokens, group = m->heads / m->key_value_heads;
  const size_t query_width = m->heads * m->head_width, key_width = query_width / group;

  linear(tokens, d->normalized, m->width, layer->query, d->queries, query_width);
  linear(tokens, d->normalized, m->width, layer->key, d->keys, key_width);
  linear(tokens, d->normalized, m->width, layer->value, d->values, key_width);
  const size_t angles = d->length * m->head_width / 2;
  d->operators->rotate(d->queries, d->keys, m->cosines + angles, m->sines + angles);

  float* keys = d->key_cache + layer_number * m->context * key_width;
  float* values = d->value_cache + layer_number * m->context * key_width;
  d->operators->append(d->keys, keys + d->length * m->head_width);
  d->operators->append(d->values, values + d->length * m->head_width);

  const size_t cached_head = m->context * m->head_width;
  for (size_t head = 0; head < m->heads; head++) {
    matmul(tokens, length, m->head_width, d->queries + head * m->head_width, query_width,
           keys + head / group * cached_head, CblasTrans, d->scores + head * tokens * length,
           length);
  }
  d->operators->softmax(d->scores, d->shares);
  for (size_t head = 0; head < m->heads; head++) {
    matmul(tokens, m->head_width, length, d->shares + head * tokens * length, length,
           values + head / group * cached_head, CblasNoTrans, d->attended + head * m->head_width,
           query_width);
  }
  linear(tokens, d->attended, query_width, layer->attention_output, d->update, m->width);
}

// From d->normalized to d->update.
static void feed_forward(const struct decoder* d, const struct layer* layer, size_t tokens) {
  const struct model* m = d->model;
  linear(tokens, d->normalized, m->width, layer->gate, d->gate, m->hidden_width);
  linear(tokens, d->normalized, m->width, layer->up, d->up, m->hidden_width);
  d->operators->swiglu(d->gate, d->up);
  linear(tokens, d->gate, m->hidden_width, layer->down, d->update, m->width);
}

static void step(struct decoder* d, const int32_t* tokens, size_t count) {
  const struct model* m = d->model;
  const struct operators* ops = d->operators;
  ops->reshape(count, d->length + count);
  ops->embed(tokens, d->stream);
  for (size_t i = 0; i < m->layer_count; i++) {
    const struct layer* layer = &m->layers[i];
    ops->add_and_normalize(d->stream, i == 0 ? NULL : d->update, layer->attention_norm,
                           d->normalized);
    attend(d, i, count);
    ops->add_and_normalize(d->stream, d->update, layer->feed_forward_norm, d->normalized);
    feed_forward(d, layer, count);
  }
  ops->add_and_normalize(d->stream, d->update, m->final_norm, d->normalized);
  const float* last = d->normalized + (count - 1) * m->width;
  linear(1, last, m->width, m->embedding, d->logits, m->vocabulary);
  d->length += count;
}

void feed(struct decoder* decoder, const int32_t* tokens, size_t count) {
  for (size_t done = 0; done < count; done += max_step_tokens)
    step(decoder, tokens + done, count - done < max_step_tokens ? count - done : max_step_tokens);
}

// Zeroed, since a BLAS may multiply what was in its output by 0, and a NaN would stay.
static float* floats(size_t count) {
  float* memory = calloc(count, sizeof(float));
  if (memory == NULL) die("out of memory for %zu floats", count);
  return memory;
}

struct decoder create_decoder(const struct model* m, const struct operators* operators) {
  const size_t tokens = max_step_tokens, query_width = m->heads * m->head_width,
               key_width = m->key_value_heads * m->head_width;
  return (struct decoder){
      .model = m,
      .operators = operators,
      .key_cache = floats(m->layer_count * m->context * key_width),
      .value_cache = floats(m->layer_count * m->context * key_width),
      .stream = floats(tokens * m->width),
      .update = floats(tokens * m->width),
      .normalized = floats(tokens * m->width),
      .queries = floats(tokens * query_width),
      .keys = floats(tokens * key_width),
      .values = floats(tokens * key_width),
      .scores = floats(m->heads * tokens * m->context),
      .shares = floats(m->heads * tokens * m->context),
      .attended = floats(tokens * query_width),
      .gate = floats(tokens * m->hidden_width),
      .up = floats(tokens * m->hidden_width),
      .logits = floats(m->vocabulary),
  };
}

void destroy_decoder(const struct decoder* d) {
  float* const all[] = {d->key_cache, d->value_cache, d->stream, d->update, d->normalized,
                        d->queries,   d->keys,        d->values, d->scores, d->shares,
                        d->attended,  d->gate,        d->up,     d->logits};
  for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) free(all[i]);
}
