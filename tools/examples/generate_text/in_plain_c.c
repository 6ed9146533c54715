// The operators between the matmuls, as the loops that one would write without a library.
#include "tools/examples/generate_text/in_plain_c.h"

#include <math.h>
#include <string.h>

static struct model m;
static size_t tokens, length;

static void create(const struct model* model, const struct lutra_sampling* sampling) {
  (void)sampling;
  m = *model;
}

static void reshape(size_t new_tokens, size_t new_length) {
  tokens = new_tokens;
  length = new_length;
}

static void embed(const int32_t* ids, float* rows) {
  for (size_t t = 0; t < tokens; t++)
    memcpy(rows + t * m.width, m.embedding + ids[t] * m.width, m.width * sizeof(float));
}

static void add_and_normalize(float* restrict stream, const float* update, const float* weight,
                              float* restrict output) {
  for (size_t t = 0; t < tokens; t++) {
    float *x = stream + t * m.width, *y = output + t * m.width, squares = 0;
    if (update != NULL) {
      for (size_t i = 0; i < m.width; i++) x[i] += update[t * m.width + i];
    }
    for (size_t i = 0; i < m.width; i++) squares += x[i] * x[i];
    const float factor = 1 / sqrtf(squares / (float)m.width + m.epsilon);
    for (size_t i = 0; i < m.width; i++) y[i] = x[i] * factor * weight[i];
  }
}

static void rotate_heads(float* restrict x, size_t heads, const float* cosines,
                         const float* sines) {
  const size_t pairs = m.head_width / 2;
  for (size_t t = 0; t < tokens; t++, cosines += pairs, sines += pairs) {
    for (size_t head = 0; head < heads; head++, x += m.head_width) {
      for (size_t i = 0; i < pairs; i++) {
        const float a = x[i], b = x[pairs + i];
        x[i] = a * cosines[i] - b * sines[i];
        x[pairs + i] = b * cosines[i] + a * sines[i];
      }
    }
  }
}

static void rotate(float* queries, float* keys, const float* cosines, const float* sines) {
  rotate_heads(queries, m.heads, cosines, sines);
  rotate_heads(keys, m.key_value_heads, cosines, sines);
}

static void append(const float* rows, float* end) {
  for (size_t t = 0; t < tokens; t++) {
    for (size_t head = 0; head < m.key_value_heads; head++, rows += m.head_width)
      memcpy(end + (head * m.context + t) * m.head_width, rows, m.head_width * sizeof(float));
  }
}

static void softmax(const float* x, float* restrict y) {
  const float scale = 1 / sqrtf((float)m.head_width);
  for (size_t row = 0; row < m.heads * tokens; row++, x += length, y += length) {
    const size_t kept = length - tokens + row % tokens + 1;
    float most = x[0], total = 0;
    for (size_t i = 1; i < kept; i++) most = x[i] > most ? x[i] : most;
    for (size_t i = 0; i < kept; i++) {
      y[i] = expf((x[i] - most) * scale);
      total += y[i];
    }
    const float factor = 1 / total;
    for (size_t i = 0; i < kept; i++) y[i] *= factor;
    memset(y + kept, 0, (length - kept) * sizeof(float));
  }
}

static void swiglu(float* restrict gate, const float* up) {
  const size_t count = tokens * m.hidden_width;
  for (size_t i = 0; i < count; i++) gate[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
}

static int32_t sample(const float* logits, float draw) {
  (void)draw;
  size_t best = 0;
  float most = logits[0];
  for (size_t i = 1; i < m.vocabulary; i++) {
    if (logits[i] > most) {
      most = logits[i];
      best = i;
    }
  }
  return (int32_t)best;
}

static void destroy(void) {}

const struct operators in_plain_c = {
    create, reshape, embed, add_and_normalize, rotate, append, softmax, swiglu, sample, destroy};
