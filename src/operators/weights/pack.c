#include "src/operators/weights/pack.h"

#include "microkernels/blocks/registry.h"
#include "src/core/library.h"
#include "src/core/workspace.h"
#include "src/engine/convert_kernel.h"
#include "src/engine/gemm/floats.h"
#include "src/engine/parallel.h"
#include "src/engine/program.h"
#include "src/operators/weights/reader.h"

enum {
  // Codes go through a buffer with a byte for each, this many values of k at a time. It is whole
  // blocks of every format.
  piece_depth = 512,
  // From one row of that buffer to the next. A row of 4 bits may spill an element on either side.
  piece_pitch = piece_depth + 64,
  piece_size = (lutra_strip_columns + 1) * piece_pitch,
  across_pitch = lutra_strip_columns + 64,
};

struct packing {
  const struct lutra_weights* weights;
  const struct lutra_weights_source* source;
  const struct lutra_target* target;
  // It finds the sums of the columns.
  struct lutra_weights_reader reader;
  struct lutra_workspace layout;
  size_t across_offset, lines_offset, groups_offset, strip_offset;
  void* workspace;
};

// A strip that is being written. Its pointers are const only for its readers.
struct place {
  struct lutra_strip strip;
  size_t column, columns;
};

static size_t pitch_of(const struct place* place) {
  return place->strip.panels * lutra_panel_columns;
}

// The strip's part of a dense matrix with `depth` elements for each column, with a row for each.
static struct lutra_matrix source_matrix(const struct packing* packing, const struct place* place,
                                         size_t depth, size_t element_size) {
  const size_t size = element_size, columns = packing->weights->columns;
  const bool is_transposed = packing->source->is_transposed;
  return (struct lutra_matrix){depth, place->columns, size,
                               (ptrdiff_t)(is_transposed ? columns * size : size),
                               (ptrdiff_t)(is_transposed ? size : depth * size)};
}

static void pack_floats(const struct packing* packing, const struct place* place) {
  const struct lutra_matrix matrix =
      source_matrix(packing, place, packing->weights->depth, size_of(packing->weights->datatype));
  if (matrix.rows == 0) return;
  lutra_pack_float_strip(packing->target, matrix,
                         packing->source->data + place->column * (size_t)matrix.column_stride,
                         (char*)place->strip.lines, (size_t)place->strip.panel_stride);
}

static void pack_scales(const struct packing* packing, const struct place* place) {
  const struct lutra_weight_scales* given = &packing->source->scales;
  const size_t size = size_of(given->datatype);
  struct lutra_matrix matrix = source_matrix(packing, place, packing->weights->blocks, size);
  if (given->count == 1) matrix.column_stride = 0;
  const char* first = (const char*)given->scales + place->column * (size_t)matrix.column_stride;
  char* scales = (char*)place->strip.terms.scales.floats;
  uint16_t halves[lutra_strip_columns];
  const bool widens = given->datatype != place->strip.terms.float_datatype;
  transpose_of(packing->target)(matrix.rows, matrix.columns, size, first, strides_of_matrix(matrix),
                                widens ? (char*)halves : scales,
                                (struct lutra_strides){pitch_of(place) * size, size});
  if (widens) {
    map_dense(convert_kernel(packing->target, given->datatype, lutra_datatype_fp32, 0),
              place->columns, halves, scales, &lutra_no_params);
  }
  if (place->strip.terms.zero_points == NULL) return;
  for (size_t block = 0; block < matrix.rows; block++) {
    uint8_t* zero_points = (uint8_t*)place->strip.terms.zero_points + block * pitch_of(place);
    for (size_t i = 0; i < place->columns; i++) {
      const size_t offset =
          block * (size_t)matrix.row_stride + (place->column + i) * (size_t)matrix.column_stride;
      zero_points[i] = unsigned_code(packing->weights->datatype, given->zero_points, offset / size);
    }
  }
}

// Rows of `count` codes that start `stride` codes apart, from code `first` on.
static void unpack_rows(const struct packing* packing, size_t first, size_t stride, size_t rows,
                        size_t count, char* bytes, size_t pitch) {
  const struct lutra_kernel* unpack = unpack_kernel(packing->target, lutra_datatype_quint4);
  for (size_t row = 0; row < rows; row++, first += stride, bytes += pitch) {
    if (bits_of(packing->weights->datatype) == 8) {
      memcpy(bytes, packing->source->data + first, count);
    } else {
      map_dense(unpack, count + first % 2, packing->source->data + first / 2, bytes - first % 2,
                &lutra_no_params);
    }
  }
}

static void decode_piece(const struct packing* packing, const struct place* place, size_t k,
                         size_t depth, char* bytes) {
  const struct lutra_block_format_row* row = &lutra_block_formats[packing->source->format];
  const struct lutra_code_terms* terms = &place->strip.terms;
  const struct lutra_kernel* decode = find_blocks_kernel(
      packing->target->features, (struct lutra_kernel_key){.operation = lutra_blocks_decode,
                                                           .variant = packing->source->format});
  const size_t pitch = pitch_of(place), block = k / row->elements;
  for (size_t i = 0; i < place->columns; i++) {
    const size_t floats = (block * pitch + i) * sizeof(uint16_t),
                 multipliers = k / row->group * pitch + i;
    const struct lutra_block_terms scales = terms_from(terms->scales, floats, multipliers),
                                   offsets = terms_from(terms->offsets, floats, multipliers);
    ((lutra_decode_blocks_fn*)decode->function)(
        depth / row->elements,
        packing->source->data +
            ((place->column + i) * packing->weights->blocks + block) * row->size,
        &(struct lutra_block_parts){(uint8_t*)bytes + i * piece_pitch, (uint16_t*)scales.floats,
                                    (uint16_t*)offsets.floats, (int8_t*)scales.multipliers,
                                    (int8_t*)offsets.multipliers, pitch});
  }
}

// Leaves a row of `depth` bytes for each column.
static void load_piece(const struct packing* packing, const struct place* place, size_t k,
                       size_t depth, char* bytes, char* across) {
  const struct lutra_weights* weights = packing->weights;
  if (weights->datatype == lutra_datatype_invalid) {
    decode_piece(packing, place, k, depth, bytes);
  } else if (!packing->source->is_transposed) {
    unpack_rows(packing, place->column * weights->depth + k, weights->depth, place->columns, depth,
                bytes, piece_pitch);
  } else {
    unpack_rows(packing, k * weights->columns + place->column, weights->columns, depth,
                place->columns, across, across_pitch);
    transpose_of(packing->target)(depth, place->columns, 1, across,
                                  (struct lutra_strides){across_pitch, 1}, bytes,
                                  (struct lutra_strides){1, piece_pitch});
  }
}

static void pack_codes(const struct packing* packing, const struct place* place, char* memory) {
  const struct lutra_weights* weights = packing->weights;
  const struct lutra_kernel* pack = find_matmul_kernel(
      packing->target->features, (struct lutra_kernel_key){.operation = lutra_matmul_pack_codes});
  char *bytes = memory + 64, *lines = memory + packing->lines_offset;
  for (size_t k = 0; k < weights->depth; k += piece_depth) {
    const size_t depth = size_min(weights->depth - k, piece_depth),
                 padded = round_up(depth, lutra_run_depth);
    if (padded != depth || place->columns != pitch_of(place)) memset(memory, 0, piece_size);
    load_piece(packing, place, k, depth, bytes, memory + packing->across_offset + 64);
    for (size_t panel = 0; panel < place->strip.panels; panel++) {
      transpose_of(packing->target)(padded / 4, lutra_panel_columns, 4,
                                    bytes + panel * lutra_panel_columns * piece_pitch,
                                    (struct lutra_strides){4, piece_pitch}, lines,
                                    (struct lutra_strides){lutra_panel_line_size, 4});
      ((lutra_pack_codes_fn*)pack->function)(
          weights->storage, padded, (uint8_t)-lowest_code(weights->datatype), lines,
          (char*)place->strip.lines + (ptrdiff_t)panel * place->strip.panel_stride +
              lines_size(weights, k));
    }
  }
}

// Multiplies the strip by a row of ones.
static void sum_columns(const struct packing* packing, const struct place* place, char* memory) {
  const struct lutra_weights_reader* reader = &packing->reader;
  const size_t depth = packing->weights->depth;
  char* groups = memory + packing->groups_offset;
  memset(memory, 1, reader->chunk_depth);
  for (size_t k = 0; k < depth; k += reader->chunk_depth) {
    struct lutra_row_terms terms;
    struct lutra_tiles tiles = {.rows = 1,
                                .first_column = place->column,
                                .activations = groups,
                                .row_terms = (const char*)&terms,
                                .strip = {.panels = place->strip.panels,
                                          .first_k = k,
                                          .depth = size_min(depth - k, reader->chunk_depth)},
                                .sums = packing->weights->sums + place->column * sizeof(int32_t),
                                .resumes = k != 0};
    group_codes(reader, &(struct lutra_code_rows){1, tiles.strip.depth, memory, .groups = groups,
                                                  .terms = (char*)&terms});
    lutra_read_strip(reader, &tiles, memory + packing->strip_offset)(&tiles);
  }
}

static void pack_strips(const void* context, const struct lutra_task* task) {
  const struct packing* packing = context;
  const struct lutra_weights* weights = packing->weights;
  char* memory = worker_memory(&packing->layout, packing->workspace, task->worker);
  for (size_t column = task->rows.begin; column < task->rows.end; column += lutra_strip_columns) {
    struct place place = {.column = column,
                          .columns = size_min(weights->columns - column, lutra_strip_columns)};
    place.strip.panels = divide_up(place.columns, lutra_panel_columns);
    find_strip(weights, column, &place.strip);
    if (!has_codes(weights)) {
      pack_floats(packing, &place);
      continue;
    }
    pack_codes(packing, &place, memory);
    if (weights->datatype == lutra_datatype_invalid || packing->source->scales.count == 0) continue;
    pack_scales(packing, &place);
    sum_columns(packing, &place, memory);
  }
}

static void carve_for_codes(struct packing* packing) {
  const struct lutra_weights* weights = packing->weights;
  size_t* size = &packing->layout.worker_size;
  carve(size, piece_size, 1);
  packing->across_offset =
      carve(size, packing->source->is_transposed ? piece_depth + 1 : 0, across_pitch);
  packing->lines_offset = carve(size, piece_depth, lutra_panel_columns);
  if (weights->sums == NULL) return;
  struct lutra_weights_reader* reader = &packing->reader;
  lutra_choose_reader(
      reader, packing->target, weights,
      is_by_channel(weights) ? lutra_matmul_integer_tiles : lutra_matmul_scaled_tiles);
  lutra_plan_reading(reader, 1);
  packing->groups_offset = carve(size, activations_size(reader, reader->chunk_depth), 1);
  packing->strip_offset = carve(size, reader->scratch_size, 1);
}

enum lutra_status lutra_fill_weights(const struct lutra_weights* weights,
                                     const struct lutra_weights_source* source,
                                     const struct lutra_target* target, pthreadpool_t threadpool) {
  // Most of the time goes to touching new pages.
  enum { byte_cost = 12 };
  if (weights->columns == 0) return lutra_status_success;
  const size_t panels = divide_up(weights->columns, lutra_panel_columns);
  const struct lutra_partition partition =
      partition_1d(lutra_count_workers(threadpool, panels * weights->panel_size, byte_cost),
                   lutra_usual_tasks_per_worker, weights->columns, lutra_strip_columns);
  struct packing packing = {.weights = weights,
                            .source = source,
                            .target = target,
                            .layout = {.workers = partition.workers}};
  if (has_codes(weights)) carve_for_codes(&packing);
  size_t size;
  LUTRA_RETURN_IF_ERROR(size_workspace(&packing.layout, &size));
  if (size != 0) LUTRA_RETURN_IF_ERROR(lutra_allocate(size, &packing.workspace));
  lutra_run_partition(threadpool, &partition, pack_strips, &packing);
  lutra_deallocate(packing.workspace);
  return lutra_status_success;
}
