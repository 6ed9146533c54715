#include "src/operators/movement/block_shuffle.h"

enum { most_period_size = 16 * lutra_most_pieces };

// Offsets from a block's first element: the lowest, and the one past the highest.
struct extremes {
  ptrdiff_t low, end;
};

// A vector's load would read the bytes in a gap, which are not the tensor's.
static bool measure_gapless(const struct lutra_copy_view* view, size_t block_rank,
                            struct extremes* block) {
  *block = (struct extremes){0, (ptrdiff_t)view->element_size};
  // Each round takes in the dimensions whose strides are within what it has so far.
  unsigned missing = (1u << block_rank) - 1;
  for (size_t round = 0; round < block_rank; round++) {
    for (size_t d = 0; d < block_rank; d++) {
      const struct lutra_copy_dimension dimension = dimension_of(view, d);
      if (!(missing >> d & 1) || magnitude(dimension.from) > (size_t)(block->end - block->low))
        continue;
      const ptrdiff_t reach = (ptrdiff_t)(dimension.extent - 1) * dimension.from;
      *(reach < 0 ? &block->low : &block->end) += reach;
      missing &= ~(1u << d);
    }
  }
  const size_t stride = magnitude(dimension_of(view, block_rank).from);
  return missing == 0 && stride != 0 && stride <= (size_t)(block->end - block->low);
}

static void list_sources(const struct lutra_copy_view* view, size_t block_rank, int8_t sources[]) {
  size_t size = view->element_size;
  for (size_t i = 0; i < size; i++) sources[i] = (int8_t)i;
  for (size_t d = 0; d < block_rank; d++) {
    const struct lutra_copy_dimension dimension = dimension_of(view, d);
    for (size_t i = size; i < size * dimension.extent; i++)
      sources[i] = (int8_t)(sources[i - size] + dimension.from);
    size *= dimension.extent;
  }
}

// Where each of a period's bytes is in the source.
static void list_period(const struct lutra_block_shuffle* shuffle, int16_t offsets[]) {
  for (ptrdiff_t block = 0; block < shuffle->period; block++) {
    for (ptrdiff_t i = 0; i < shuffle->block_size; i++)
      *offsets++ = (int16_t)(block * shuffle->source_stride + shuffle->sources[i]);
  }
}

// Opens each window at the lowest byte that has none yet, but no later than `latest`. Returns how
// many that takes, or 0 if they are too many.
static ptrdiff_t place_windows(const int16_t offsets[], ptrdiff_t size, ptrdiff_t segment,
                               ptrdiff_t latest, int16_t starts[lutra_most_windows]) {
  ptrdiff_t covered = INT16_MIN;
  for (ptrdiff_t windows = 0;; windows++) {
    ptrdiff_t lowest = INT16_MAX;
    for (ptrdiff_t i = 0; i < size; i++) {
      if (offsets[i] >= covered && offsets[i] < lowest) lowest = offsets[i];
    }
    if (lowest == INT16_MAX) return windows;
    if (windows == lutra_most_windows) return 0;
    // A piece that needs fewer windows than another loads its last one again.
    for (ptrdiff_t w = windows; w < lutra_most_windows; w++)
      starts[w] = (int16_t)(lowest < latest ? lowest : latest);
    covered = starts[windows] + segment;
  }
}

static void write_shuffle(const int16_t offsets[], ptrdiff_t size, ptrdiff_t segment,
                          ptrdiff_t start, uint8_t indices[]) {
  for (ptrdiff_t i = 0; i < segment; i++) {
    const bool is_inside = i < size && offsets[i] >= start && offsets[i] < start + segment;
    indices[i] = is_inside ? (uint8_t)(offsets[i] - start) : lutra_other_window;
  }
}

static ptrdiff_t blocks_reached(ptrdiff_t overrun, ptrdiff_t stride) {
  return overrun > 0 ? (ptrdiff_t)divide_up((size_t)overrun, magnitude(stride)) : 0;
}

// The last of several pieces overlaps the one before.
static ptrdiff_t start_of_piece(ptrdiff_t piece, ptrdiff_t segment, ptrdiff_t period_size) {
  return piece == 0 || (piece + 1) * segment <= period_size ? piece * segment
                                                            : period_size - segment;
}

// Returns false if a period of this many blocks needs too many segments.
static bool plan_period(struct lutra_block_shuffle* shuffle, struct extremes block,
                        ptrdiff_t blocks, ptrdiff_t segment) {
  const ptrdiff_t stride = shuffle->source_stride;
  shuffle->period = blocks;
  const ptrdiff_t period_size = shuffle->period * shuffle->block_size;
  const ptrdiff_t piece_size = period_size < segment ? period_size : segment;
  shuffle->pieces = (ptrdiff_t)divide_up((size_t)period_size, (size_t)segment);
  if (shuffle->pieces > lutra_most_pieces || period_size > most_period_size) return false;

  // Where a period is shorter than a segment, the segment runs over toward the later blocks.
  struct extremes period = block;
  *(stride < 0 ? &period.low : &period.end) += (shuffle->period - 1) * stride;
  const ptrdiff_t overrun = segment - (period.end - period.low);
  const ptrdiff_t latest = overrun > 0 && stride > 0 ? period.low : period.end - segment;
  const ptrdiff_t read = blocks_reached(overrun, stride);
  const ptrdiff_t written = blocks_reached(segment - period_size, shuffle->block_size);
  shuffle->spare_blocks = read > written ? read : written;

  int16_t offsets[most_period_size] = {0};
  list_period(shuffle, offsets);
  shuffle->windows = 0;
  for (ptrdiff_t piece = 0; piece < shuffle->pieces; piece++) {
    const ptrdiff_t windows =
        place_windows(offsets + start_of_piece(piece, segment, period_size), piece_size, segment,
                      latest, shuffle->window_starts[piece]);
    if (windows == 0) return false;
    if (windows > shuffle->windows) shuffle->windows = windows;
  }
  if ((size_t)(shuffle->pieces * shuffle->windows * segment) > sizeof shuffle->shuffles)
    return false;
  uint8_t* indices = shuffle->shuffles;
  for (ptrdiff_t piece = 0; piece < shuffle->pieces; piece++) {
    for (ptrdiff_t w = 0; w < shuffle->windows; w++, indices += segment) {
      write_shuffle(offsets + start_of_piece(piece, segment, period_size), piece_size, segment,
                    shuffle->window_starts[piece][w], indices);
    }
  }
  return true;
}

bool lutra_plan_block_shuffle(const struct lutra_copy_view* view, size_t block_rank,
                              size_t segment_size, struct lutra_block_shuffle* shuffle) {
  // Fewer would not fill the widest vectors.
  enum { least_periods = 8 };
  struct extremes block;
  if (!measure_gapless(view, block_rank, &block)) return false;
  const struct lutra_copy_dimension run = dimension_of(view, block_rank);
  const ptrdiff_t segment = (ptrdiff_t)segment_size, size = run.to;
  shuffle->block_size = size;
  shuffle->source_stride = run.from;
  list_sources(view, block_rank, shuffle->sources);
  const ptrdiff_t shortest = size < segment ? segment / size : 1;
  if (!plan_period(shuffle, block, shortest, segment)) return false;
  // A period of whole segments keeps the stores aligned, which gains half. It loses where the
  // shortest one is a single shuffle that fills most of a segment.
  const ptrdiff_t whole = size % segment == 0 ? 1 : segment / (size & -size);
  const bool is_efficient = shuffle->windows == 1 && 4 * shortest * size >= 3 * segment;
  if (whole == shortest || is_efficient || run.extent < (size_t)whole * least_periods) return true;
  return plan_period(shuffle, block, whole, segment) ||
         plan_period(shuffle, block, shortest, segment);
}
