// What the kernels of convolution look like to their callers. Strides and pitches count bytes.
#pragma once

#include "microkernels/matmul/kernels.h"

// Each has the function type of its name. For Winograd's, the variant is the side of a tile.
enum lutra_convolution_operation {
  lutra_convolution_depthwise,
  lutra_convolution_stack_rows,
  lutra_convolution_winograd_weights,
  lutra_convolution_winograd_input,
  lutra_convolution_winograd_output,
  lutra_convolution_peaks,
  lutra_convolution_code_winograd_weights,
  lutra_convolution_code_winograd_input,
  lutra_convolution_code_winograd_output,
};

// ---- Depthwise: each output channel comes from the same input channel alone ----
//
// Its input is fp32, codes or stacks. A stack is a 32-bit word with one channel's codes from four
// rows of the image, so that one dot product takes a column of taps. Where an ISA has no exact
// product of bytes, it has two rows, in int16. Stacks have the datatype bits32, and the depth of
// their kernel's tile is their height.

enum { lutra_stack_size = 4 };

struct lutra_stacking {
  // Each row's first pixel, or NULL for a row of padding.
  const char* rows[lutra_stack_size];
  size_t channels, stride;
  // In pixels: the padding before those that are read, and after them.
  size_t before, pixels, after;
  // Of the codes once they are signed. `flip` is as in lutra_grouping.
  int32_t zero_point;
  uint8_t flip;
  // Dense, with room for lutra_strip_columns more stacks.
  char* stacks;
};

typedef void lutra_stack_rows_fn(const struct lutra_stacking* stacking);

// One of the window's positions, for a run of output pixels.
struct lutra_tap {
  // What the first pixel reads, and the distance to what the next one does.
  const char* input;
  size_t pitch;
  // One for each channel: fp32, or for codes the int32 steps from the zero point, or a stack of
  // such steps.
  const char* weights;
};

struct lutra_depthwise {
  size_t pixels, channels, tap_count;
  const struct lutra_tap* taps;
  // If the taps come in evenly spaced threes, and a pitch is 1 or 2 of those spaces, that number.
  // Otherwise 0.
  size_t slide;
  // A pixel to read for the first pixel's first tap of each three, and for the last pixel's last
  // one, or NULL. They need a slide, a kernel whose tile has several rows, and at least that tile's
  // rows and columns as pixels and channels.
  const char *first_padding, *last_padding;
  // The input's, if it has codes. For stacks it is as in lutra_stacking.
  int32_t zero_point;
  // Floats get the bias and the clamp. Codes give int32 sums, or if asked what lutra_finish_codes
  // would make of them. Stacks need the terms' `sums`.
  const struct lutra_column_terms* terms;
  bool gives_codes;
  char* output;
  size_t output_stride;
};

typedef void lutra_depthwise_fn(const struct lutra_depthwise* run);

// ---- Winograd's method for 3 x 3 windows, in fp32 ----
//
// A tile is a square of 2 x 2 or 4 x 4 output pixels. Its input, which is 2 pixels wider, and the
// weights are each transformed to that many "points". Each point is then a matrix product of its
// own, and the products are transformed back.

enum { lutra_most_winograd_points = 36 };

// From the nine taps of a panel, which has `channels` lines for each, to a panel for each point.
// `norms` gets each column's sum of magnitudes, and after those its sum of squares.
typedef void lutra_winograd_weights_fn(enum lutra_datatype type, size_t channels, const char* panel,
                                       char* points, size_t point_stride, float* norms);

// The pixels are in row-major order, and have at least a vector of channels.
typedef void lutra_winograd_input_fn(size_t channels, const char* const pixels[], char* points,
                                     size_t point_stride);

struct lutra_winograd_output {
  // Each point's sums, for whole panels of columns.
  const char* points;
  size_t point_stride;
  // The part of the tile that is in the image, and its channels.
  size_t height, width, columns;
  // Floats get the bias and the clamp. Codes give int32 sums, for whole vectors of columns.
  const struct lutra_column_terms* terms;
  char* output;
  size_t row_stride, pixel_stride;
};

typedef void lutra_winograd_output_fn(const struct lutra_winograd_output* tile);

// The bits of each pixel's largest magnitude, or of a NaN. A pixel has at least a vector of
// channels.
typedef void lutra_peaks_fn(size_t pixels, size_t channels, const char* input, size_t stride,
                            uint32_t* peaks);

// ---- The same for codes, in pairs, where it is exact ----

// The magnitude of a window's sum must be below this.
static inline uint32_t winograd_sum_limit(size_t side) { return side == 2 ? 1u << 29 : 1u << 25; }

// From a strip of bytes with nine taps to a strip of pairs for each point, one after another. A
// tap has a multiple of lutra_pair_unit_depth channels.
typedef void lutra_code_winograd_weights_fn(const struct lutra_strip* taps, char* points);

// As for floats, with at least half a vector of bytes. `flip` is as in lutra_grouping.
typedef void lutra_code_winograd_input_fn(size_t channels, const char* const pixels[], char* points,
                                          size_t point_stride, uint8_t flip, int32_t zero_point);

typedef lutra_winograd_output_fn lutra_code_winograd_output_fn;
