// Copies the caller's weights into their packed form.
#pragma once

#include "src/core/target.h"
#include "src/operators/weights/weights.h"

// It has been checked.
struct lutra_weights_source {
  const char* data;
  bool is_transposed;
  // For GGUF's blocks.
  enum lutra_block_format format;
  // For other codes.
  struct lutra_weight_scales scales;
};

// Element i of dense codes of 4 or 8 bits, or 0 of NULL, as the unsigned code that it is stored as.
static inline uint8_t unsigned_code(enum lutra_datatype datatype, const uint8_t* codes, size_t i) {
  const uint8_t flip = (uint8_t)-lowest_code(datatype);
  if (codes == NULL) return flip;
  return (bits_of(datatype) == 8 ? codes[i] : codes[i / 2] >> i % 2 * 4 & 15) ^ flip;
}

// The weights have their sizes and their memory.
enum lutra_status lutra_fill_weights(const struct lutra_weights* weights,
                                     const struct lutra_weights_source* source,
                                     const struct lutra_target* target, pthreadpool_t threadpool);
