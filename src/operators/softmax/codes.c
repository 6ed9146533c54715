// The kernel takes the usual rows. The others, which are very long, or have a tiny output scale, or
// want logarithms, are computed in double. The choice depends on the columns that a row keeps and
// not on its width, so a causal row has the bits that it has alone.
#include "src/operators/softmax/codes.h"

#include <math.h>

#include "microkernels/softmax/registry.h"
#include "microkernels/table/registry.h"

enum {
  code_count = 256,
  // From this length, it is faster to count the codes and make a table than to take each element.
  least_counted = 384,
};

static uint8_t to_code(const struct lutra_quantization_params* output, double steps) {
  const double lowest = output->quant_min - output->zero_point;
  const double highest = output->quant_max - output->zero_point;
  const double clamped = steps < lowest ? lowest : steps > highest ? highest : steps;
  return (uint8_t)((int32_t)(clamped + 0x1.8p52 - 0x1.8p52) + output->zero_point);
}

void lutra_prepare_code_softmax(struct lutra_code_softmax* softmax, lutra_features features,
                                enum lutra_datatype input, enum lutra_datatype output, float scale,
                                const struct lutra_quantization_params* input_quantization,
                                const struct lutra_quantization_params* output_quantization,
                                uint32_t flags) {
  struct lutra_softmax_codes* params = &softmax->params;
  softmax->step = fabs((double)scale * input_quantization->scale);
  softmax->is_log = (flags & LUTRA_FLAG_LOG) != 0;
  softmax->unused =
      (struct lutra_filler){1, to_code(output_quantization, softmax->is_log ? -INFINITY : 0)};
  softmax->masked = (struct lutra_filler){1, to_code(output_quantization, 0)};
  softmax->lookup =
      find_table_kernel(features, (struct lutra_kernel_key){.operation = lutra_table_lut,
                                                            .a = lutra_datatype_bits8,
                                                            .y = lutra_datatype_bits8});
  softmax->kernel = NULL;
  softmax->kernel_name = softmax->lookup->name;
  params->flip = (input == lutra_datatype_qint8 ? 0x80 : 0) ^ (scale < 0 ? 0 : 0xFF);
  params->output = *output_quantization;
  if (softmax->is_log || output_quantization->scale < 0x1p-16f) return;
  const double bits = softmax->step * 0x1.71547652b82fep0, vanishing = lutra_code_weight_bits + 2;
  params->slope = (float)-fmin(bits, vanishing);
  params->farthest =
      bits * UINT8_MAX <= vanishing + bits ? UINT8_MAX : (uint8_t)(vanishing / bits + 1);
  const struct lutra_kernel* weights = find_softmax_kernel(
      features, (struct lutra_kernel_key){.operation = lutra_softmax_code_weights});
  ((lutra_softmax_code_weights_fn*)weights->function)(params);
  const struct lutra_kernel* kernel = find_softmax_kernel(
      features, (struct lutra_kernel_key){.operation = lutra_softmax_codes, .y = output});
  softmax->kernel = (lutra_softmax_codes_fn*)kernel->function;
  softmax->kernel_name = kernel->name;
}

size_t lutra_code_softmax_scratch_size(const struct lutra_code_softmax* softmax, size_t width,
                                       size_t parts) {
  const size_t weighted = softmax->kernel == NULL ? 0 : size_min(width, lutra_most_weighted_codes);
  return size_max(2 * round_up(weighted, lutra_code_weight_block) * sizeof(uint32_t),
                  parts * code_count * sizeof(size_t));
}

// ---- In double ----

struct exact_row {
  const struct lutra_code_softmax* softmax;
  // By distance, relative to the most probable code.
  double weights[code_count];
  const uint8_t* input;
  uint8_t* output;
  size_t length, parts;
  // For each part, how often it has each key.
  size_t* counts;
  struct lutra_kernel_params table;
};

// steps = weight * factor, or with logarithms distance * factor + offset.
struct line {
  double factor, offset;
};

// `others` is the sum of all weights but one of the most probable code's, which would hide them.
static struct line line_for(const struct lutra_code_softmax* softmax, double others) {
  const double scale = softmax->params.output.scale;
  if (softmax->is_log) return (struct line){-softmax->step / scale, -log1p(others) / scale};
  return (struct line){1 / ((1 + others) * scale), 0};
}

static uint8_t code_at(const struct exact_row* row, struct line line, size_t distance) {
  const double x = row->softmax->is_log ? (double)(int)distance : row->weights[distance];
  return to_code(&row->softmax->params.output, x * line.factor + line.offset);
}

static void run_short_row(const struct exact_row* row) {
  const uint8_t flip = row->softmax->params.flip;
  size_t best = 0, least = UINT8_MAX;
  for (size_t i = 0; i < row->length; i++) {
    const size_t key = row->input[i] ^ flip;
    if (key < least) least = key, best = i;
  }
  double others = 0;
  for (size_t i = 0; i < row->length; i++)
    others += i == best ? 0 : row->weights[(row->input[i] ^ flip) - least];
  const struct line line = line_for(row->softmax, others);
  for (size_t i = 0; i < row->length; i++)
    row->output[i] = code_at(row, line, (row->input[i] ^ flip) - least);
}

static struct lutra_range part_of_row(const struct exact_row* row, size_t part) {
  return part_of((struct lutra_split){row->length, 1, row->parts}, part);
}

static void count_part(const void* context, size_t part) {
  const struct exact_row* row = context;
  const uint8_t flip = row->softmax->params.flip, *input = row->input;
  size_t* counts = row->counts + part * code_count;
  memset(counts, 0, code_count * sizeof *counts);
  const struct lutra_range range = part_of_row(row, part);
  for (size_t i = range.begin; i < range.end; i++) counts[input[i] ^ flip]++;
}

static void look_up_part(const void* context, size_t part) {
  const struct exact_row* row = context;
  const struct lutra_range range = part_of_row(row, part);
  map_dense(row->softmax->lookup, range.end - range.begin, row->input + range.begin,
            row->output + range.begin, &row->table);
}

static void run_counted_row(struct exact_row* row, pthreadpool_t threadpool) {
  size_t* counts = row->counts;
  run_chunks(threadpool, row->parts, count_part, row, row->parts);
  for (size_t i = code_count; i < row->parts * code_count; i++) counts[i % code_count] += counts[i];
  size_t least = 0;
  while (counts[least] == 0) least++;
  counts[least]--;
  double others = 0;
  for (size_t key = least; key < code_count; key++)
    others += (double)counts[key] * row->weights[key - least];
  const struct line line = line_for(row->softmax, others);
  for (size_t key = 0; key < code_count; key++)
    row->table.table[key ^ row->softmax->params.flip] =
        key < least ? 0 : code_at(row, line, key - least);
  run_chunks(threadpool, row->parts, look_up_part, row, row->parts);
}

static __attribute__((noinline)) void run_in_double(const struct lutra_code_softmax* softmax,
                                                    const struct lutra_softmax_tile* tile,
                                                    size_t first) {
  struct exact_row row = {
      .softmax = softmax, .parts = tile->parts, .counts = (size_t*)tile->scratch};
  const double ratio = exp(-softmax->step);
  row.weights[0] = 1;
  // No output scale shows a weight near the subnormals, which are slow.
  for (size_t i = 1; i < code_count && row.weights[i - 1] > 0x1p-300; i++)
    row.weights[i] = row.weights[i - 1] * ratio;
  for (size_t i = first; i < tile->rows.count; i++) {
    const struct lutra_row_batch one = slice_rows(tile->rows, i, 1);
    row.input = (const uint8_t*)one.a;
    row.output = (uint8_t*)one.y;
    row.length = one.length;
    if (one.length < least_counted) {
      run_short_row(&row);
    } else {
      run_counted_row(&row, tile->threadpool);
    }
  }
}

void lutra_run_code_softmax(const struct lutra_code_softmax* softmax,
                            const struct lutra_softmax_tile* tile) {
  struct lutra_row_batch usual = tile->rows;
  if (softmax->kernel == NULL || usual.length > lutra_most_weighted_codes) {
    usual.count = 0;
  } else {
    if (usual.growth != 0)
      usual.count = size_min(usual.count, lutra_most_weighted_codes + 1 - usual.length);
    softmax->kernel(&usual, &softmax->params, (uint32_t*)tile->scratch);
  }
  if (usual.count < tile->rows.count) run_in_double(softmax, tile, usual.count);
  fill_rest(&tile->rows, tile->width, softmax->unused);
}
