#include "test/simd/check.h"

#include <cmath>
#include <cstring>
#include <deque>
#include <numeric>

#include "test/support/bochs.h"

namespace lutra::test::simd {
namespace {

constexpr size_t kRandomLanes = 4096;
// The largest SIMD_BLOCK, which the others divide.
constexpr size_t kLongestBlock = 128;

std::map<std::string, std::map<std::string, Probe>>& AllProbes() {
  static std::map<std::string, std::map<std::string, Probe>> probes;
  return probes;
}

uint64_t Cut(uint64_t bits, size_t size) { return bits & (UINT64_MAX >> (64 - 8 * size)); }

}  // namespace

extern "C" void simd_add_probe(const char* isa, const char* primitive, size_t lanes, size_t block,
                               size_t segment, bool has_float, simd_probe_fn* probe) {
  AllProbes()[isa][primitive] = {isa, primitive, lanes, block, segment, has_float, probe};
}

const std::map<std::string, std::map<std::string, Probe>>& Probes() { return AllProbes(); }

Words Probe::Result(const Words& operand, size_t count, const Numbers& n) const {
  Words result(count + 8 * kLongestBlock, 0xA5A5A5A5);
  Call({operand.data()}, result.data(), n);
  result.resize(count);
  return result;
}

Lanes Integers(size_t size) {
  std::set<uint64_t> edges;
  for (const unsigned bit : {0, 1, 7, 8, 15, 16, 24, 30, 31, 32, 53, 62, 63}) {
    const uint64_t power = uint64_t{1} << bit;
    for (const uint64_t edge : {power - 1, power, power + 1})
      edges.insert({Cut(edge, size), Cut(0 - edge, size)});
  }
  return {size, {edges.begin(), edges.end()}, [size](Random& random) {
            const uint64_t high = random.Next(), bits = Cut(high << 32 | random.Next(), size);
            if (random.Between(0, 1)) return bits;
            const uint64_t shorter = bits >> random.Between(0, 8 * static_cast<int>(size) - 1);
            return Cut(random.Between(0, 1) ? shorter : ~shorter, size);
          }};
}

Lanes Between(int low, int high, size_t size) {
  Lanes lanes = {size, {}, [=](Random& random) { return Cut(random.Between(low, high), size); }};
  for (const int edge : {low, low + 1, -1, 0, 1, high - 1, high}) {
    if (edge >= low && edge <= high) lanes.edges.push_back(Cut(edge, size));
  }
  return lanes;
}

Lanes Every(size_t size) {
  Lanes lanes = Integers(size);
  lanes.edges.resize(size_t{1} << 8 * size);
  std::iota(lanes.edges.begin(), lanes.edges.end(), 0);
  return lanes;
}

Lanes Floats() {
  Lanes lanes = {4, {}, [](Random& random) { return random.Element(kFp32); }};
  const auto add = [&](uint32_t bits) {
    lanes.edges.insert(lanes.edges.end(), {bits, bits | 0x80000000});
  };
  for (const float edge : {0.0f, 0x1p-149f, 0x1.fffffcp-127f, 0x1p-126f, 0x1.fffffep-2f, 0.5f,
                           0x1.000002p-1f, 1.0f, 0x1.000002p0f, 1.5f, 2.5f, 0x1.fffffep22f, 0x1p23f,
                           0x1.000002p23f, 0x1.fffffep30f, 0x1p31f, 0x1.fffffep127f, INFINITY})
    add(FloatBits(edge));
  for (const uint32_t nan : {0x7F800001u, 0x7FC00000u, 0x7FFFFFFFu}) add(nan);
  return lanes;
}

Lanes Masks() { return Between(-1, 0); }

float Lane::Float(size_t operand) const {
  float value;
  std::memcpy(&value, &x[operand], sizeof value);
  return value;
}

uint32_t FloatBits(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

std::vector<Lane> Lanewise::Inputs(const Numbers& n) const {
  std::vector<Lane> lanes;
  const auto add = [&](const auto& value_of) {
    Lane lane = {{}, n.data()};
    for (size_t i = 0; i < operands_.size(); i++) lane.x[i] = value_of(operands_[i]);
    if (!domain_ || domain_(lane)) lanes.push_back(lane);
  };
  size_t combinations = 1;
  for (const Lanes& operand : operands_) combinations *= operand.edges.size();
  for (size_t i = 0; i < combinations; i++) {
    size_t rest = i;
    add([&](const Lanes& operand) {
      const uint64_t edge = operand.edges[rest % operand.edges.size()];
      rest /= operand.edges.size();
      return edge;
    });
  }
  Random random(1);
  const size_t count = (lanes.size() + kRandomLanes / cases_.size()) / kLongestBlock + 1;
  while (lanes.size() < count * kLongestBlock)
    add([&](const Lanes& operand) { return operand.draw(random); });
  return lanes;
}

std::vector<uint64_t> Lanewise::Run(const Probe& probe, const std::vector<Lane>& lanes,
                                    Place place) const {
  const size_t count = lanes.size();
  std::deque<GuardedBuffer> buffers;
  const auto allocate = [&](size_t size) {
    const auto edge =
        place == Place::kEnd ? GuardedBuffer::Edge::kEnd : GuardedBuffer::Edge::kStart;
    return buffers.emplace_back((count + 1) * size).At(edge, count * size) +
           (place == Place::kOddElement ? size : 0);
  };
  std::array<uint8_t*, simd_most_operands> starts = {};
  for (size_t operand = 0; operand < operands_.size(); operand++) {
    const size_t size = operands_[operand].size;
    starts[operand] = allocate(size);
    for (size_t i = 0; i < count; i++)
      std::memcpy(starts[operand] + i * size, &lanes[i].x[operand], size);
  }
  uint8_t* y = allocate(result_size_);
  std::memset(y, 0xA5, count * result_size_);
  for (size_t first = 0; first < count; first += probe.block) {
    std::array<const void*, simd_most_operands> x = {};
    for (size_t operand = 0; operand < operands_.size(); operand++)
      x[operand] = starts[operand] + first * operands_[operand].size;
    probe.function(x.data(), y + first * result_size_, lanes[0].n);
  }
  std::vector<uint64_t> results(count);
  for (size_t i = 0; i < count; i++) std::memcpy(&results[i], y + i * result_size_, result_size_);
  return results;
}

std::vector<uint64_t> Lanewise::Expected(const Probe& probe, const std::vector<Lane>& lanes) const {
  if (!reference_) return Run(Probes().at("scalar").at(probe.primitive), lanes, Place::kStart);
  std::vector<uint64_t> results(lanes.size());
  for (size_t i = 0; i < lanes.size(); i++) results[i] = Cut(reference_(lanes[i]), result_size_);
  return results;
}

void Lanewise::operator()(const Probe& probe) const {
  for (const Numbers& n : cases_) {
    const std::vector<Lane> lanes = Inputs(n);
    const std::vector<uint64_t> expected = Expected(probe, lanes);
    for (const Place place : {Place::kStart, Place::kEnd, Place::kOddElement}) {
      const std::vector<uint64_t> actual = Run(probe, lanes, place);
      for (size_t i = 0; i < lanes.size(); i++) {
        if (actual[i] == expected[i] || (allows_ && allows_(probe, lanes[i], actual[i])) ||
            (IsFloat(float_type_) && SameElement(float_type_, actual[i], expected[i])))
          continue;
        testing::Message operands;
        for (size_t operand = 0; operand < operands_.size(); operand++)
          operands << " 0x" << std::hex << lanes[i].x[operand];
        FAIL() << "element " << i % probe.block << " is 0x" << std::hex << actual[i] << ", not 0x"
               << expected[i] << ", for" << operands << " and " << testing::PrintToString(n);
      }
    }
  }
}

bool RoundsToFp16Here(uint32_t bits) {
  const double value = ValueOf(kFp32, bits);
  return !IsInBochs() ||
         BitsOf(kFp16, value * (1 - 0x1p-30)) == BitsOf(kFp16, value * (1 + 0x1p-30));
}

Words RandomWords(Random& random, size_t count) {
  Words words(count);
  for (uint32_t& word : words) word = random.Next();
  return words;
}

Bytes RandomBytes(size_t size) {
  static Random random(1);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.Next() >> 8);
  return bytes;
}

void ExpectMoves(const Probe& probe, size_t size, size_t count, const Numbers& n,
                 const std::function<size_t(size_t)>& source) {
  const Bytes x = RandomBytes(16 * kLongestBlock);
  Bytes actual(x.size()), expected(count * size);
  for (size_t i = 0; i < count; i++) {
    if (source(i) != kZero) std::copy_n(&x.at(source(i) * size), size, &expected[i * size]);
  }
  probe.Call({x.data()}, actual.data(), n);
  actual.resize(expected.size());
  EXPECT_EQ(actual, expected) << testing::PrintToString(n);
}

std::vector<Words> MaskCases(size_t lanes) {
  std::vector<Words> masks;
  const auto add = [&](uint64_t bits) {
    Words& mask = masks.emplace_back(lanes);
    for (size_t i = 0; i < lanes; i++) mask[i] = bits >> i & 1 ? ~0u : 0;
  };
  if (lanes <= 8) {
    for (uint64_t bits = 0; bits >> lanes == 0; bits++) add(bits);
    return masks;
  }
  for (uint64_t lane = 1; lane >> lanes == 0; lane *= 2) {
    for (const uint64_t bits : {lane, lane - 1, ~lane, ~(lane - 1)}) add(bits);
  }
  Random random(1);
  for (int i = 0; i < 200; i++) add(random.Next());
  return masks;
}

}  // namespace lutra::test::simd
