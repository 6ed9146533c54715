#include "test/operators/movement/check.h"

#include <cstring>
#include <deque>
#include <numeric>

#include "test/support/fake_pool.h"
#include "test/support/guarded_buffer.h"
#include "test/support/targets.h"

namespace lutra::test::movement {
namespace {

using Edge = GuardedBuffer::Edge;

constexpr size_t kCapacity = 6 << 20, kGuardedInputs = 4, kMargin = 256;
constexpr uint8_t kUntouched = 0xA5;

// Its period is a prime, so that no likely mistake in an offset gives the same bytes.
Bytes Noise(size_t size, size_t seed) {
  constexpr size_t kPeriod = 16381;
  static const Bytes period = [] {
    Random random(1);
    Bytes bytes(kPeriod);
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.Next() >> 8);
    return bytes;
  }();
  Bytes noise(size);
  for (size_t done = 0, start = seed * 1009 % kPeriod; done < size; start = 0) {
    const size_t more = std::min(size - done, kPeriod - start);
    std::memcpy(&noise[done], &period[start], more);
    done += more;
  }
  return noise;
}

struct Setting {
  lutra_target target;
  Mode mode;
  Edge edge;
  // Of the output, from its guard page.
  size_t offset;
  pthreadpool_t pool;
};

class Trial {
 public:
  explicit Trial(const Job& job)
      : job_(job), expected_(job.Output().Span() * job.element_size, kUntouched) {
    for (const Layout& layout : job.Inputs())
      inputs_.push_back(Noise(layout.Span() * job.element_size, inputs_.size()));
    job.Apply(inputs_, expected_);
    EXPECT_EQ(ReportedShape(Reshaped(job, nullptr)), job.Output().shape);
  }

  [[nodiscard]] size_t OutputSize() const { return expected_.size(); }

  testing::AssertionResult Passes(const Setting& setting) {
    static const GuardedBuffer output_pages(kCapacity);
    const size_t size = expected_.size(), whole = size + setting.offset + kMargin;
    if (whole > kCapacity) return testing::AssertionFailure() << "the job is too large";
    const size_t start = setting.edge == Edge::kStart ? setting.offset : kMargin;
    Bytes expected(whole, kUntouched);
    uint8_t* actual = output_pages.At(setting.edge, whole);
    std::memcpy(actual, expected.data(), whole);
    std::copy(expected_.begin(), expected_.end(), &expected[start]);
    Addresses at = Place(setting.edge);
    at.emplace_back(actual + start);
    const TargetScope scope(setting.target);
    const testing::AssertionResult ran = Succeeds(Perform(job_, setting.mode, at, setting.pool));
    if (!ran || std::memcmp(actual, expected.data(), whole) == 0) return ran;
    const ptrdiff_t wrong = std::mismatch(actual, actual + whole, expected.data()).first - actual;
    return testing::AssertionFailure()
           << "byte " << wrong - static_cast<ptrdiff_t>(start) << " is wrong on "
           << "the features " << setting.target.features
           << (setting.target.tuning.streams ? ", streaming" : "") << ", with elements of "
           << job_.element_size << " from " << Describe(job_.Inputs()[0]) << " to "
           << Describe(job_.Output());
  }

 private:
  static std::string Describe(const Layout& layout) {
    return testing::PrintToString(layout.shape) + " by " + testing::PrintToString(layout.strides);
  }

  // An empty input is NULL.
  Addresses Place(Edge edge) {
    static std::deque<GuardedBuffer> pages;
    while (pages.size() < kGuardedInputs) pages.emplace_back(kCapacity);
    Addresses addresses;
    for (Bytes& input : inputs_) {
      void* address = input.empty() ? nullptr : input.data();
      if (address != nullptr && addresses.size() < kGuardedInputs && input.size() <= kCapacity)
        address =
            std::memcpy(pages[addresses.size()].At(edge, input.size()), address, input.size());
      addresses.emplace_back(address);
    }
    return addresses;
  }

  const Job& job_;
  std::vector<Bytes> inputs_;
  Bytes expected_;
};

}  // namespace

testing::AssertionResult IsRight(const Job& job) {
  static Random random(2);
  Trial trial(job);
  for (const lutra_isa_id isa : RunnableIsas()) {
    const lutra_target targets[] = {WithPrefetching(TargetFor(isa), SIZE_MAX, false),
                                    WithPrefetching(TargetFor(isa), 0, false),
                                    WithPrefetching(TargetFor(isa), 0, true)};
    const int turn = random.Between(0, 2);
    for (int i = 0; i < 3; i++) {
      const size_t offset = i == 2 ? random.Between(0, 128) / job.element_size : 0;
      const Setting setting = {targets[(turn + i) % 3], i == 0 ? Mode::kLifecycle : Mode::kEager,
                               i == 0 ? Edge::kEnd : Edge::kStart, offset * job.element_size,
                               nullptr};
      if (auto result = trial.Passes(setting); !result) return result;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult IsRightOnPools(const Job& job) {
  Trial trial(job);
  if (trial.OutputSize() < 600000) return testing::AssertionFailure() << "the job is too small";
  const Setting settings[] = {
      {DefaultTarget(), Mode::kLifecycle, Edge::kEnd, 0, FakePool(2)},
      {StreamingTarget(), Mode::kEager, Edge::kStart, 3 * job.element_size, FakePool(64)},
      {StreamingTarget(), Mode::kLifecycle, Edge::kStart, 0, Pool()}};
  for (const Setting& setting : settings) {
    if (auto result = trial.Passes(setting); !result) return result;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult IsRefused(const Job& job, const std::string& words, lutra_status status) {
  std::vector<uint64_t> input(64, 1), output(64, 2);
  Operator op;
  lutra_status given = Create(job, &op);
  if (auto result = Fails(given ? given : job.Reshape(op.get(), nullptr, nullptr), status, words);
      !result)
    return result;
  Addresses at(job.Inputs().size(), input.data());
  at.emplace_back(output.data());
  given = job.RunEagerly(at, nullptr);
  if (output != std::vector<uint64_t>(64, 2))
    return testing::AssertionFailure() << "the output was changed";
  return Fails(given, status, words);
}

Shape RandomShape(Random& random, size_t rank, size_t most_elements) {
  Shape shape;
  while (shape.size() < rank) {
    const int extents[] = {1,
                           random.Between(2, 5),
                           random.Between(2, 5),
                           random.Between(2, 20),
                           1 << random.Between(1, 8),
                           random.Between(2, 300)};
    const auto extent = static_cast<size_t>(extents[random.Between(0, 5)]);
    const size_t fitting = std::min(extent, most_elements / Count(shape));
    shape.insert(shape.begin() + random.Between(0, static_cast<int>(shape.size())), fitting);
  }
  return shape;
}

Strides RandomStrides(Random& random, const Shape& shape) {
  Shape order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  const bool shuffles = random.Between(0, 1) == 0;
  for (size_t d = 1; shuffles && d < order.size(); d++)
    std::swap(order[d], order[random.Between(0, static_cast<int>(d))]);
  Strides strides(shape.size());
  ptrdiff_t stride = 1;
  for (const size_t d : order) {
    if (random.Between(0, 9) == 0) stride += random.Between(1, 2);
    strides[d] = stride;
    stride *= static_cast<ptrdiff_t>(std::max<size_t>(shape[d], 1));
  }
  return strides;
}

}  // namespace lutra::test::movement
