#include "test/support/blocks_reference.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "test/support/inputs.h"
#include "test/support/quantized_reference.h"

namespace lutra::test {
namespace {

constexpr size_t kBlock = 32;
using Floats = std::array<float, kBlock>;

constexpr float kDoubledFp4[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

size_t BlockSize(lutra_block_format format) {
  constexpr size_t kSizes[] = {34, 18, 17, 20, 22, 24, 144, 176, 210, 18, 136};
  return kSizes[format];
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

float HalfAt(const uint8_t* bytes) {
  return static_cast<float>(ValueOf(kFp16, bytes[0] | bytes[1] << 8));
}

// Of 32 elements in 16 bytes.
int Nibble(const uint8_t* bytes, size_t i) { return bytes[i % 16] >> i / 16 * 4 & 15; }
int Bit(const uint8_t* bytes, size_t i) { return bytes[i / 8] >> i % 8 & 1; }

QuantizedElement DecodeKElement(const uint8_t* block, size_t i, bool has_fifth_bits) {
  const size_t j = i / 32;
  const uint8_t* packed = block + 4;
  const int scale = j < 4 ? packed[j] % 64 : packed[j + 4] % 16 + packed[j - 4] / 64 * 16;
  const int minimum = j < 4 ? packed[j + 4] % 64 : packed[j + 4] / 16 + packed[j] / 64 * 16;
  const uint8_t both = block[(has_fifth_bits ? 48 : 16) + i / 64 * 32 + i % 32];
  const int fifth = has_fifth_bits ? block[16 + i % 32] >> j & 1 : 0;
  return {(j % 2 == 0 ? both % 16 : both / 16) + 16 * fifth,
          HalfAt(block) * static_cast<float>(scale),
          -(HalfAt(block + 2) * static_cast<float>(minimum))};
}

size_t BlocksAlongAxis(const Blockwise& job) {
  const size_t length = job.shape[AxisOf(job.shape, job.axis)];
  return length == 0 ? 0 : (length - 1) / job.block_size + 1;
}

}  // namespace

size_t BlockElements(lutra_block_format format) { return BlockSize(format) > 100 ? 256 : 32; }

QuantizedElement DecodeElement(lutra_block_format format, const uint8_t* blocks, size_t index) {
  constexpr int kLevels[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                             1,    13,   25,  38,  53,  69,  89,  113};
  const uint8_t* block = blocks + index / BlockElements(format) * BlockSize(format);
  const size_t i = index % BlockElements(format);
  switch (format) {
    case lutra_block_format_q8_0:
      return {static_cast<int8_t>(block[2 + i]), HalfAt(block)};
    case lutra_block_format_q4_0:
      return {Nibble(block + 2, i) - 8, HalfAt(block)};
    case lutra_block_format_mxfp4:
      return {static_cast<int>(kDoubledFp4[Nibble(block + 1, i)]), ScaleOfExponent(block[0])};
    case lutra_block_format_q4_1:
      return {Nibble(block + 4, i), HalfAt(block), HalfAt(block + 2)};
    case lutra_block_format_q5_0:
      return {Nibble(block + 6, i) + 16 * Bit(block + 2, i) - 16, HalfAt(block)};
    case lutra_block_format_q5_1:
      return {Nibble(block + 8, i) + 16 * Bit(block + 4, i), HalfAt(block), HalfAt(block + 2)};
    case lutra_block_format_q6_k: {
      const int low = block[i / 128 * 64 + i % 64] >> i % 128 / 64 * 4 & 15;
      const int high = block[128 + i / 128 * 32 + i % 32] >> i % 128 / 32 * 2 & 3;
      return {low + 16 * high - 32,
              HalfAt(block + 208) * static_cast<float>(static_cast<int8_t>(block[192 + i / 16]))};
    }
    case lutra_block_format_iq4_nl:
      return {kLevels[Nibble(block + 2, i)], HalfAt(block)};
    case lutra_block_format_iq4_xs: {
      const int scale = (block[4 + i / 64] >> i / 32 % 2 * 4 & 15) +
                        16 * Bit(block + 2, i / 32 * 2) + 32 * Bit(block + 2, i / 32 * 2 + 1);
      return {kLevels[Nibble(block + 8 + i / 32 * 16, i % 32)],
              HalfAt(block) * static_cast<float>(scale - 32)};
    }
    default:
      return DecodeKElement(block, i, format == lutra_block_format_q5_k);
  }
}

void SetBlockScales(lutra_block_format format, Bytes* blocks, uint64_t seed) {
  Random random(seed);
  for (size_t first = 0; first < blocks->size(); first += BlockSize(format)) {
    uint8_t* block = blocks->data() + first;
    if (format == lutra_block_format_mxfp4) *block = static_cast<uint8_t>(random.Between(118, 123));
    const size_t halves = format == lutra_block_format_mxfp4       ? 0
                          : DecodeElement(format, block, 0).offset ? 2
                                                                   : 1;
    for (size_t i = 0; i < halves; i++) {
      const float scale = random.Scale(-12, -8);
      StoreBits(kFp16, block + (format == lutra_block_format_q6_k ? 208 : 0), i,
                BitsOf(kFp16, random.Next() % 2 ? scale : -scale));
    }
  }
}

Bytes RandomBlocks(lutra_block_format format, size_t elements, uint64_t seed) {
  Random random(seed);
  Bytes blocks(elements / BlockElements(format) * BlockSize(format));
  for (uint8_t& byte : blocks) byte = static_cast<uint8_t>(random.Next() >> 8);
  SetBlockScales(format, &blocks, seed);
  return blocks;
}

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

size_t Blocks::PackedSize() const {
  return rows * channels / BlockElements(format) * BlockSize(format);
}

std::string Blocks::FindFault(const uint8_t* floats, const uint8_t* packed) const {
  for (size_t block = 0; block < rows * channels / kBlock; block++) {
    const size_t first = block * kBlock / channels * stride + block * kBlock % channels;
    Floats x;
    bool is_right = true;
    for (size_t i = 0; i < kBlock; i++) {
      const Bits bits = LoadBits(datatype, floats, first + i);
      x[i] = static_cast<float>(ValueOf(datatype, bits));
      if (!quantizes)
        is_right &= SameElement(
            datatype, bits,
            BitsOf(datatype, DecodeElement(format, packed, block * kBlock + i).Value()));
    }
    if (quantizes)
      is_right = QuantizeBlock(format, x) == Bytes(packed + block * BlockSize(format),
                                                   packed + (block + 1) * BlockSize(format));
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
