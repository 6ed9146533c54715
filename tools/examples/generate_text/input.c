#include "tools/examples/generate_text/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/die.h"

static const char* file;
static size_t file_size;

size_t read_number(void) {
  size_t number;
  if (scanf("%zu", &number) != 1) die("the input lacks a number");
  return number;
}

// It comes as its bits, so that no C library rounds it.
static float read_float(void) {
  const uint32_t bits = (uint32_t)read_number();
  float number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

static struct matrix read_type(void) {
  char name[16];
  if (scanf("%15s", name) != 1) die("the input lacks a type");
  for (enum lutra_datatype type = lutra_datatype_fp32; type <= lutra_datatype_bf16; type++) {
    if (strcmp(name, lutra_datatype_name(type)) == 0) return (struct matrix){.datatype = type};
  }
  for (enum lutra_block_format format = 0; lutra_block_format_size(format) != 0; format++) {
    if (strcmp(name, lutra_block_format_name(format)) == 0)
      return (struct matrix){.format = format};
  }
  die("there is no type called %s", name);
}

static struct matrix read_matrix(size_t outputs, size_t inputs) {
  struct matrix matrix = read_type();
  matrix.outputs = outputs;
  matrix.inputs = inputs;
  const size_t offset = read_number(), size = row_size(&matrix);
  if (size == 0 || offset > file_size || outputs > (file_size - offset) / size)
    die("the file has no [%zu, %zu] tensor at byte %zu", outputs, inputs, offset);
  matrix.data = file + offset;
  return matrix;
}

static const float* read_vector(size_t length) {
  const struct matrix row = read_matrix(1, length);
  if (row.datatype != lutra_datatype_fp32) die("a vector is not fp32");
  return row.data;
}

static void map_file(const char* path) {
  struct stat status;
  const int descriptor = open(path, O_RDONLY);
  if (descriptor < 0 || fstat(descriptor, &status) != 0) die("%s: %s", path, strerror(errno));
  file_size = (size_t)status.st_size;
  file = mmap(NULL, file_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (file == MAP_FAILED) die("%s: %s", path, strerror(errno));
  close(descriptor);
}

const struct model* read_model(const char* path) {
  static struct model m;
  map_file(path);
  size_t* const sizes[] = {&m.vocabulary, &m.width, &m.hidden_width,    &m.layer_count,
                           &m.head_width, &m.heads, &m.key_value_heads, &m.rotary_width};
  for (size_t i = 0; i < sizeof sizes / sizeof(size_t*); i++) *sizes[i] = read_number();
  m.rope_base = read_float();
  m.epsilon = read_float();
  m.cache_datatype = read_type().datatype;
  if (read_number() != 0) m.rope_divisors = read_vector(m.rotary_width / 2);
  m.embedding = read_matrix(m.vocabulary, m.width);
  m.output = read_matrix(m.vocabulary, m.width);
  m.final_norm = read_vector(m.width);

  struct layer* layers = allocate_or_die(m.layer_count * sizeof *layers);
  const size_t query_width = m.heads * m.head_width, key_width = m.key_value_heads * m.head_width;
  for (struct layer* layer = layers; layer < layers + m.layer_count; layer++) {
    layer->attention_norm = read_vector(m.width);
    for (size_t i = 0; i < 3; i++)
      layer->query_key_value[i] = read_matrix(i == 0 ? query_width : key_width, m.width);
    layer->attention_output = read_matrix(m.width, query_width);
    layer->feed_forward_norm = read_vector(m.width);
    for (size_t i = 0; i < 2; i++) layer->gate_and_up[i] = read_matrix(m.hidden_width, m.width);
    layer->down = read_matrix(m.width, m.hidden_width);
  }
  m.layers = layers;
  return &m;
}

int32_t* read_tokens(const struct model* model, size_t* count) {
  *count = read_number();
  if (*count > INT32_MAX / sizeof(int32_t)) die("%zu tokens are too many", *count);
  int32_t* tokens = allocate_or_die(*count * sizeof *tokens);
  for (size_t i = 0; i < *count; i++) {
    const size_t token = read_number();
    if (token >= model->vocabulary) die("the model has no token %zu", token);
    tokens[i] = (int32_t)token;
  }
  return tokens;
}
