// Runs an operator with each of its tensors, and its workspace, against a guard page.
#pragma once

#include <cstdlib>
#include <deque>
#include <functional>

#include "test/support/bochs.h"
#include "test/support/fake_pool.h"
#include "test/support/guarded_buffer.h"
#include "test/support/inputs.h"
#include "test/support/runners.h"
#include "test/support/targets.h"

namespace lutra::test {

using Elements = std::vector<Bits>;

// How to run an operator. None of this may change a result.
struct RunOptions {
  Mode mode = Mode::kEager;
  pthreadpool_t pool = nullptr;
  bool is_in_place = false;
  GuardedBuffer::Edge edge = GuardedBuffer::Edge::kEnd;
};

// Any 16 consecutive numbers give every combination.
inline RunOptions NthOptions(size_t n) {
  return {n & 1 ? Mode::kLifecycle : Mode::kEager, n & 8 ? FakePool(3) : nullptr, (n & 2) != 0,
          n & 4 ? GuardedBuffer::Edge::kStart : GuardedBuffer::Edge::kEnd};
}

class GuardedRun {
 public:
  explicit GuardedRun(const RunOptions& options) : options_(options) {}

  uint8_t* Allocate(size_t size) {
    uint8_t* room = buffers_.emplace_back(size).At(options_.edge, size);
    std::fill_n(room, size, 0xA5);
    return room;
  }

  // Null if there are none.
  uint8_t* Place(lutra_datatype type, const Elements& elements) {
    if (elements.empty()) return nullptr;
    const Bytes bytes = Pack(type, elements);
    uint8_t* room = Allocate(bytes.size());
    std::copy(bytes.begin(), bytes.end(), room);
    return room;
  }

  static Elements Read(lutra_datatype type, const uint8_t* data, size_t count) {
    Elements elements = Unpack(type, {data, data + BytesOf(type, count)});
    if (elements.size() != count) {
      EXPECT_EQ(elements.back(), 0u) << "in the upper half of the last byte";
    }
    elements.resize(count);
    return elements;
  }

  template <typename Call>
  lutra_status Run(const Call& call, const Addresses& at) {
    return Perform(call, options_.mode, at, options_.pool,
                   [&](size_t size) { return Allocate(size); });
  }

 private:
  RunOptions options_;
  std::deque<GuardedBuffer> buffers_;
};

// Rows that start `stride` elements apart. The gaps hold what Allocate fills its room with.
inline Elements WithGaps(lutra_datatype type, const Elements& dense, size_t channels,
                         size_t stride) {
  Elements spread(SpanOfRows(dense.size() / channels, channels, stride),
                  0xA5A5A5A5 >> (32 - BitsIn(type)));
  for (size_t i = 0; i < dense.size(); i++) spread[i / channels * stride + i % channels] = dense[i];
  return spread;
}

// The float datatypes whose results can be compared with a reference here.
inline std::vector<lutra_datatype> TestableFloats() {
  if (!IsInBochs()) return {kFp32, kFp16, kBf16};
  ReportOmission("LEFT OUT", std::string("fp16, since ") + kBochsFault);
  return {kFp32, kBf16};
}

// What `run` gives on the best ISA. It is a failure if another gives other elements.
inline Elements OnEveryIsa(lutra_datatype type, const std::function<Elements()>& run) {
  Elements best = run();
  // Bochs rounds ties to fp16 wrongly, which AVX2 shares with AVX-512 and scalar does not.
  for (const lutra_isa_id isa : RunnableIsas()) {
    if (lutra_isas[isa].needs == DefaultTarget().features || (IsInBochs() && isa != lutra_isa_avx2))
      continue;
    const TargetScope scope(isa);
    EXPECT_TRUE(SameElements(type, run(), best)) << "on " << lutra_isas[isa].name;
  }
  return best;
}

struct Operand {
  lutra_datatype type;
  const Elements& elements;
};

// For a call whose one output follows its inputs. In place, the output replaces the first input.
template <typename Call>
Elements ApplyOnEveryIsa(const Call& call, const std::vector<Operand>& inputs, lutra_datatype type,
                         size_t count, const RunOptions& options) {
  return OnEveryIsa(type, [&] {
    GuardedRun run(options);
    Addresses at;
    for (const Operand& input : inputs) at.emplace_back(run.Place(input.type, input.elements));
    const bool is_in_place = options.is_in_place && BitsIn(inputs[0].type) == BitsIn(type);
    at.push_back(is_in_place ? at[0] : Address(run.Allocate(BytesOf(type, count))));
    EXPECT_TRUE(Succeeds(run.Run(call, at)));
    return GuardedRun::Read(type, at.back(), count);
  });
}

}  // namespace lutra::test
