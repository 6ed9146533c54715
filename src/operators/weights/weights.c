// The public calls of packed weights: their checks, their layout and their lifetime.
#include "src/operators/weights/weights.h"

#include "microkernels/blocks/formats.h"
#include "src/core/default_target.h"
#include "src/core/library.h"
#include "src/core/workspace.h"
#include "src/operators/quantization/block_format.h"
#include "src/operators/weights/pack.h"

// What the weights have beside their panels.
struct parts {
  bool offsets, multipliers, zero_points, sums;
};

static enum lutra_status refuse_size(const struct lutra_weights* weights) {
  return LUTRA_FAIL(
      invalid_parameter,
      "the size of the weights overflows: output_channels is %zu and input_channels %zu",
      weights->columns, weights->depth);
}

// `expected` is valid if `fits`.
static enum lutra_status check_data(const struct lutra_weights* weights, const char* name,
                                    const void* data, size_t size, bool fits, size_t expected,
                                    const char* type) {
  // Padding multiplies neither extent by more than this.
  enum { headroom = 4 * lutra_strip_columns };
  if (!fits || (weights->columns | weights->depth) > PTRDIFF_MAX / headroom)
    return refuse_size(weights);
  if (size != expected) {
    return LUTRA_FAIL(invalid_parameter, "size is %zu; %zu x %zu weights of %s take %zu bytes",
                      size, weights->columns, weights->depth, type, expected);
  }
  return size == 0 ? lutra_status_success : check_pointer(name, data);
}

static enum lutra_status check_finite(const struct lutra_weight_scales* given) {
  const size_t size = size_of(given->datatype);
  const uint32_t infinity = infinity_in_top_bits(given->datatype);
  for (size_t i = 0; i < given->count; i++) {
    const uint32_t bits = size == 2 ? (uint32_t)((const any16*)given->scales)[i] << 16
                                    : ((const any32*)given->scales)[i];
    if ((bits & infinity) == infinity)
      return LUTRA_FAIL(invalid_parameter, "scales->scales[%zu] is not finite", i);
  }
  return lutra_status_success;
}

// Sets the number of blocks.
static enum lutra_status check_scales(struct lutra_weights* weights,
                                      const struct lutra_weight_scales* given) {
  if (given == NULL) {
    return LUTRA_FAIL(invalid_parameter, "scales is NULL; %s weights need them",
                      lutra_datatype_name(weights->datatype));
  }
  LUTRA_RETURN_IF_ERROR(check_datatype("scales->datatype", given->datatype, lutra_floats));
  const size_t blocks = given->block_size == 0 ? 1 : divide_up(weights->depth, given->block_size);
  if (blocks > 1 && given->block_size % 16 != 0) {
    return LUTRA_FAIL(
        unsupported_parameter,
        "scales->block_size is %zu; it must be a multiple of 16, or at least input_channels, %zu",
        given->block_size, weights->depth);
  }
  if (given->count != weights->columns * blocks && (given->block_size != 0 || given->count != 1)) {
    return LUTRA_FAIL(
        invalid_parameter,
        given->block_size == 0
            ? "scales->count is %zu; it must be 1, or %zu for the output channels"
            : "scales->count is %zu; it must be %zu, for the blocks of each output channel",
        given->count, weights->columns * blocks);
  }
  weights->blocks = size_max(blocks, 1);
  if (given->count == 0) return lutra_status_success;
  LUTRA_RETURN_IF_ERROR(check_aligned("scales->scales", given->scales, size_of(given->datatype)));
  return check_finite(given);
}

// Returns whether any zero point is not the center.
static bool describe_codes(struct lutra_weights* weights, const struct lutra_weight_scales* given) {
  const int32_t center = 1 << (bits_of(weights->datatype) - 1);
  int32_t least = center, most = center;
  for (size_t i = 0; i < (given->zero_points == NULL ? 1 : given->count); i++) {
    const int32_t zero_point = unsigned_code(weights->datatype, given->zero_points, i);
    least = zero_point < least ? zero_point : least;
    most = zero_point > most ? zero_point : most;
  }
  weights->most_steps = most > 2 * center - 1 - least ? most : 2 * center - 1 - least;
  weights->storage = center == 8 ? lutra_storage_4_bits : lutra_storage_bytes;
  weights->padded_depth = round_up(weights->depth, lutra_run_depth);
  const size_t block = is_by_channel(weights) ? weights->padded_depth : given->block_size;
  weights->terms = (struct lutra_code_terms){
      .block = block,
      .group = block % lutra_run_depth == 0 ? lutra_run_depth : 16,
      .float_datatype = is_by_channel(weights) ? lutra_datatype_fp32 : given->datatype,
      .center = center};
  return least != most;
}

static void describe_blocks(struct lutra_weights* weights, enum lutra_block_format format) {
  static const uint8_t zeros[lutra_strip_columns] = {0};
  static const enum lutra_storage by_bits[] = {[4] = lutra_storage_4_bits,
                                               [5] = lutra_storage_5_bits,
                                               [6] = lutra_storage_6_bits,
                                               [8] = lutra_storage_bytes};
  const struct lutra_block_format_row* row = &lutra_block_formats[format];
  // Sums of 16 bits hold a run of 5-bit codes only if those are centered.
  const bool is_recentered = row->zero_point == 0 && row->bits > 4;
  weights->storage = row->table == NULL     ? by_bits[row->bits]
                     : row->zero_point < 32 ? lutra_storage_small_table
                                            : lutra_storage_table;
  weights->padded_depth = weights->depth;
  weights->blocks = weights->depth / row->elements;
  weights->terms = (struct lutra_code_terms){.zero_points = is_recentered ? zeros : NULL,
                                             .block = row->elements,
                                             .group = row->group,
                                             .float_datatype = block_float_datatype(format),
                                             .center = is_recentered ? 16 : row->zero_point,
                                             .table = row->table};
}

// Returns the bytes that the arrays take. With `memory`, it also points the weights at them.
static size_t lay_out(struct lutra_weights* weights, struct parts parts, char* memory) {
  struct lutra_code_terms* terms = &weights->terms;
  const size_t panels = divide_up(weights->columns, lutra_panel_columns);
  const size_t in_strips = round_up(weights->columns, lutra_strip_columns);
  const size_t columns = is_by_channel(weights) ? in_strips : panels * lutra_panel_columns;
  const size_t blocks = weights->blocks,
               groups = parts.multipliers ? weights->depth / terms->group : 0;
  size_t size = 0;
  carve(&size, panels, weights->panel_size);
  const size_t scales = carve(&size, columns, blocks * size_of(terms->float_datatype));
  const size_t offsets = carve(&size, columns, parts.offsets ? blocks * sizeof(uint16_t) : 0);
  const size_t scale_multipliers = carve(&size, columns, groups);
  const size_t offset_multipliers = carve(&size, columns, parts.offsets ? groups : 0);
  const size_t zero_points = carve(&size, columns, parts.zero_points ? blocks : 0);
  const size_t sums = carve(&size, in_strips, parts.sums ? sizeof(int32_t) : 0);
  if (memory == NULL) return size;
  // The columns that a last panel lacks are computed too, so they must have numbers.
  memset(memory + scales, 0, size - scales);
  weights->panels = memory;
  terms->scales = (struct lutra_block_terms){memory + scales,
                                             groups ? (int8_t*)memory + scale_multipliers : NULL};
  if (parts.offsets)
    terms->offsets = (struct lutra_block_terms){
        memory + offsets, groups ? (int8_t*)memory + offset_multipliers : NULL};
  if (parts.zero_points) terms->zero_points = (uint8_t*)memory + zero_points;
  if (parts.zero_points) terms->zero_point_pitch = lutra_strip_columns;
  if (parts.sums) weights->sums = memory + sums;
  return size;
}

static enum lutra_status pack(struct lutra_weights* described, struct parts parts,
                              const struct lutra_weights_source* source, pthreadpool_t threadpool,
                              lutra_weights_t* weights_out) {
  LUTRA_RETURN_IF_ERROR(check_pointer("weights_out", weights_out));
  described->panel_size = lines_size(described, described->padded_depth);
  described->whole_strips = divide_up(described->columns, lutra_panel_columns) / lutra_strip_panels;
  const size_t header = sizeof *described + lutra_part_alignment - 1;
  if (!size_multiply_add(1, lay_out(described, parts, NULL), header, &described->size))
    return refuse_size(described);
  void* memory;
  LUTRA_RETURN_IF_ERROR(lutra_allocate(described->size, &memory));
  struct lutra_weights* weights = memcpy(memory, described, sizeof *described);
  atomic_init(&weights->references, 1);
  lay_out(weights, parts,
          (char*)(weights + 1) + (0 - (uintptr_t)(weights + 1)) % lutra_part_alignment);
  const enum lutra_status status =
      lutra_fill_weights(weights, source, lutra_default_target, threadpool);
  if (status == lutra_status_success) {
    *weights_out = weights;
  } else {
    lutra_deallocate(memory);
  }
  return status;
}

enum lutra_status lutra_check_weights(struct lutra_weights* weights, const void* data, size_t size,
                                      const struct lutra_weight_scales* scales) {
  const enum lutra_datatype datatype = weights->datatype;
  size_t count, most_bytes;
  const bool fits = size_multiply_add(weights->columns, weights->depth, 0, &count) &&
                    size_multiply_add(count, bytes_of(datatype, 1), 0, &most_bytes);
  LUTRA_RETURN_IF_ERROR(check_data(weights, "data", data, size, fits, bytes_of(datatype, count),
                                   lutra_datatype_name(datatype)));
  if (size != 0) LUTRA_RETURN_IF_ERROR(check_aligned("data", data, bytes_of(datatype, 1)));
  if (has_codes(weights)) return check_scales(weights, scales);
  if (scales == NULL) return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter, "scales is not NULL; %s weights take none",
                    lutra_datatype_name(datatype));
}

enum lutra_status lutra_pack_weights(enum lutra_datatype datatype, size_t output_channels,
                                     size_t input_channels, const void* data, size_t size,
                                     const struct lutra_weight_scales* scales, uint32_t flags,
                                     pthreadpool_t threadpool, lutra_weights_t* weights_out) {
  enum { datatypes = lutra_floats | lutra_byte_codes | DATATYPE(qint4) | DATATYPE(quint4) };
  LUTRA_RETURN_IF_ERROR(ensure_initialized());
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, datatypes));
  LUTRA_RETURN_IF_ERROR(check_known_flags(
      flags, LUTRA_FLAG_TRANSPOSE_WEIGHTS,
      "packing takes only LUTRA_FLAG_TRANSPOSE_WEIGHTS, which differs from XNNPACK's"));
  struct lutra_weights weights = {.columns = output_channels,
                                  .depth = input_channels,
                                  .datatype = datatype,
                                  .padded_depth = input_channels};
  LUTRA_RETURN_IF_ERROR(lutra_check_weights(&weights, data, size, scales));
  struct lutra_weights_source source = {.data = data, .is_transposed = flags != 0};
  struct parts parts = {.sums = has_codes(&weights)};
  if (has_codes(&weights)) {
    source.scales = *scales;
    parts.zero_points = describe_codes(&weights, scales);
  }
  return pack(&weights, parts, &source, threadpool, weights_out);
}

enum lutra_status lutra_pack_block_weights(enum lutra_block_format format, size_t output_channels,
                                           size_t input_channels, const void* blocks, size_t size,
                                           uint32_t flags, pthreadpool_t threadpool,
                                           lutra_weights_t* weights_out) {
  LUTRA_RETURN_IF_ERROR(ensure_initialized());
  LUTRA_RETURN_IF_ERROR(lutra_check_block_format(format));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  LUTRA_RETURN_IF_ERROR(lutra_check_whole_blocks(format, "input_channels", input_channels));
  const struct lutra_block_format_row* row = &lutra_block_formats[format];
  struct lutra_weights weights = {.columns = output_channels, .depth = input_channels};
  describe_blocks(&weights, format);
  size_t expected = 0;
  const bool fits = size_multiply_add(weights.blocks, row->size, 0, &expected) &&
                    size_multiply_add(expected, output_channels, 0, &expected);
  LUTRA_RETURN_IF_ERROR(check_data(&weights, "blocks", blocks, size, fits, expected, row->name));
  return pack(
      &weights, (struct parts){.offsets = row->has_offsets, .multipliers = has_multipliers(format)},
      &(struct lutra_weights_source){.data = blocks, .format = format}, threadpool, weights_out);
}

size_t lutra_weights_size(lutra_weights_t weights) { return weights == NULL ? 0 : weights->size; }

enum lutra_status lutra_delete_weights(lutra_weights_t weights) {
  if (weights != NULL && atomic_fetch_sub(&weights->references, 1) == 1) lutra_deallocate(weights);
  return lutra_status_success;
}
