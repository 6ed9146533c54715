// The operators that quantize by block or by row: their arguments, their calls, and what they give.
#pragma once

#include <string>

#include "test/support/ordering_reference.h"

namespace lutra::test {

// From the first element to the last.
inline size_t SpanOfRows(size_t rows, size_t channels, size_t stride) {
  return rows == 0 || channels == 0 ? 0 : (rows - 1) * stride + channels;
}

struct Blockwise {
  lutra_datatype input, output, scale_type;
  size_t block_size;
  Shape shape = {};
  int32_t axis = -1;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const;
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const;
  static lutra_status Setup(lutra_operator_t op, void* workspace, const void* x, const void* scales,
                            const void* zero_points, void* y);
  lutra_status RunEagerly(const void* x, const void* scales, const void* zero_points, void* y,
                          pthreadpool_t pool) const;

  [[nodiscard]] lutra_datatype ScaledType() const { return IsFloat(input) ? output : input; }
  [[nodiscard]] size_t BlockCount() const;
  // Without zero points, they are 0.
  [[nodiscard]] Bits Expected(size_t element, const void* x, const void* scales,
                              const void* zero_points) const;
};

inline constexpr lutra_block_format kBlockFormats[] = {
    lutra_block_format_q8_0, lutra_block_format_q4_0, lutra_block_format_mxfp4};

struct Blocks {
  bool quantizes;
  lutra_block_format format;
  lutra_datatype datatype;
  size_t rows = 0, channels = 0, stride = channels;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const;
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const;
  lutra_status Setup(lutra_operator_t op, void* workspace, const void* x, void* y) const;
  lutra_status RunEagerly(const void* x, void* y, pthreadpool_t pool) const;

  [[nodiscard]] size_t PackedSize() const;
  [[nodiscard]] size_t Span() const { return SpanOfRows(rows, channels, stride); }
  // Describes the first wrong block, or is empty.
  [[nodiscard]] std::string FindFault(const uint8_t* floats, const uint8_t* packed) const;
};

struct QuantizeRows {
  lutra_datatype input, output;
  lutra_scheme scheme = lutra_scheme_asymmetric;
  uint32_t flags = 0;
  size_t rows = 0, channels = 0, input_stride = channels, output_stride = channels;
  int32_t quant_min = 0, quant_max = 0;

  lutra_status Create(lutra_operator_t* op) const;
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const;
  static lutra_status Setup(lutra_operator_t op, void* workspace, const void* x, void* y,
                            void* quantization, void* sums);
  lutra_status RunEagerly(const void* x, void* y, void* quantization, void* sums,
                          pthreadpool_t pool) const;

  [[nodiscard]] size_t Span(size_t stride) const { return SpanOfRows(rows, channels, stride); }
  // The elements of the parameters, and of the sums.
  [[nodiscard]] size_t Records() const {
    return rows != 0 && (flags & LUTRA_FLAG_PAD_FOR_XNNPACK) != 0 ? rows + 15 : rows;
  }
  // The parameters are held to lutra_run_choose_quantization_nc's, which has tests of its own.
  [[nodiscard]] std::string FindFault(const void* x, const void* y, const void* quantization,
                                      const void* sums) const;
};

}  // namespace lutra::test
