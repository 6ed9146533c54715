// RoPE's arguments, its calls, and what it should give.
#pragma once

#include "test/support/row_reference.h"

namespace lutra::test {

struct Rope {
  lutra_datatype datatype;
  size_t batch_size, tokens, heads, channels, rotary_channels;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_rope_nthc(datatype, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t*, pthreadpool_t pool) const {
    return lutra_reshape_rope_nthc(op, batch_size, tokens, heads, channels, rotary_channels, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void*, const Addresses& at) {
    return lutra_setup_rope_nthc(op, at[0], at[1], at[2], at[3]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_rope_nthc(datatype, flags, batch_size, tokens, heads, channels,
                               rotary_channels, at[0], at[1], at[2], at[3], pool);
  }

  [[nodiscard]] size_t Elements() const { return batch_size * tokens * heads * channels; }
  [[nodiscard]] size_t TableRows() const {
    return (flags & LUTRA_FLAG_TABLES_PER_SEQUENCE) != 0 ? batch_size * tokens : tokens;
  }
  [[nodiscard]] size_t Angles() const { return TableRows() * (rotary_channels / 2); }
};

inline std::vector<Bits> Expected(const Rope& rope, std::vector<Bits> x,
                                  const std::vector<Bits>& cosines,
                                  const std::vector<Bits>& sines) {
  const auto f = [](double value) { return ValueOf(kFp32, BitsOf(kFp32, value)); };
  const size_t pairs = rope.rotary_channels / 2;
  const bool interleaves = (rope.flags & LUTRA_FLAG_INTERLEAVED) != 0;
  for (size_t first = 0; first < x.size(); first += rope.channels) {
    const size_t token = first / rope.channels / rope.heads % rope.TableRows();
    for (size_t i = 0; i < pairs; i++) {
      Bits &low = x[first + (interleaves ? 2 * i : i)],
           &high = x[first + (interleaves ? 2 * i + 1 : pairs + i)];
      const double a = ValueOf(rope.datatype, low), b = ValueOf(rope.datatype, high);
      const double c = ValueOf(kFp32, cosines[token * pairs + i]),
                   s = ValueOf(kFp32, sines[token * pairs + i]);
      low = BitsOf(rope.datatype, f(f(a * c) - f(b * s)));
      high = BitsOf(rope.datatype, f(f(b * c) + f(a * s)));
    }
  }
  return x;
}

}  // namespace lutra::test
