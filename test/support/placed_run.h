// Runs an operator with each of its tensors, and its workspace, against a guard page.
#pragma once

#include <cstdlib>
#include <deque>
#include <functional>

#include "test/support/bochs.h"
#include "test/support/guarded_buffer.h"
#include "test/support/inputs.h"
#include "test/support/pretend_pool.h"
#include "test/support/runners.h"
#include "test/support/targets.h"

namespace lutra::test {

// The ways to run that must not change a result.
struct Way {
  Mode mode = Mode::kEager;
  pthreadpool_t pool = nullptr;
  bool is_in_place = false;
  GuardedBuffer::Edge edge = GuardedBuffer::Edge::kEnd;
};

// Any 16 neighbouring numbers give every mix.
inline Way NthWay(size_t n) {
  return {n & 1 ? Mode::kLifecycle : Mode::kEager, n & 8 ? PretendPool(3) : nullptr, (n & 2) != 0,
          n & 4 ? GuardedBuffer::Edge::kStart : GuardedBuffer::Edge::kEnd};
}

class PlacedRun {
 public:
  explicit PlacedRun(const Way& way) : way_(way) {}

  uint8_t* Room(size_t size) {
    uint8_t* room = buffers_.emplace_back(size).At(way_.edge, size);
    std::fill_n(room, size, 0xA5);
    return room;
  }

  // Null if there are none.
  uint8_t* Place(lutra_datatype type, const std::vector<Bits>& elements) {
    if (elements.empty()) return nullptr;
    const std::vector<uint8_t> bytes = Pack(type, elements);
    uint8_t* room = Room(bytes.size());
    std::copy(bytes.begin(), bytes.end(), room);
    return room;
  }

  static std::vector<Bits> Read(lutra_datatype type, const uint8_t* data, size_t count) {
    std::vector<Bits> elements = Unpack(type, {data, data + BytesOf(type, count)});
    if (elements.size() != count) {
      EXPECT_EQ(elements.back(), 0u) << "in the upper half of the last byte";
    }
    elements.resize(count);
    return elements;
  }

  template <typename Call, typename... Tensors>
  lutra_status Run(const Call& call, Tensors... tensors) {
    return Perform(call, way_.mode, {tensors...}, way_.pool,
                   [&](size_t size) { return Room(size); });
  }

 private:
  Way way_;
  std::deque<GuardedBuffer> buffers_;
};

// The floats that this CPU rounds to as a reference does. Bochs gets the ties of fp16 wrong.
inline std::vector<lutra_datatype> TrulyRoundedFloats() {
  if (IsInBochs()) return {kFp32, kBf16};
  return {kFp32, kFp16, kBf16};
}

// What `run` gives on the best ISA. It is a failure if another gives other elements.
inline std::vector<Bits> OnEveryIsa(lutra_datatype type,
                                    const std::function<std::vector<Bits>()>& run) {
  std::vector<Bits> best = run();
  // Bochs rounds ties to fp16 wrongly, which AVX2 shares with AVX-512 and scalar does not.
  for (const lutra_isa_id isa : RunnableIsas()) {
    if (lutra_isas[isa].needs == DefaultTarget().features || (IsInBochs() && isa != lutra_isa_avx2))
      continue;
    const TargetScope scope(isa);
    EXPECT_TRUE(SameElements(type, run(), best)) << "on ISA " << isa;
  }
  return best;
}

// A host with four threads, which counts the tasks that it is given.
class CountingPool {
 public:
  CountingPool() { lutra_wrap_host_threads(&host_, &pool_); }
  [[nodiscard]] pthreadpool_t Get() const { return pool_; }
  [[nodiscard]] size_t MostTasks() const { return most_tasks_; }

 private:
  size_t most_tasks_ = 0;
  lutra_host_threads host_ = {
      &most_tasks_, 4,
      [](void* context, void (*task)(void*, size_t), void* argument, size_t tasks) {
        size_t& most = *static_cast<size_t*>(context);
        most = std::max(most, tasks);
        for (size_t i = 0; i < tasks; i++) task(argument, i);
      }};
  pthreadpool_t pool_ = nullptr;
};

}  // namespace lutra::test
