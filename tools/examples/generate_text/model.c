#include "tools/examples/generate_text/model.h"

#include <stdio.h>

#include "tools/cli/die.h"
#include "tools/cli/npy.h"

// An extent of 0 is one that is not known yet, and is filled in.
static const float* load(const char* folder, const char* name, size_t* rows, size_t* columns) {
  char path[4096];
  (void)snprintf(path, sizeof path, "%s/%s.npy", folder, name);
  const struct tensor matrix = npy_read(path, lutra_datatype_fp32);
  if (matrix.rank != 2 || tensor_elements(&matrix) == 0) die("%s: it is not a matrix", path);
  if (*rows == 0) *rows = matrix.shape[0];
  if (*columns == 0) *columns = matrix.shape[1];
  if (matrix.shape[0] != *rows || matrix.shape[1] != *columns)
    die("%s: its shape must be [%zu, %zu]", path, *rows, *columns);
  return matrix.data;
}

static const float* load_of_layer(const char* folder, size_t layer, const char* name, size_t* rows,
                                  size_t* columns) {
  char numbered[64];
  (void)snprintf(numbered, sizeof numbered, "%s.%zu", name, layer);
  return load(folder, numbered, rows, columns);
}

struct model load_model(const char* folder) {
  struct model m = {0};
  size_t one = 1, pairs = 0, query_width = 0, key_width = 0;
  m.epsilon = *load(folder, "epsilon", &one, &one);
  m.embedding = load(folder, "embedding", &m.vocabulary, &m.width);
  m.cosines = load(folder, "cosines", &m.context, &pairs);
  m.sines = load(folder, "sines", &m.context, &pairs);
  m.final_norm = load(folder, "final_norm", &one, &m.width);
  const float* attention_norms = load(folder, "attention_norms", &m.layer_count, &m.width);
  const float* feed_forward_norms = load(folder, "feed_forward_norms", &m.layer_count, &m.width);
  m.layers = allocate_or_die(m.layer_count * sizeof *m.layers);
  for (size_t i = 0; i < m.layer_count; i++) {
    struct layer* layer = &m.layers[i];
    layer->attention_norm = attention_norms + i * m.width;
    layer->query = load_of_layer(folder, i, "query", &query_width, &m.width);
    layer->key = load_of_layer(folder, i, "key", &key_width, &m.width);
    layer->value = load_of_layer(folder, i, "value", &key_width, &m.width);
    layer->attention_output = load_of_layer(folder, i, "attention_output", &m.width, &query_width);
    layer->feed_forward_norm = feed_forward_norms + i * m.width;
    layer->gate = load_of_layer(folder, i, "gate", &m.hidden_width, &m.width);
    layer->up = load_of_layer(folder, i, "up", &m.hidden_width, &m.width);
    layer->down = load_of_layer(folder, i, "down", &m.width, &m.hidden_width);
  }
  m.head_width = 2 * pairs;
  m.heads = query_width / m.head_width;
  m.key_value_heads = key_width / m.head_width;
  if (m.key_value_heads == 0 || key_width % m.head_width != 0 || query_width % key_width != 0)
    die("%s: the keys' heads do not divide the queries'", folder);
  return m;
}

struct tensor read_prompt(const struct model* model) {
  const struct tensor prompt = npy_read("-", lutra_datatype_int32);
  const size_t count = tensor_elements(&prompt);
  if (count == 0 || count > model->context)
    die("the prompt has %zu tokens; the model takes from 1 to %zu", count, model->context);
  for (size_t i = 0; i < count; i++) {
    const int32_t token = ((const int32_t*)prompt.data)[i];
    if (token < 0 || (size_t)token >= model->vocabulary) die("the model has no token %d", token);
  }
  return prompt;
}
