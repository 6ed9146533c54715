// Dot products.
#include "test/simd/check.h"

namespace lutra::test::simd {
namespace {

int32_t ByteProduct(uint64_t weights, uint32_t weight_mask, uint64_t codes) {
  int32_t sum = 0;
  for (int shift = 0; shift < 32; shift += 8)
    sum +=
        static_cast<int32_t>(weights >> shift & weight_mask) * static_cast<int8_t>(codes >> shift);
  return sum;
}

uint64_t TwoSteps(const Lane& lane, uint32_t weight_mask) {
  return static_cast<uint32_t>(2 * ByteProduct(lane.x[0], weight_mask, lane.n[0]) * lane.n[1]);
}

uint64_t Shuffled(const Lane& lane) {
  uint64_t bytes = 0;
  for (int shift = 0; shift < 32; shift += 8)
    bytes |= uint64_t{reinterpret_cast<const uint8_t*>(lane.n)[lane.x[0] >> shift & 15]} << shift;
  return bytes;
}

uint64_t PairProduct(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  int64_t sum = 0;
  for (const int shift : {0, 16}) {
    sum += int64_t{static_cast<int16_t>((a >> shift) + (b >> shift))} *
           static_cast<int16_t>((c >> shift) + (d >> shift));
  }
  return static_cast<uint32_t>(sum);
}

uint64_t PairsAdded(const Lane& lane) {
  return static_cast<uint32_t>(lane.x[0] + PairProduct(lane.x[1], static_cast<uint32_t>(lane.n[0]),
                                                       lane.x[2],
                                                       static_cast<uint32_t>(lane.n[1])));
}

uint64_t Spread(const Lane& lane) { return lane.x[0] % 256 + lane.x[0] / 256 * 65536; }

bool WithPairs(const Probe& probe) { return probe.lanes == 1 || X86(probe); }
bool WithVnni(const Probe& probe) { return probe.isa.find("vnni") != std::string::npos; }

std::vector<Check> Checks() {
  const Lanewise on_words({Integers(4)}, 4);
  return {
      // Any weights with small codes, and then small weights with any codes.
      {"dot_add", Lanewise(on_words)
                      .Against([](const Lane& lane) { return TwoSteps(lane, 255); })
                      .ForEach({{0x0F0F0F0F, 1}, {0x01F807FE, 1}})},
      {"dot_add_lanes", Lanewise({Integers(4), Integers(4)}, 4).Against([](const Lane& lane) {
         return static_cast<uint32_t>(ByteProduct(lane.x[0], 63, lane.x[1]));
       })},
      {"dot_total", Lanewise(on_words)
                        .Against([](const Lane& lane) { return TwoSteps(lane, 63); })
                        .ForEach({{0x7F7F8080, 1}, {0x12F4A567, 16}})},
      {"u32_accumulate_short",
       Lanewise({Integers(4), Integers(4), Integers(4)}, 4).Against([](const Lane& lane) {
         return static_cast<uint32_t>(lane.x[0] +
                                      PairProduct(lane.x[1] >> 16, 0, lane.x[2] >> 16, 0));
       })},
      {"dot_pairs", Lanewise({Integers(4), Integers(4)}, 4).Against([](const Lane& lane) {
         return PairProduct(lane.x[0], 0, lane.x[1], 0);
       }),
       WithPairs},
      {"dot_add_pairs",
       Lanewise({Integers(4), Integers(4), Integers(4)}, 4).Against([](const Lane& lane) {
         return static_cast<uint32_t>(lane.x[0] + PairProduct(lane.x[1], 0, lane.x[2], 0));
       }),
       WithVnni},
      {"dot_add_pair_sums",
       Lanewise({Integers(4), Integers(4), Integers(4)}, 4)
           .Against(PairsAdded)
           .ForEach({{0x7FFF8000, 0}, {-77, 0x0123FEDC}}),
       WithPairs},
      {"u32_load_byte_pairs", Lanewise({Integers(2)}, 4).Against(Spread), WithPairs},
      {"u32_shuffle16",
       Lanewise(on_words).Against(Shuffled).ForEach({{0x13579BDF, -2, 0x02468ACE, 0x7F80}})},
      {"f32_accumulate", Lanewise({Floats(), Floats(), Floats()}, 4).Giving(kFp32), WithFloat},
  };
}

const Topic kTopic("dot", Checks);

}  // namespace
}  // namespace lutra::test::simd
