// What a topic's checks are written with. A check judges one primitive's probe on one ISA.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <set>

#include "test/simd/call.h"
#include "test/support/guarded_buffer.h"
#include "test/support/inputs.h"
#include "test/support/registry.h"

namespace lutra::test::simd {

using Numbers = std::vector<int32_t>;
using Bytes = std::vector<uint8_t>;
using Edge = GuardedBuffer::Edge;
using Words = std::vector<uint32_t>;

struct Probe {
  std::string isa, primitive;
  // The traits of these names.
  size_t lanes, block, segment;
  bool has_float;
  simd_probe_fn* function;

  void Call(std::vector<const void*> x, void* y, const Numbers& n = {}) const {
    function(x.data(), y, n.data());
  }
  // The first `count` words that it writes.
  [[nodiscard]] Words Result(const Words& operand, size_t count, const Numbers& n = {}) const;
};

// By ISA and primitive.
const std::map<std::string, std::map<std::string, Probe>>& Probes();

// Which ISAs must have a primitive. It is checked on any other that has a probe, too.
using Isas = bool (*)(const Probe&);
inline bool WithVectors(const Probe& probe) { return probe.lanes > 1; }
inline bool WithFloat(const Probe& probe) { return probe.has_float; }
inline bool WithFloatVectors(const Probe& probe) { return probe.has_float && probe.lanes > 1; }
inline bool X86(const Probe& probe) { return probe.isa.rfind("avx", 0) == 0; }
inline bool Neon(const Probe& probe) { return probe.isa.rfind("neon", 0) == 0; }
inline bool Avx512(const Probe& probe) { return probe.isa.rfind("avx512", 0) == 0; }

struct Check {
  std::string primitive;
  std::function<void(const Probe&)> run;
  Isas isas = [](const Probe&) { return true; };
};

using Topic = Registered<std::vector<Check> (*)()>;

// ---- For a primitive whose lanes do not affect each other ----

// The values of one operand's lanes, as bits.
struct Lanes {
  size_t size;
  // Each meets each of the other operands'.
  std::vector<uint64_t> edges;
  std::function<uint64_t(Random&)> draw;
};

// Of 1, 2, 4 or 8 bytes.
Lanes Integers(size_t size);
Lanes Between(int low, int high, size_t size = 4);
// Every value, of 1 or 2 bytes.
Lanes Every(size_t size);
Lanes Floats();
// For to_mask.
Lanes Masks();

// One lane's arguments.
struct Lane {
  std::array<uint64_t, simd_most_operands> x;
  const int32_t* n;

  [[nodiscard]] int32_t Int(size_t operand) const { return static_cast<int32_t>(x[operand]); }
  [[nodiscard]] float Float(size_t operand) const;
};

uint32_t FloatBits(float value);

// For a probe that takes one block of elements of each operand, and writes one block. It meets edge
// cases and random lanes, against both guard pages and at an odd element.
class Lanewise {
 public:
  using Judge = std::function<bool(const Probe&, const Lane&, uint64_t actual)>;

  Lanewise(std::vector<Lanes> operands, size_t result_size)
      : operands_(std::move(operands)), result_size_(result_size) {}

  // The result is of this float type, so any NaN will do for a NaN.
  Lanewise& Giving(lutra_datatype type) { return float_type_ = type, *this; }
  // In place of scalar's probe, which is then checked too.
  Lanewise& Against(std::function<uint64_t(const Lane&)> reference) {
    return reference_ = std::move(reference), *this;
  }
  // The documented domain.
  Lanewise& Where(std::function<bool(const Lane&)> holds) {
    return domain_ = std::move(holds), *this;
  }
  // Another result that the documentation allows.
  Lanewise& OrElse(Judge allows) { return allows_ = std::move(allows), *this; }
  Lanewise& ForEach(std::vector<Numbers> cases) { return cases_ = std::move(cases), *this; }

  void operator()(const Probe& probe) const;

 private:
  [[nodiscard]] std::vector<Lane> Inputs(const Numbers& n) const;
  [[nodiscard]] std::vector<uint64_t> Expected(const Probe& probe,
                                               const std::vector<Lane>& lanes) const;
  enum class Place { kStart, kEnd, kOddElement };
  [[nodiscard]] std::vector<uint64_t> Run(const Probe& probe, const std::vector<Lane>& lanes,
                                          Place place) const;

  std::vector<Lanes> operands_;
  size_t result_size_;
  lutra_datatype float_type_ = lutra_datatype_invalid;
  std::function<uint64_t(const Lane&)> reference_;
  std::function<bool(const Lane&)> domain_;
  Judge allows_;
  std::vector<Numbers> cases_ = {{}};
};

// Whether this CPU can be trusted to round the fp32 value to fp16. Bochs gets ties wrong.
bool RoundsToFp16Here(uint32_t bits);

// ---- For the others ----

Words RandomWords(Random& random, size_t count);
Bytes RandomBytes(size_t size);

// For a probe that rearranges elements of `size` bytes: element i of the `count` that it writes is
// element source(i) of x[0], or 0 if that is kZero.
constexpr size_t kZero = SIZE_MAX;
void ExpectMoves(const Probe& probe, size_t size, size_t count, const Numbers& n,
                 const std::function<size_t(size_t)>& source);

// The check that it writes so many vectors in that way. `source` is also given a vector's elements.
inline auto Moves(size_t size, size_t vectors, size_t (*source)(size_t i, size_t lanes)) {
  return [=](const Probe& probe) {
    const size_t lanes = std::max<size_t>(probe.block / size, 1);
    ExpectMoves(probe, size, vectors * lanes, {}, [=](size_t i) { return source(i, lanes); });
  };
}

// For to_mask: all of them up to 8 lanes. Beyond that, each prefix, each single lane, the
// complements of those, and random ones.
std::vector<Words> MaskCases(size_t lanes);

}  // namespace lutra::test::simd
