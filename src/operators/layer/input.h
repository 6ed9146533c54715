// Brings a row of a layer's input to the form that the tiles read: fp32, or groups of codes.
#pragma once

#include "microkernels/blocks/kernels.h"
#include "microkernels/range/kernels.h"
#include "src/operators/weights/reader.h"

struct lutra_layer_input {
  enum lutra_datatype datatype;
  enum lutra_quantize_input quantize;
  // To fp32, or when quantizing by rows to codes. NULL if there is nothing to convert.
  const struct lutra_kernel* convert;
  lutra_range_fn* range;
  lutra_quantize_activations_fn* quantize_blocks;
  // Of an input of codes, once they are signed.
  struct lutra_row_terms terms;
};

// Checks the layer's input, and chooses the reader that goes with it.
enum lutra_status lutra_init_layer_input(struct lutra_layer_input* input,
                                         struct lutra_weights_reader* reader,
                                         const struct lutra_target* target,
                                         const struct lutra_weights* weights,
                                         const struct lutra_layer* layer);

// A row of codes ends in its lutra_row_terms, at this offset.
static inline size_t row_terms_offset(const struct lutra_weights_reader* reader) {
  return activations_size(reader, reader->weights->depth);
}

// Whether the tiles can read these rows of the input where they are.
static inline bool are_plain_rows(enum lutra_datatype datatype,
                                  const struct lutra_weights_reader* reader, const char* first,
                                  size_t stride) {
  return datatype == lutra_datatype_qint8 && reader->grouping.is_plain &&
         reader->weights->depth % lutra_plain_unit_depth == 0 &&
         ((uintptr_t)first | stride) % sizeof(uint32_t) == 0;
}

// One quantization for all these rows of floats. A NaN or an infinity gives `terms` a scale of NaN.
struct lutra_quantization_params lutra_choose_for_rows(const struct lutra_layer_input* input,
                                                       size_t rows, size_t depth,
                                                       const char* source, size_t stride,
                                                       struct lutra_row_terms* terms);

// Some rows of the input, and where the first goes.
struct lutra_input_rows {
  size_t count;
  const char* source;
  size_t source_stride;
  char* row;
  size_t row_size;
  // Whether the tiles will read the source, so that a row needs only its terms.
  bool is_source_plain;
};

void lutra_load_layer_rows(const struct lutra_layer_input* input,
                           const struct lutra_weights_reader* reader, struct lutra_input_rows rows);
