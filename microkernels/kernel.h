// What a microkernel looks like to its callers. Kernels keep no state, cannot fail, touch only the
// elements that they are given, and expect the default floating-point environment.
#pragma once

#include "include/lutra.h"
#include "microkernels/common.h"
#include "microkernels/sort_kernels.h"

// Enumerator counts, for sizing tables.
enum {
  lutra_element_types = lutra_datatype_quint8 + 1,
  lutra_unary_operators = lutra_unary_tanh + 1,
  lutra_binary_operators = lutra_binary_shift_right_arithmetic + 1,
};

// How a real value becomes a count of quantization steps.
enum lutra_rounding {
  lutra_rounding_reciprocal,     // rne(x * (1 / scale))
  lutra_rounding_quotient,       // rne(x / scale)
  lutra_rounding_quotient_away,  // x / scale, ties away from zero
  lutra_roundings,
};

// The ways to compute a binary operator on 8-bit codes.
enum lutra_method {
  // The default arithmetic, from the fastest to the most general.
  lutra_method_alike,        // All three tensors are quantized alike.
  lutra_method_fixed_point,  // By `linear`, or for multiply by `factor`.
  lutra_method_accurate,     // In fp32, with care for cancellation.
  lutra_method_double,
  // Dequantize, the fp32 operator, quantize by `rounding`.
  lutra_method_float,
  // By `rescale`.
  lutra_method_tvm,
  lutra_method_tflite,
  lutra_methods,
};

// Multiplies by multiplier * 2^(left_shift - 32), and rounds off right_shift bits.
struct lutra_rescale {
  int32_t multiplier, left_shift, right_shift;
};

// One channel's quantization: operand b of the per-channel kernels, whose datatype is given as
// int64.
struct lutra_channel {
  // The scale, or its inverse for lutra_rounding_reciprocal.
  float scale;
  // Counted from the datatype's lowest code.
  uint8_t zero_point, min, max, unused;
};

// The bits of the largest finite magnitudes on each side of zero.
struct lutra_reach {
  uint32_t below, above;
};

enum { lutra_most_weight = (1 << 21) - (1 << 14) };

struct lutra_kernel_params {
  // Of the 8-bit operands. The limits are spelled out: (0, 0) is not the whole range here.
  struct lutra_quantization_params a, b, y;
  union {
    // elu's alpha, leaky_relu's slope, or what takes a product of steps to the output's.
    float factor;
    // The lower and the upper bound, in the kernel's datatype.
    union {
      uint32_t bits32[2];
      uint16_t bits16[2];
    } clamp;
    // What to add to a value, in output steps, to be sure of passing it.
    float margin;
    // See u8_affine. The flips take signed codes to unsigned ones and back.
    struct {
      int16_t origin, prescale, multipliers[2], offset;
      uint8_t min, max, input_flip, output_flip;
    } affine;
    // (bias + a * weights[0] + b * weights[1]) >> shift. The shift is from 19 to 21, the weights
    // are from 0 to lutra_most_weight, and the bias is a multiple of 128 within +-2^29.
    struct {
      int32_t weights[2], bias, shift;
    } linear;
    struct {
      struct lutra_rescale a, b, y;
    } rescale;
    enum lutra_rounding rounding;
    enum lutra_binary_operator operation;
    // What a fill kernel writes, in the low bits.
    uint32_t constant;
    struct lutra_key_format keys;
    uint8_t table[256];
  };
};

// What an elementwise kernel is told of its operands.
enum {
  // A binary kernel's operand is one element for each row.
  lutra_repeats_a = 1,
  lutra_repeats_b = 2,
  // The operand is not in a near cache, and goes on after these elements.
  lutra_prefetches_a = 4,
  lutra_prefetches_b = 8,
  lutra_prefetches_y = 16,
  // y may bypass the caches. Other threads are then sure to see it only after a store fence.
  lutra_streams_y = 32,
};

struct lutra_rows {
  // At least 1.
  size_t count;
  // In bytes, from one row to the next.
  size_t a_stride, b_stride, y_stride;
  unsigned hints;
};

static const struct lutra_rows lutra_one_row = {1, 0, 0, 0, 0};

// y[i] = f(a[i], b[i]) for i < count, in each row. A unary kernel ignores b, and what repeats. y
// may be a or b.
typedef void lutra_elementwise_fn(size_t count, const void* a, const void* b, void* y,
                                  const struct lutra_kernel_params* params,
                                  const struct lutra_rows* rows);

// Writes `rows` dense rows of `columns` elements to `tile`. The strides count bytes, and
// column_stride is 0 or element_size. May overwrite lutra_tile_slack bytes after the last row.
typedef void lutra_gather_fn(size_t rows, size_t columns, size_t element_size, const void* source,
                             size_t row_stride, size_t column_stride, void* tile);

// The reverse, to rows whose elements are adjacent.
typedef void lutra_scatter_fn(size_t rows, size_t row_size, const void* tile, void* destination,
                              size_t row_stride);

// Steps, in bytes.
struct lutra_strides {
  size_t row, column;
};

// Copies a matrix between any two layouts. It is quickest where one has adjacent columns and the
// other adjacent rows.
typedef void lutra_transpose_fn(size_t rows, size_t columns, size_t element_size,
                                const void* source, struct lutra_strides from, void* destination,
                                struct lutra_strides to);

// Widens `reach` to take in the finite ones of `count` floats.
typedef void lutra_range_fn(size_t count, const void* x, struct lutra_reach* reach);

enum { lutra_tile_slack = 128 };

// Which member of a kernel's union is set.
enum lutra_signature {
  lutra_signature_elementwise,
  lutra_signature_gather,
  lutra_signature_scatter,
  lutra_signature_transpose,
  lutra_signature_range,
  lutra_signature_least_keys,
  lutra_signature_key_range,
  lutra_signature_collect,
  lutra_signature_tally,
  lutra_signature_partition,
  lutra_signature_sort_short,
  lutra_signature_argsort_short,
  lutra_signature_search,
};

struct lutra_kernel {
  union {
    lutra_elementwise_fn* elementwise;
    lutra_gather_fn* gather;
    lutra_scatter_fn* scatter;
    lutra_transpose_fn* transpose;
    lutra_range_fn* range;
    lutra_least_keys_fn* least_keys;
    lutra_key_range_fn* key_range;
    lutra_collect_fn* collect;
    lutra_tally_fn* tally;
    lutra_partition_fn* partition;
    lutra_sort_short_fn* sort_short;
    lutra_argsort_short_fn* argsort_short;
    lutra_search_fn* search;
  };
  // NULL where there is no kernel.
  const char* name;
  // Each operand's lutra_datatype and element size; 0 for an operand that is not used.
  uint8_t a_type, b_type, y_type;
  uint8_t a_size, b_size, y_size;
  // The time per element, roughly, where copying a byte takes 1. It decides when threads pay.
  uint16_t cost;
  uint8_t signature;
  // How many 32-bit lanes its vectors have.
  uint8_t lanes;
  // Its place in `struct lutra_kernels`.
  uint16_t slot;
};

// A slot for each row of microkernels/kernels.bzl. Arrays are indexed by enumerator.
struct lutra_kernels {
  struct lutra_kernel unary[lutra_unary_operators][lutra_element_types];
  // From a float type to an 8-bit one is `quantize`, between 8-bit types a table, and to the same
  // type `copy`.
  struct lutra_kernel convert[lutra_element_types][lutra_element_types];
  struct lutra_kernel quantize[lutra_roundings][lutra_element_types][lutra_element_types];
  struct lutra_kernel channel_quantize[lutra_roundings][lutra_element_types][lutra_element_types];
  struct lutra_kernel channel_dequantize[lutra_element_types][lutra_element_types];
  struct lutra_kernel range[lutra_element_types];
  struct lutra_kernel binary[lutra_binary_operators][lutra_element_types];
  // For quint8 and qint8, in that order. Only the arithmetic operators, up to pow, take them.
  struct lutra_kernel binary_codes[lutra_methods][lutra_binary_pow + 1][2];
  // The second affine kernel has two slopes, and the first uses only the upper one.
  struct lutra_kernel lut, affine[2];
  struct lutra_kernel code_bound[lutra_element_types];
  struct lutra_kernel gather, scatter, transpose;
  // By an element's size / 2. The second row of load_keys merges equal floats.
  struct lutra_kernel copy[3], fill[3], load_keys[2][3], store_keys[3], least_keys[3], search[3];
  struct lutra_kernel widen_indices, key_range, collect, tally, partition, sort_short,
      argsort_short;
};

enum { lutra_kernel_slots = sizeof(struct lutra_kernels) / sizeof(struct lutra_kernel) };

union lutra_kernel_table {
  struct lutra_kernels by_name;
  struct lutra_kernel by_slot[lutra_kernel_slots];
};
