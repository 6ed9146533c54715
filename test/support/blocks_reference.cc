#include "test/support/blocks_reference.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

constexpr size_t kBlock = 32;
using Floats = std::array<float, kBlock>;

constexpr float kDoubledFp4[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

size_t BlockSize(lutra_block_format format) {
  return format == lutra_block_format_q8_0 ? 34 : format == lutra_block_format_q4_0 ? 18 : 17;
}

float ScaleOfExponent(int exponent) { return std::ldexp(1.0f, exponent - 128); }

int NearestFp4(float x, float scale) {
  int best = 0;
  for (int code = 1; code < 16; code++) {
    if (std::fabs(scale * kDoubledFp4[code] - x) < std::fabs(scale * kDoubledFp4[best] - x))
      best = code;
  }
  return best;
}

Bytes QuantizeBlock(lutra_block_format format, const Floats& x) {
  const bool is_finite =
      std::all_of(x.begin(), x.end(), [](float each) { return std::isfinite(each); });
  const float extreme = *std::max_element(
      x.begin(), x.end(), [](float a, float b) { return std::fabs(a) < std::fabs(b); });
  std::array<int, kBlock> codes = {};
  Bytes bytes;
  if (format == lutra_block_format_mxfp4) {
    int exponent = is_finite ? 0 : 255;
    if (is_finite && extreme != 0)
      exponent =
          (static_cast<int>(std::floor(static_cast<float>(std::log2(std::fabs(double{extreme}))))) +
           125) &
          255;
    bytes = {static_cast<uint8_t>(exponent)};
    for (size_t i = 0; i < kBlock; i++)
      codes[i] = is_finite ? NearestFp4(x[i], ScaleOfExponent(exponent)) : 7;
  } else {
    const bool has_bytes = format == lutra_block_format_q8_0;
    const float scale = has_bytes ? std::fabs(extreme) / 127 : extreme / -8;
    const float inverse = scale == 0 ? 0 : 1 / scale;
    bytes = Pack(kFp16, {BitsOf(kFp16, is_finite ? scale : NAN)});
    for (size_t i = 0; is_finite && std::isfinite(inverse) && i < kBlock; i++) {
      const float steps = x[i] * inverse;
      codes[i] = has_bytes ? static_cast<int>(steps + std::copysign(0.5, steps))
                           : std::min(static_cast<int>(steps + 8.5f), 15);
    }
  }
  for (size_t i = 0; bytes.size() < BlockSize(format); i++)
    bytes.push_back(static_cast<uint8_t>(
        format == lutra_block_format_q8_0 ? codes[i] : codes[i] + 16 * codes[i + 16]));
  return bytes;
}

float DequantizeElement(lutra_block_format format, const uint8_t* block, size_t i) {
  if (format == lutra_block_format_mxfp4)
    return ScaleOfExponent(block[0]) * kDoubledFp4[block[1 + i % 16] >> i / 16 * 4 & 15];
  const auto scale = static_cast<float>(ValueOf(kFp16, LoadBits(kFp16, block, 0)));
  if (format == lutra_block_format_q8_0)
    return scale * static_cast<float>(ValueOf(kQint8, block[2 + i]));
  return scale * static_cast<float>((block[2 + i % 16] >> i / 16 * 4 & 15) - 8);
}

size_t BlocksAlongAxis(const Blockwise& job) {
  const size_t length = job.shape[AxisOf(job.shape, job.axis)];
  return length == 0 ? 0 : (length - 1) / job.block_size + 1;
}

}  // namespace

size_t Blockwise::BlockCount() const {
  Shape blocks = shape;
  blocks[AxisOf(shape, axis)] = BlocksAlongAxis(*this);
  return Count(blocks);
}

Bits Blockwise::Expected(size_t element, const void* x, const void* scales,
                         const void* zero_points) const {
  const size_t length = shape[AxisOf(shape, axis)];
  const size_t inner = Count({shape.data() + AxisOf(shape, axis) + 1, shape.data() + shape.size()});
  const size_t outer = element / inner / length, along = element / inner % length;
  const size_t block =
      (outer * BlocksAlongAxis(*this) + along / block_size) * inner + element % inner;
  lutra_quantization_params codes = {
      0, static_cast<float>(ValueOf(scale_type, LoadBits(scale_type, scales, block))), 0, 0};
  if (zero_points != nullptr)
    codes.zero_point =
        static_cast<int32_t>(ValueOf(ScaledType(), LoadBits(ScaledType(), zero_points, block)));
  return Narrow(output, Widen(input, LoadBits(input, x, element), codes), codes,
                FlagsOfChannel(flags));
}

size_t Blocks::PackedSize() const { return rows * channels / kBlock * BlockSize(format); }

std::string Blocks::FindFault(const uint8_t* floats, const uint8_t* packed) const {
  for (size_t block = 0; block < rows * channels / kBlock; block++, packed += BlockSize(format)) {
    const size_t first = block * kBlock / channels * stride + block * kBlock % channels;
    Floats x;
    bool is_right = true;
    for (size_t i = 0; i < kBlock; i++) {
      const Bits bits = LoadBits(datatype, floats, first + i);
      x[i] = static_cast<float>(ValueOf(datatype, bits));
      if (!quantizes)
        is_right &=
            SameElement(datatype, bits, BitsOf(datatype, DequantizeElement(format, packed, i)));
    }
    if (quantizes) is_right = QuantizeBlock(format, x) == Bytes(packed, packed + BlockSize(format));
    if (!is_right) return "block " + std::to_string(block);
  }
  return "";
}

std::string QuantizeRows::FindFault(const void* x, const void* y, const void* quantization,
                                    const void* sums) const {
  std::vector<lutra_quantization_params> chosen(rows);
  const uint32_t arithmetic = flags & ~LUTRA_FLAG_PAD_FOR_XNNPACK;
  if (lutra_run_choose_quantization_nc(
          input, output, scheme, quant_min, quant_max, lutra_granularity_per_row, arithmetic, rows,
          channels, input_stride, nullptr, x, chosen.data()) != lutra_status_success)
    return lutra_last_error();
  for (size_t record = 0; record < Records(); record++) {
    const size_t row = std::min(record, rows - 1);
    const lutra_row_quantization actual =
        static_cast<const lutra_row_quantization*>(quantization)[record];
    bool is_right =
        actual.zero_point == chosen[row].zero_point && actual.scale == chosen[row].scale;
    double sum = 0;
    for (size_t i = 0; i < channels; i++) {
      const Bits code = LoadBits(output, y, row * output_stride + i);
      is_right &=
          code == Narrow(output, Widen(input, LoadBits(input, x, row * input_stride + i), {}),
                         chosen[row], arithmetic);
      sum += ValueOf(output, code);
    }
    if (!is_right ||
        (sums != nullptr && static_cast<const float*>(sums)[record] != static_cast<float>(sum)))
      return "row " + std::to_string(record);
  }
  return "";
}

}  // namespace lutra::test
