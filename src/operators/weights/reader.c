#include "src/operators/weights/reader.h"

#include "src/engine/gemm/floats.h"
#include "src/engine/gemm/gemm.h"

static const struct lutra_kernel* find(const struct lutra_target* target,
                                       enum lutra_matmul_operation operation,
                                       enum lutra_storage storage) {
  return find_matmul_kernel(target->features,
                            (struct lutra_kernel_key){.operation = operation, .variant = storage});
}

static void choose_for_floats(struct lutra_weights_reader* reader,
                              const struct lutra_target* target) {
  // Each tile of rows would widen 16-bit weights again.
  enum { most_widening_rows = 48 };
  const struct lutra_weights* weights = reader->weights;
  const struct lutra_kernel* expand;
  reader->expanded = float_tiles_kernel(target, lutra_datatype_fp32);
  if (has_codes(weights)) {
    const bool has_table = weights->terms.table != NULL;
    expand =
        find(target, lutra_matmul_dequantize, has_table ? lutra_storage_table : weights->storage);
    reader->direct = reader->expanded;
    reader->most_direct_rows = 0;
  } else {
    expand = find_matmul_kernel(
        target->features,
        (struct lutra_kernel_key){
            .operation = lutra_matmul_widen, .a = lutra_datatype_fp32, .b = weights->datatype});
    reader->direct = float_tiles_kernel(target, weights->datatype);
    reader->most_direct_rows = most_widening_rows;
  }
  reader->expand = expand == NULL ? NULL : (lutra_expand_fn*)expand->function;
}

static void choose_for_codes(struct lutra_weights_reader* reader,
                             const struct lutra_target* target) {
  const enum lutra_storage storage = reader->weights->storage;
  const bool is_large = has_large_codes(storage), has_table = reader->weights->terms.table != NULL;
  const struct lutra_kernel* unpack =
      find(target, lutra_matmul_unpack, has_table ? lutra_storage_table : storage);
  reader->direct = find(target, reader->operation, storage);
  reader->expanded =
      find(target, reader->operation, is_large ? lutra_storage_bytes : lutra_storage_small_bytes);
  reader->expand = unpack == NULL ? NULL : (lutra_expand_fn*)unpack->function;
  reader->most_direct_rows = reader->direct->tile.rows;
  // The groups must suit the tiles, whose ISA may be a lower one than the target's best.
  reader->group_codes = find_matmul_kernel(
      reader->direct->needs, (struct lutra_kernel_key){.operation = lutra_matmul_group_codes});
  const bool has_integer_sums = reader->operation == lutra_matmul_integer_tiles,
             sums_in_halves = reader->group_codes->tile.rows > 1;
  reader->grouping = (struct lutra_grouping){
      .group = has_integer_sums ? lutra_run_depth : reader->weights->terms.group,
      .center = reader->weights->terms.center,
      .has_large_weights = is_large,
      .is_plain = has_integer_sums && !sums_in_halves,
      .lists_high_digits = has_integer_sums && sums_in_halves && is_large};
}

void lutra_choose_reader(struct lutra_weights_reader* reader, const struct lutra_target* target,
                         const struct lutra_weights* weights,
                         enum lutra_matmul_operation operation) {
  *reader = (struct lutra_weights_reader){.weights = weights, .operation = operation};
  if (operation == lutra_matmul_float_tiles) {
    choose_for_floats(reader, target);
  } else {
    choose_for_codes(reader, target);
  }
}

void lutra_prefer_pairs(struct lutra_weights_reader* reader, const struct lutra_target* target) {
  if (reader->operation != lutra_matmul_integer_tiles ||
      reader->weights->storage != lutra_storage_bytes)
    return;
  const struct lutra_kernel *tiles = find(target, lutra_matmul_pair_tiles, 0),
                            *expand = find(target, lutra_matmul_pair_weights, 0);
  if (tiles->needs != reader->direct->needs) return;
  reader->pair_tiles = tiles;
  // An extension has only the tiles, since its own product of bytes is twice as fast.
  if (expand->needs != tiles->needs) return;
  *reader =
      (struct lutra_weights_reader){.weights = reader->weights,
                                    .operation = reader->operation,
                                    .direct = tiles,
                                    .expanded = tiles,
                                    .pair_tiles = tiles,
                                    .expand = (lutra_expand_fn*)expand->function,
                                    .group_codes = find(target, lutra_matmul_pair_activations, 0),
                                    .grouping.flip = reader->grouping.flip};
}

static size_t expanded_size(const struct lutra_weights_reader* reader) {
  if (reads_pairs(reader)) return sizeof(int16_t);
  return reader->operation == lutra_matmul_float_tiles ? sizeof(float) : 1;
}

static size_t most_chunk_depth(const struct lutra_weights_reader* reader, size_t rows) {
  // One tile reads its chunk once, so a chunk need only be short if it is expanded, to stay in L1.
  const bool is_one_tile = rows <= reader->direct->tile.rows;
  if (reads_pairs(reader)) return lutra_most_float_chunk;
  // The pass over the high digits reads it again.
  if (reader->grouping.lists_high_digits) return 512;
  if (reader->operation != lutra_matmul_float_tiles)
    return is_one_tile ? lutra_most_code_chunk : 1024;
  return is_one_tile && has_codes(reader->weights) ? 64 : lutra_most_float_chunk;
}

void lutra_plan_reading(struct lutra_weights_reader* reader, size_t rows) {
  const struct lutra_weights* weights = reader->weights;
  const size_t depth =
      even_chunk_depth(weights->depth, most_chunk_depth(reader, rows), lutra_run_depth);
  const bool has_short_strip = weights->whole_strips * lutra_strip_columns < weights->columns;
  const bool expands = reader->expand != NULL &&
                       (rows > reader->most_direct_rows || (has_short_strip && has_codes(weights)));
  reader->chunk_depth = depth;
  reader->scratch_size = expands ? depth * lutra_strip_columns * expanded_size(reader) : 0;
}

lutra_tiles_fn* lutra_read_strip(const struct lutra_weights_reader* reader,
                                 struct lutra_tiles* tiles, char* scratch) {
  const struct lutra_weights* weights = reader->weights;
  struct lutra_strip* strip = &tiles->strip;
  const size_t depth = strip->depth;
  if (has_codes(weights))
    strip->depth =
        round_up(depth, reader->grouping.is_plain ? lutra_plain_unit_depth : weights->terms.group);
  find_strip(weights, tiles->first_column, strip);
  tiles->group = reader->grouping.group;
  tiles->has_unit_scales = reader->has_unit_scales;
  tiles->ahead_size = lines_size(weights, strip->depth);
  tiles->ahead = strip->lines + tiles->ahead_size;
  tiles->ahead_stride = (size_t)strip->panel_stride;
  const bool is_short = strip->panels < lutra_strip_panels && has_codes(weights);
  if (reader->expand == NULL || (tiles->rows <= reader->most_direct_rows && !is_short))
    return (lutra_tiles_fn*)reader->direct->function;
  reader->expand(strip, scratch);
  strip->lines = scratch;
  strip->line_stride = lutra_panel_line_size;
  strip->panel_stride = (ptrdiff_t)(strip->depth * lutra_panel_columns * expanded_size(reader));
  // Float activations have no padding.
  if (reader->operation == lutra_matmul_float_tiles) strip->depth = depth;
  if (reads_pairs(reader)) strip->depth = round_up(depth, lutra_pair_unit_depth);
  return (lutra_tiles_fn*)reader->expanded->function;
}
