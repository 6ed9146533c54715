// What a map kernel looks like to its callers. It computes each element of its output y from the
// elements at the same place in up to three inputs: a, b and c.
#pragma once

#include "microkernels/kernel.h"

enum { lutra_most_kernel_inputs = 3 };

// How a real value becomes a count of quantization steps. The last is for converting to an integer.
enum lutra_rounding {
  lutra_rounding_reciprocal,       // rne(x * (1 / scale))
  lutra_rounding_reciprocal_away,  // x * (1 / scale), ties away from zero
  lutra_rounding_quotient,         // rne(x / scale)
  lutra_rounding_quotient_away,    // x / scale, ties away from zero
  lutra_rounding_toward_zero,
};

// Multiplies by multiplier * 2^(left_shift - 32), and rounds off right_shift bits.
struct lutra_rescale {
  int32_t multiplier, left_shift, right_shift;
};

// How an element becomes a key, the int32 that it is ordered by. With the element in the top bits
// of x, the key is ((x ^ (x < 0 ? fold : 0)) - offset), shifted down to the element's width, XOR
// flip. Each element has a key of its own, unless equals are merged.
struct lutra_key_format {
  uint32_t fold, offset;
  // 0 or -1, which reverses the order.
  int32_t flip;
  // Before the flip, merging lowers keys to nan_key, and turns the first zero into the second.
  int32_t nan_key, zero_keys[2];
};

enum { lutra_most_weight = (1 << 21) - (1 << 14) };

// Which member of the union below a kernel reads. Tests draw its parameters by this.
enum lutra_reads {
  lutra_reads_nothing = 1,
  lutra_reads_factor,
  lutra_reads_product_factor,
  lutra_reads_clamp,
  lutra_reads_margin,
  lutra_reads_affine,
  lutra_reads_linear,
  lutra_reads_tvm_rescale,
  lutra_reads_tflite_sum_rescale,
  lutra_reads_tflite_product_rescale,
  lutra_reads_rounding,
  lutra_reads_real,
  lutra_reads_composed,
  lutra_reads_constant,
  lutra_reads_keys,
  lutra_reads_table,
};

struct lutra_kernel_params {
  // Of the operands that take a scale. The limits are spelled out: (0, 0) is not the whole range
  // here. A small float's quant_max is the bits that an overflow gives.
  struct lutra_quantization_params a, b, y;
  union {
    // elu's alpha, or leaky_relu's slope.
    float factor;
    // The factors that take a product of steps, and a's steps alone, to the output's steps. Each is
    // from 2^-30 to 2^10.
    float product_factor[2];
    // The lower and the upper bound, in the kernel's datatype.
    union {
      uint64_t bits64[2];
      uint32_t bits32[2];
      uint16_t bits16[2];
    } clamp;
    // A bound on a value's error, in output steps: positive for an upper bound, negative for a
    // lower.
    float margin;
    // See u8_affine. The flips take signed codes to unsigned ones and back.
    struct {
      int16_t origin, prescale, multipliers[2], offset;
      uint8_t min, max, input_flip, output_flip;
    } affine;
    // (bias + a * weights[0] + b * weights[1]) >> shift. The shift is from 19 to 21, the weights
    // are from 0 to lutra_most_weight, and the bias is a multiple of 128 that is less than 2^29
    // from 0.
    struct {
      int32_t weights[2], bias, shift;
    } linear;
    struct {
      struct lutra_rescale a, b, y;
    } rescale;
    enum lutra_rounding rounding;
    // A binary operator in double, and whether it sees its inputs rounded to fp32.
    struct {
      double (*function)(double a, double b);
      bool jumps;
    } real;
    // To fp32, the operator, and from fp32. One that is not needed is NULL. With a single input,
    // each has the first bytes of its own union in `arguments`.
    struct {
      const struct lutra_kernel *widen, *operate, *narrow;
      uint32_t arguments[2];
    } composed;
    // What a fill kernel writes, in the low bits.
    uint64_t constant;
    struct lutra_key_format keys;
    uint8_t table[256];
  };
};

// What a kernel is told of its operands. Those of b and c are a's, shifted left by 1 and 2.
enum {
  // The input is one element for each row. A kernel with a single input ignores this.
  lutra_repeats_a = 1,
  lutra_repeats_b = 2,
  lutra_repeats_c = 4,
  // The operand is not in L1 or L2, and continues after these elements.
  lutra_prefetches_a = 8,
  lutra_prefetches_b = 16,
  lutra_prefetches_c = 32,
  lutra_prefetches_y = 64,
  // y may bypass the caches. Other threads are then sure to see it only after a store fence.
  lutra_streams_y = 128,
};

struct lutra_rows {
  // At least 1.
  size_t count;
  // In bytes, from one row to the next.
  size_t a_stride, b_stride, c_stride, y_stride;
  unsigned hints;
};

static const struct lutra_rows lutra_one_row = {1, 0, 0, 0, 0, 0};

// y[i] = f(a[i], b[i], c[i]) for i < count, in each row. It ignores the inputs that it lacks. y may
// be an input that has its element size.
typedef void lutra_map_fn(size_t count, const void* a, const void* b, const void* c, void* y,
                          const struct lutra_kernel_params* params, const struct lutra_rows* rows);

static inline lutra_map_fn* map_function(const struct lutra_kernel* kernel) {
  return (lutra_map_fn*)kernel->function;
}

// For one row, and a kernel with one input.
static inline void map_dense(const struct lutra_kernel* kernel, size_t count, const void* a,
                             void* y, const struct lutra_kernel_params* params) {
  map_function(kernel)(count, a, NULL, NULL, y, params, &lutra_one_row);
}
