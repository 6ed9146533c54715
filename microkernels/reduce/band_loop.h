// The loop over a band's columns.
#pragma once

#include "microkernels/reduce/kernels.h"
#include "microkernels/simd/quads.h"
#include "microkernels/simd/sized_lanes.h"

// A cache line's vectors, and at least two. On Zen 1, taking one line of each row at a time was a
// quarter faster than taking two.
enum { line_vectors = SIMD_LANES > 1 && SIMD_BYTES < 32 ? 64 / SIMD_BYTES : 2, widest_strip = 4 };

// Some neighbouring vectors of columns.
struct strip {
  const char* input;
  char *state, *output;
  // Known at compile time.
  size_t vectors;
  // A strip at the end of an item is one vector, of which only `columns` count.
  bool is_last;
  size_t columns;
};

typedef void strip_fn(const struct lutra_reduce_band* band, struct strip strip, void* context);

struct strip_shape {
  // Whether for_each_line has already done all but the tail of each item.
  bool only_tails;
  // The rest are known at compile time.
  // The columns in a vector, and the bytes that each has of input, state and output.
  size_t lanes, size, state_size, result_size;
  // A power of two.
  size_t widest;
  // Whether items of two or three vectors are worth a loop of their own.
  bool has_pairs;
};

SIMD_INLINE void for_each_strip(const struct lutra_reduce_band* shared, struct strip_shape shape,
                                strip_fn* function, void* context) {
  // The compiler cannot know that the stores leave *shared alone.
  const struct lutra_reduce_band band = *shared;
  const size_t most = SIMD_LANES == 1 ? 1 : shape.widest;
  // Where there is no output, the state stands in for it, to avoid arithmetic on NULL.
  char* const output = band.output != NULL ? band.output : band.state;
  const size_t output_pitch = band.output != NULL ? band.output_pitch : 0;
  struct strip strip = {.state = band.state};
  for (size_t item = 0; item < band.items; item++) {
    size_t left = band.width;
    strip.input = band.input + item * band.input_pitch;
    strip.output = output + item * output_pitch;
    SIMD_UNROLLED
    for (int stage = 0; stage < 3; stage++) {
      if (stage == 1 && (!shape.has_pairs || most <= 2)) continue;
      if (stage != 0 && SIMD_LANES == 1) continue;
      strip.vectors = stage == 0 ? most : stage == 1 ? 2 : 1;
      strip.is_last = stage == 2;
      while (left >= (strip.is_last ? 1 : strip.vectors * shape.lanes)) {
        const size_t whole = strip.vectors * shape.lanes;
        strip.columns = strip.is_last ? size_min(left, whole) : shape.lanes;
        if (stage != 0 || !shape.only_tails) function(&band, strip, context);
        const size_t done = strip.is_last ? strip.columns : whole;
        left -= done;
        strip.input += done * shape.size;
        strip.output += done * shape.result_size;
        strip.state += whole * shape.state_size;
      }
    }
  }
}

// Visits the strips of line_vectors in an fp32 band, for a loop that must keep 8 offsets in
// registers. A strip's output is the band's in the last band, and otherwise the state.
SIMD_INLINE void for_each_line(const struct lutra_reduce_band* shared, strip_fn* function,
                               void* context) {
  const size_t step = line_vectors * sizeof(vu32), whole = 4 * shared->width / step * step;
  const size_t state_pitch = round_up(4 * shared->width, sizeof(vu32));
  const struct lutra_reduce_band band = {.resumed = shared->resumed};
  for (size_t item = 0; item < shared->items; item++) {
    struct strip strip = {.input = shared->input + item * shared->input_pitch + shared->offsets[0],
                          .state = shared->state + item * state_pitch,
                          .vectors = line_vectors,
                          .columns = SIMD_LANES};
    strip.output =
        shared->output != NULL ? shared->output + item * shared->output_pitch : strip.state;
    for (const char* end = strip.input + whole; strip.input != end;
         strip.input = opaque_address(strip.input + step)) {
      function(&band, strip, context);
      strip.state += step;
      strip.output += step;
    }
  }
}

// Vector i of the strip, in the row at this offset. Lanes past the item's end hold anything.
SIMD_INLINE vsized strip_load(size_t size, const struct lutra_reduce_band* band, struct strip strip,
                              size_t offset, size_t i) {
  const char* address = opaque_address(strip.input + offset) + i * sized_bytes(size);
  return strip.is_last ? sized_load_before(size, address, band->end) : sized_load(size, address);
}
