// Depthwise convolution. Each sum takes the taps in order, as a matrix product would.
#pragma once

#include "microkernels/convolution/stacks.h"
#include "microkernels/loops/cursor.h"
#include "microkernels/matmul/float_results.h"
#include "microkernels/matmul/integer_results.h"

enum {
  most_pixels = SIMD_LANES == 1 ? 1 : 8,
  fewer_pixels = SIMD_LANES == 1 ? 1 : 4,
  most_patch_vectors = SIMD_LANES == 1 ? 1 : 4,
};

// The outputs whose sums are in registers at once. All but its place is known to the compiler.
struct patch {
  enum lutra_datatype type;
  size_t pixels, vectors;
  // As in lutra_depthwise. With one, three taps share their loads.
  size_t slide;
  bool is_partial;
  size_t first_pixel, first_channel;
};

SIMD_INLINE vu32 load_channels(struct patch patch, const struct lutra_depthwise* run,
                               const char* address) {
  if (size_of(patch.type) == 4)
    return patch.is_partial ? load_up_to(address, run->channels * 4) : u32_load(address);
  const vu32 x = patch.is_partial ? lanes_load(patch.type, address, run->channels)
                 : patch.type == lutra_datatype_qint8 ? u32_load_i8(address)
                                                      : u32_load_u8(address);
  return x - (uint32_t)run->zero_point;
}

// The sums are the bits of floats too.
SIMD_INLINE vi32 add_product(enum lutra_datatype type, vi32 sum, vu32 x, vu32 weight) {
  if (type == lutra_datatype_bits32) return add_stack_products(sum, x, weight);
  // Or else gcc would regroup the additions, and run out of registers.
  if (!is_float(type))
    return (vi32)KEPT_IN_REGISTER(u32_accumulate_short((vu32)sum, (vi32)x, (vi32)weight));
  return (vi32)f32_bits(f32_fma(f32_from_bits(x), f32_from_bits(weight), f32_from_bits((vu32)sum)));
}

SIMD_INLINE void add_tap(struct patch patch, const struct lutra_depthwise* run,
                         const struct lutra_tap* tap, integer_sums sums) {
  SIMD_UNROLLED
  for (size_t v = 0; v < patch.vectors; v++) {
    const size_t channel = patch.first_channel + v * SIMD_LANES;
    const char* input = tap->input + patch.first_pixel * tap->pitch + channel * size_of(patch.type);
    const vu32 weights = u32_load(tap->weights + channel * 4);
    SIMD_UNROLLED
    for (size_t i = 0; i < patch.pixels; i++) {
      if (i != 0) input = opaque_address(input + tap->pitch);
      sums[i][v] = add_product(patch.type, sums[i][v], load_channels(patch, run, input), weights);
    }
  }
}

// For a patch of one vector. It goes by the middle tap, which has no padding at the run's ends.
SIMD_INLINE void add_three_taps(struct patch patch, const struct lutra_depthwise* run,
                                const struct lutra_tap* taps, integer_sums sums) {
  const size_t offset = patch.first_channel * size_of(patch.type);
  const size_t space = taps[1].pitch / patch.slide, last = (patch.pixels - 1) * patch.slide + 2;
  const bool may_pad = patch.type != lutra_datatype_bits32;
  const bool pads_first = may_pad && patch.first_pixel == 0 && run->first_padding != NULL;
  const bool pads_last =
      may_pad && patch.first_pixel + patch.pixels == run->pixels && run->last_padding != NULL;
  const char* middle = taps[1].input + patch.first_pixel * taps[1].pitch + offset;
  vu32 weights[3];
  SIMD_UNROLLED
  for (size_t t = 0; t < 3; t++) weights[t] = u32_load(taps[t].weights + patch.first_channel * 4);
  const char* input = pads_first ? run->first_padding + offset : middle - space;
  SIMD_UNROLLED
  for (size_t i = 0; i <= last; i++) {
    if (i == 1) input = middle;
    if (i > 1)
      input = opaque_address(i == last && pads_last ? run->last_padding + offset : input + space);
    const vu32 x = KEPT_IN_REGISTER(load_channels(patch, run, input));
    SIMD_UNROLLED
    for (size_t t = 0; t < 3; t++) {
      const size_t pixel = (i - t) / patch.slide;
      if (i >= t && (i - t) % patch.slide == 0 && pixel < patch.pixels)
        sums[pixel][0] = add_product(patch.type, sums[pixel][0], x, weights[t]);
    }
  }
}

// What the sums of a vector of channels start from.
SIMD_INLINE vi32 start_channels(struct patch patch, const struct lutra_depthwise* run,
                                const struct lutra_column_terms* terms, size_t channel) {
  if (is_float(patch.type)) return i32(0);
  const vu32 bias = run->gives_codes ? u32_load(terms->bias + channel * 4) : u32(0);
  if (patch.type != lutra_datatype_bits32) return (vi32)bias;
  return (vi32)(bias -
                u32_load(terms->sums + channel * 4) * (uint32_t)(run->zero_point + stack_raise));
}

SIMD_INLINE void compute_patch(struct patch patch, const struct lutra_depthwise* run,
                               const struct lutra_column_terms* terms) {
  const size_t count = patch.is_partial ? run->channels : SIMD_LANES;
  vi32 sums[most_pixels][most_tile_vectors];
  SIMD_UNROLLED
  for (size_t v = 0; v < patch.vectors; v++) {
    const vi32 start = start_channels(patch, run, terms, patch.first_channel + v * SIMD_LANES);
    SIMD_UNROLLED
    for (size_t i = 0; i < patch.pixels; i++) sums[i][v] = start;
  }
  for (size_t tap = 0; tap < run->tap_count; tap += patch.slide == 0 ? 1 : 3) {
    if (patch.slide == 0) add_tap(patch, run, run->taps + tap, sums);
    if (patch.slide != 0) add_three_taps(patch, run, run->taps + tap, sums);
  }
  if (!is_float(patch.type) && run->gives_codes) {
    write_tile_codes(terms, patch.first_channel, patch.vectors * count,
                     (struct tile){.rows = patch.pixels, .vectors = patch.vectors}, sums,
                     run->output + patch.first_pixel * run->output_stride + patch.first_channel,
                     run->output_stride);
    return;
  }
  SIMD_UNROLLED
  for (size_t v = 0; v < patch.vectors; v++) {
    const size_t channel = patch.first_channel + v * SIMD_LANES;
    const vf32 bias = is_float(patch.type) ? load_bias(terms, channel, count) : f32(0);
    char* output = run->output + patch.first_pixel * run->output_stride + channel * 4;
    SIMD_UNROLLED
    for (size_t i = 0; i < patch.pixels; i++) {
      vu32 y = (vu32)sums[i][v];
      if (is_float(patch.type)) y = f32_bits(add_bias_and_clamp(terms, f32_from_bits(y), bias));
      if (i != 0) output = (char*)opaque_address(output + run->output_stride);
      store_up_to(output, y, count * 4);
    }
  }
}

// Every channel of these pixels. The last patch may overlap the one before.
SIMD_INLINE void compute_pixels(struct patch patch, const struct lutra_depthwise* run,
                                const struct lutra_column_terms* terms) {
  const size_t width = patch.vectors * SIMD_LANES;
  for (size_t channel = 0; channel < run->channels; channel += width) {
    patch.first_channel = patch.is_partial ? 0 : size_min(channel, run->channels - width);
    compute_patch(patch, run, terms);
  }
}

// One vector of channels at a time.
SIMD_INLINE void compute_many_pixels(enum lutra_datatype type, size_t pixels, size_t first,
                                     const struct lutra_depthwise* run,
                                     const struct lutra_column_terms* terms) {
  if (run->slide == 1) {
    compute_pixels((struct patch){type, pixels, 1, 1, false, first, 0}, run, terms);
  } else if (run->slide == 2) {
    compute_pixels((struct patch){type, pixels, 1, 2, false, first, 0}, run, terms);
  } else {
    compute_pixels((struct patch){type, pixels, 1, 0, false, first, 0}, run, terms);
  }
}

SIMD_INLINE void depthwise(enum lutra_datatype type, const struct lutra_depthwise* shared) {
  // The compiler cannot tell that the stores leave the originals alone.
  const struct lutra_depthwise run = *shared;
  const struct lutra_column_terms terms = *run.terms;
  const bool has_patches = run.channels >= SIMD_LANES && run.pixels >= fewer_pixels;
  const bool pads = run.first_padding != NULL || run.last_padding != NULL;
  // A patch of many pixels reads a part of many cache lines, which only pays if its taps share
  // them.
  const bool has_many_channels = run.channels >= (size_t)most_patch_vectors * SIMD_LANES;
  const bool goes_along_channels = has_many_channels && run.slide == 0;
  for (size_t first = 0; first < run.pixels;) {
    const size_t left = run.pixels - first;
    const bool is_alone = !has_patches || (left == 1 && !pads);
    const size_t pixels = is_alone || SIMD_LANES == 1                        ? 1
                          : goes_along_channels                              ? 2
                          : left > fewer_pixels && run.pixels >= most_pixels ? most_pixels
                                                                             : fewer_pixels;
    // Here too the last patch may overlap.
    first = size_min(first, run.pixels - pixels);
    if (SIMD_LANES > 1 && run.channels < SIMD_LANES) {
      compute_pixels((struct patch){type, 1, 1, 0, true, first, 0}, &run, &terms);
    } else if (pixels == 1 && has_many_channels) {
      compute_pixels((struct patch){type, 1, most_patch_vectors, 0, false, first, 0}, &run, &terms);
    } else if (pixels == 1) {
      compute_pixels((struct patch){type, 1, 1, 0, false, first, 0}, &run, &terms);
    } else if (goes_along_channels) {
      compute_pixels((struct patch){type, 2, most_patch_vectors, 0, false, first, 0}, &run, &terms);
    } else if (pixels == fewer_pixels) {
      compute_many_pixels(type, fewer_pixels, first, &run, &terms);
    } else {
      compute_many_pixels(type, most_pixels, first, &run, &terms);
    }
    first += pixels;
  }
}

#define WITH_TYPES_lutra_depthwise_fn(name, function, types) \
  static void name(const struct lutra_depthwise* run) { function((types).a, run); }
