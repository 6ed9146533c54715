// Chooses the kernels that multiply by packed weights, and hands them the strips.
#pragma once

#include "src/core/target.h"
#include "src/operators/weights/weights.h"

struct lutra_weights_reader {
  const struct lutra_weights* weights;
  // lutra_matmul_float_tiles, lutra_matmul_integer_tiles or lutra_matmul_scaled_tiles.
  enum lutra_matmul_operation operation;
  // Up to most_direct_rows rows take a strip as it is. For more it is first expanded.
  const struct lutra_kernel *direct, *expanded;
  lutra_expand_fn* expand;
  size_t most_direct_rows;
  // For quantized activations.
  const struct lutra_kernel* group_codes;
  struct lutra_grouping grouping;
  // As in lutra_tiles.
  bool has_unit_scales;
  // From lutra_prefer_pairs: the ISA's tiles on pairs, or NULL if it has none.
  const struct lutra_kernel* pair_tiles;
  // From lutra_plan_reading.
  size_t chunk_depth, scratch_size;
};

// Whether the integer tiles are those on pairs, which have had both zero points subtracted.
static inline bool reads_pairs(const struct lutra_weights_reader* reader) {
  return reader->direct == reader->pair_tiles;
}

// No chunk of quantized activations is longer.
enum { lutra_most_code_chunk = 4096 };

void lutra_choose_reader(struct lutra_weights_reader* reader, const struct lutra_target* target,
                         const struct lutra_weights* weights,
                         enum lutra_matmul_operation operation);

// Switches to pairs where the ISA has no exact product of bytes. They suit many rows whose codes
// are spread widely, as an image's are.
void lutra_prefer_pairs(struct lutra_weights_reader* reader, const struct lutra_target* target);

// For blocks of up to this many rows.
void lutra_plan_reading(struct lutra_weights_reader* reader, size_t rows);

// As load_strip of struct lutra_gemm_client.
lutra_tiles_fn* lutra_read_strip(const struct lutra_weights_reader* reader,
                                 struct lutra_tiles* tiles, char* scratch);

// The bytes of a row of activations for this many values of k, which start a chunk or a run.
static inline size_t activations_size(const struct lutra_weights_reader* reader, size_t depth) {
  if (reader->operation == lutra_matmul_float_tiles) return depth * sizeof(float);
  const size_t padded = round_up(depth, lutra_run_depth);
  if (reads_pairs(reader)) return padded * sizeof(int16_t);
  if (reader->grouping.is_plain) return padded;
  const size_t groups = divide_up(padded, reader->grouping.group);
  const size_t digits = reader->grouping.has_large_weights ? reader->group_codes->tile.rows : 1;
  return groups * sizeof(struct lutra_group_header) + (reader->grouping.lists_high_digits
                                                           ? padded + groups * lutra_listed_run_size
                                                           : padded * digits);
}

// What is left to subtract from the codes once the tiles have summed them.
static inline int32_t zero_point_after_tiles(const struct lutra_weights_reader* reader,
                                             int32_t zero_point) {
  return reader->grouping.lists_high_digits || reads_pairs(reader) ? 0 : zero_point;
}

static inline void group_codes(const struct lutra_weights_reader* reader,
                               const struct lutra_code_rows* rows) {
  ((lutra_group_codes_fn*)reader->group_codes->function)(&reader->grouping, rows);
}
