#include "test/support/weights_reference.h"

namespace lutra::test {

std::string WeightsKind::Name() const {
  if (IsGguf()) return lutra_block_format_name(format);
  std::string name = lutra_datatype_name(type);
  if (IsCode(type)) {
    name += block_size != 0 ? "_by_" + std::to_string(block_size)
            : has_one_scale ? "_by_tensor"
                            : "_by_channel";
  }
  return name + (has_zero_points ? "_with_zero_points" : "") + (is_transposed ? "_transposed" : "");
}

lutra_status Weights::Pack(PackedWeights* packed, pthreadpool_t pool) const {
  lutra_weights_t weights = nullptr;
  const lutra_weight_scales given = Scales();
  const uint32_t flags = is_transposed ? LUTRA_FLAG_TRANSPOSE_WEIGHTS : 0;
  const lutra_status status =
      IsGguf() ? lutra_pack_block_weights(format, columns, depth, DataOrNull(data), data.size(),
                                          flags, pool, &weights)
               : lutra_pack_weights(type, columns, depth, DataOrNull(data), data.size(),
                                    IsFloat(type) ? nullptr : &given, flags, pool, &weights);
  packed->reset(weights);
  return status;
}

size_t Weights::Group() const {
  if (IsGguf()) return format == lutra_block_format_q6_k ? 16 : 32;
  return IsByChannel() || block_size % 32 == 0 ? 32 : 16;
}

QuantizedElement Weights::Quantized(size_t column, size_t k) const {
  if (IsGguf()) return DecodeElement(format, data.data(), column * depth + k);
  const size_t block = block_size == 0 ? 0 : k / block_size;
  const size_t place = has_one_scale   ? 0
                       : is_transposed ? block * columns + column
                                       : column * Blocks() + block;
  const double code = ValueOf(
      type, LoadBits(type, data.data(), is_transposed ? k * columns + column : column * depth + k));
  const double zero_point =
      zero_points.empty() ? 0 : ValueOf(type, LoadBits(type, zero_points.data(), place));
  return {static_cast<int>(code - zero_point),
          static_cast<float>(ValueOf(scale_type, LoadBits(scale_type, scales.data(), place)))};
}

float Weights::Value(size_t column, size_t k) const {
  if (!IsFloat(type)) return Quantized(column, k).Value();
  return static_cast<float>(ValueOf(
      type,
      LoadBits(type, data.data(), is_transposed ? k * columns + column : column * depth + k)));
}

Weights RandomWeights(const WeightsKind& kind, size_t columns, size_t depth, uint64_t seed) {
  Weights weights = {kind, columns, depth};
  Random random(seed);
  const auto any_bytes = [&](size_t size) {
    Bytes bytes(size);
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.Next() >> 8);
    return bytes;
  };
  if (kind.IsGguf()) {
    weights.data = RandomBlocks(kind.format, columns * depth, seed);
  } else if (IsFloat(kind.type)) {
    weights.data = Pack(kind.type, Uniform(kind.type, columns * depth, 0, 0.5, seed));
  } else {
    weights.data = any_bytes(BytesOf(kind.type, columns * depth));
    std::vector<Bits> scales(kind.has_one_scale ? 1 : columns * weights.Blocks());
    for (Bits& scale : scales) scale = BitsOf(kind.scale_type, random.Scale(-10, -7));
    weights.scales = Pack(kind.scale_type, scales);
    if (kind.has_zero_points) weights.zero_points = any_bytes(BytesOf(kind.type, scales.size()));
  }
  return weights;
}

}  // namespace lutra::test
