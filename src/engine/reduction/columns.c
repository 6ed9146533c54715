#include "src/engine/reduction/columns.h"

enum { most_lane_bits = 5, float_band_rows = 1 << lutra_float_band_bits };

// The bits of an element's index.
static unsigned tree_height(size_t length) { return bit_width(length - 1); }

static bool is_single_band(const struct lutra_reducer* reducer, size_t length) {
  return length <= reducer->most_in_single_band;
}

size_t lutra_column_scratch_size(const struct lutra_reducer* reducer, size_t length) {
  if (is_single_band(reducer, length)) return 0;
  const size_t levels = reducer->is_ordered ? tree_height(length) - lutra_float_band_bits : 1;
  return levels * lutra_band_state_size;
}

struct walk {
  const struct lutra_reducer* reducer;
  const struct lutra_columns* columns;
  struct lutra_reduce_band band;
  size_t offsets[lutra_most_band_rows];
  // Of the block.
  const char* input;
  char *scratch, *output;
  // If the rows are evenly spaced, the bytes between them. Every band then has the same offsets.
  size_t row_pitch;
  // Of a float sum: how many bits of an element's index number its lane, and its group; and what
  // each place of a band adds to the index.
  unsigned lane_bits, group_bits;
  size_t places[float_band_rows];
};

static size_t row_offset(const struct lutra_columns* columns, size_t row) {
  return (size_t)view_offset(columns->view, columns->first + row * columns->step);
}

// Gives a float sum's kernel a few columns of one item at a time, as fp32.
__attribute__((noinline)) static void run_widened_band(const struct lutra_reducer* reducer,
                                                       const struct lutra_reduce_band* band) {
  enum { most_columns = 128 };
  _Alignas(64) float wide[float_band_rows][most_columns];
  size_t offsets[float_band_rows];
  for (size_t i = 0; i < float_band_rows; i++) offsets[i] = i * sizeof *wide;
  const size_t state_pitch = round_up(band->width, reducer->vector_columns) * sizeof(float);
  struct lutra_reduce_band part = *band;
  part.items = 1;
  part.input = (const char*)wide;
  part.end = part.input + sizeof wide;
  part.offsets = offsets;
  for (size_t item = 0; item < band->items; item++) {
    for (size_t column = 0; column < band->width; column += most_columns) {
      const char* input = band->input + item * band->input_pitch + column * reducer->size;
      part.width = size_min(band->width - column, most_columns);
      for (size_t i = 0; i < float_band_rows; i++) {
        if (band->present >> i & 1)
          widen_rows(reducer, 1, part.width, input + band->offsets[i], 0, (char*)wide[i], 0);
      }
      part.state = band->state + item * state_pitch + column * sizeof(float);
      if (band->output != NULL)
        part.output = band->output + item * band->output_pitch + column * sizeof(float);
      reducer->band(&part, &reducer->params);
    }
  }
}

static void run_band(struct walk* walk, size_t first, bool is_last) {
  walk->band.input = walk->input + first * walk->row_pitch;
  walk->band.output = is_last ? walk->output : NULL;
  if (walk->reducer->widen != NULL) {
    run_widened_band(walk->reducer, &walk->band);
  } else {
    walk->reducer->band(&walk->band, &walk->reducer->params);
  }
}

// Of a band's rows, from the column's row `first` on.
static void list_offsets(struct walk* walk, size_t first) {
  const struct lutra_columns* columns = walk->columns;
  struct lutra_iterator row;
  begin_iterating(&row, &columns->view->loops, 0, columns->first + first * columns->step);
  for (size_t done = 0, run; done < walk->band.rows; done += run) {
    run = columns->step == 1 ? size_min(steps_left(&row), walk->band.rows - done) : 1;
    const size_t offset = (size_t)iterator_offset(&row, columns->view->strides);
    for (size_t i = 0; i < run; i++)
      walk->offsets[done + i] = offset + i * (size_t)columns->view->strides[0];
    advance(&row, run * columns->step);
  }
}

static void walk_in_order(struct walk* walk) {
  const size_t length = walk->columns->length;
  const size_t most = is_single_band(walk->reducer, length) ? length : walk->reducer->band_rows;
  struct lutra_reduce_band* band = &walk->band;
  band->state = walk->scratch;
  for (size_t first = 0; first < length; first += most) {
    band->rows = size_min(length - first, most);
    if (first == 0 || walk->row_pitch == 0) list_offsets(walk, first);
    band->position = first;
    band->resumed = first != 0;
    run_band(walk, first, first + band->rows == length);
  }
}

// The order of a sum is a binary tree over the bits of the elements' indices: from the leaves up,
// the group's bits from the lowest, and then the lane's from the highest. This is the bit that the
// two halves of a subtree of height `level + 1` differ in, or one that no index has.
static size_t bit_at(const struct walk* walk, unsigned level) {
  const unsigned height = walk->lane_bits + walk->group_bits;
  if (level >= height) return (size_t)1 << height;
  return (size_t)1 << (level < walk->group_bits ? walk->lane_bits + level : height - 1 - level);
}

// Sums the subtree whose least index is `first`. The scratch is a stack of `depth` sums of earlier
// subtrees, and the top `resumed` of them are added to this one, which takes their place.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than an index has bits.
static void walk_subtree(struct walk* walk, size_t first, unsigned height, size_t depth,
                         size_t resumed, bool is_last) {
  const size_t length = walk->columns->length;
  for (; height > lutra_float_band_bits; height--) {
    const size_t second = first + bit_at(walk, height - 1);
    if (second >= length) continue;
    walk_subtree(walk, first, height - 1, depth, 0, false);
    first = second;
    depth++;
    resumed++;
  }
  unsigned present = 0;
  _Pragma("GCC unroll 8") for (unsigned i = 0; i < float_band_rows; i++) present |=
      (unsigned)(walk->places[i] < length - first) << i;
  if (walk->row_pitch == 0) {
    for (unsigned i = 0; i < float_band_rows; i++)
      walk->offsets[i] =
          (present >> i & 1) ? row_offset(walk->columns, first + walk->places[i]) : 0;
  }
  walk->band.present = present;
  walk->band.state = walk->scratch + (depth - resumed) * lutra_band_state_size;
  walk->band.resumed = resumed;
  run_band(walk, first, is_last);
}

static void shape_tree(struct walk* walk, unsigned height) {
  walk->lane_bits = walk->columns->is_lane ? 0 : size_min(height, most_lane_bits);
  walk->group_bits = height - walk->lane_bits;
  walk->places[0] = 0;
  for (unsigned level = 0; level < lutra_float_band_bits; level++) {
    const size_t bit = bit_at(walk, level), half = (size_t)1 << level;
    for (size_t i = 0; i < half; i++) walk->places[half + i] = walk->places[i] + bit;
  }
  if (walk->row_pitch == 0) return;
  const size_t first = row_offset(walk->columns, 0);
  for (size_t i = 0; i < float_band_rows; i++)
    walk->offsets[i] = first + walk->places[i] * walk->row_pitch;
}

void lutra_reduce_columns(const struct lutra_reducer* reducer, const struct lutra_columns* columns,
                          char* scratch) {
  struct walk walk;
  walk.reducer = reducer;
  walk.columns = columns;
  walk.band.input_pitch = columns->input_pitch;
  walk.band.output_pitch = columns->output_pitch;
  walk.band.end = columns->end;
  walk.band.offsets = walk.offsets;
  walk.row_pitch =
      columns->view->loops.rank <= 1 ? columns->step * (size_t)columns->view->strides[0] : 0;
  const unsigned height = tree_height(columns->length);
  if (reducer->is_ordered) shape_tree(&walk, height);
  size_t most_items = columns->items, most_width = columns->width;
  if (is_single_band(reducer, columns->length)) {
    // It has no state, but the kernels count as if it did.
    scratch = columns->output;
  } else {
    // These are powers of two.
    const size_t capacity = lutra_band_state_size >> __builtin_ctzll(reducer->state_size);
    const size_t padded =
        (most_width + reducer->vector_columns - 1) & (0 - reducer->vector_columns);
    most_width = capacity;
    if (most_items > 1) most_items = padded >= capacity ? 1 : (uint32_t)capacity / (uint32_t)padded;
  }
  walk.scratch = scratch;
  for (size_t item = 0; item < columns->items; item += most_items) {
    for (size_t column = 0; column < columns->width; column += most_width) {
      walk.band.items = size_min(columns->items - item, most_items);
      walk.band.width = size_min(columns->width - column, most_width);
      walk.input = columns->input + item * columns->input_pitch + column * reducer->size;
      walk.output = columns->output + item * columns->output_pitch + column * reducer->result_size;
      if (reducer->is_ordered) {
        walk_subtree(&walk, 0, height, 0, 0, true);
      } else {
        walk_in_order(&walk);
      }
    }
  }
}
