// How much stack a call takes, and that it cannot step over a guard page.
#include "test/platform/stack_watch.h"
#include "test/subjects/subject.h"
#include "test/support/fake_pool.h"
#include "test/support/runners.h"
#include "test/support/sampling_reference.h"
#include "test/support/targets.h"

namespace lutra::test {
namespace {

#ifdef __hexagon__
constexpr size_t kPromised = 16 << 10;
#else
constexpr size_t kPromised = 32 << 10;
#endif

class StackTest : public testing::Test {
 protected:
  ~StackTest() override { std::printf("%zu bytes for %s\n", most_, deepest_.c_str()); }

  void ExpectFits(const std::string& name, const std::function<lutra_status()>& call) {
    // The first call also binds the C library's functions.
    ASSERT_TRUE(Succeeds(call())) << name;
    lutra_status status = lutra_status_invalid_state;
    const StackUse use = WatchStack([&] { status = call(); });
    EXPECT_EQ(status, lutra_status_success) << name;
    EXPECT_FALSE(use.has_skipped) << name << " stepped over a page";
    EXPECT_LE(use.depth, kPromised) << name;
    if (use.depth > most_) deepest_ = name;
    most_ = std::max(most_, use.depth);
  }

  // On inputs of ones, in a square. The second input is a column of it if `broadcasts`.
  void ExpectGraphFits(const std::string& name, const Graph& graph, size_t side, bool transposes,
                       bool broadcasts) {
    const View square = transposes ? View{{side, side}, {1, side}} : DenseView({side, side});
    FusedCall call = {graph, std::vector(graph.inputs.size(), square)};
    if (broadcasts) call.inputs.at(1) = DenseView({side, 1});
    Data data(graph.inputs.size() + graph.outputs.size(), Bytes(8 * side * side, 1));
    Addresses at;
    for (Bytes& tensor : data) at.emplace_back(tensor.data());
    ExpectFits(name, [&] { return call.RunEagerly(at, FakePool(3)); });
  }

 private:
  size_t most_ = 0;
  std::string deepest_;
};

TEST(StackWatch, SeesALargeFrame) {
  const StackUse use = WatchStack([] {
    volatile char frame[20000];
    for (size_t i = sizeof frame; i != 0; i--) frame[i - 1] = 0;
  });
  EXPECT_NEAR(use.depth, 20400, 400);
}

TEST_F(StackTest, HoldsEveryWorkload) {
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    for (const PreparedCase& workload : Workloads()) {
      Data output;
      for (const size_t threads : {1, 3}) {
        ExpectFits(workload.name + " on " + lutra_isas[isa].name,
                   [&] { return workload.Run(Mode::kEager, FakePool(threads), &output); });
      }
    }
  }
}

TEST_F(StackTest, HoldsEveryEagerElementwiseCall) {
  Bytes x(size_t{8} * 1000, 1), y(x.size());
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    const std::string on = std::string(" on ") + lutra_isas[isa].name;
    for (const Unary& unary : SupportedUnaries())
      ExpectFits(NameOf(unary) + on, [&] {
        return Perform(UnaryCall{unary, {100, 3, 5, 7}}, Mode::kEager, {x.data(), y.data()});
      });
    for (const Binary& binary : SupportedBinaries()) {
      for (const Shape& b : {Shape{3}, Shape{100, 1, 1}, Shape{1}})
        ExpectFits(NameOf(binary) + on, [&] {
          return Perform(BinaryCall{binary, {100, 3, 3}, b}, Mode::kEager,
                         {x.data(), x.data(), y.data()});
        });
    }
  }
}

TEST_F(StackTest, HoldsEagerFusedGraphs) {
  for (uint64_t seed = 0; seed < Draws(200, 7); seed++) {
    Random random(seed);
    ExpectGraphFits("graph " + std::to_string(seed), RandomGraph(random), 30, seed % 2, false);
  }
}

// The kernels on codes have the largest frames. Here their callers have the most on the stack too:
// a value that is computed once for a broadcast, and the copy of a transposed input.
TEST_F(StackTest, HoldsEachOperatorOnCodesInAGraphThatBroadcasts) {
  for (const Binary& binary : SupportedBinaries()) {
    if (binary.datatype != kQint8) continue;
    Graph graph;
    const uint32_t x = graph.Input(kQint8, binary.a), column = graph.Input(kFp32);
    const uint32_t hoisted = graph.Convert(graph.Apply(lutra_unary_sine, column), kQint8, binary.b);
    const uint32_t y = graph.Apply(binary.type, x, hoisted, binary.output);
    graph.steps.back().flags = binary.flags;
    graph.outputs = {graph.Convert(y, kFp32)};
    ExpectGraphFits(NameOf(binary), graph, 64, true, true);
  }
}

// A row's length, datatype and values choose its method.
TEST_F(StackTest, HoldsEachSortingMethod) {
  for (const lutra_datatype type : {kQint8, kFp16, kFp32, kInt64}) {
    for (const Shape& shape : {Shape{300, 2}, Shape{20000, 2}, Shape{70000}}) {
      const size_t count = shape[0] * shape.size();
      Bytes values(8 * count), indices(8 * count);
      for (const Pattern pattern : {Pattern::kAnyBits, Pattern::kFew}) {
        const Bytes x = Pack(type == kInt64 ? kInt32 : type,
                             MakeRow(pattern, type == kInt64 ? kInt32 : type, 2 * count, 1));
        for (const auto& [kind, k] : {std::pair{Kind::kSort, 0},
                                      {Kind::kArgsort, 0},
                                      {Kind::kTopk, 1},
                                      {Kind::kTopk, 70}}) {
          const Ordering ordering = {kind, type, shape, 0, kDescending, kInt64, size_t(k)};
          ExpectFits(NameOf(ordering), [&] {
            return ordering.RunEagerly({x.data(), values.data(), indices.data()}, FakePool(3));
          });
        }
      }
    }
  }
}

// Sampling's own frames come on top of an ordering's or a softmax's.
TEST_F(StackTest, HoldsEachSamplingMethod) {
  const float draw = 0.99f;
  int32_t token;
  for (const lutra_datatype type : {kFp16, kFp32}) {
    for (const size_t channels : {20, 100, 400, 3000, 70000}) {
      std::vector<Bits> logits;
      for (size_t i = 0; i < channels; i++)
        logits.push_back(BitsOf(type, static_cast<double>(i * 37 % 1009) / 256));
      const Bytes x = Pack(type, logits);
      for (const uint32_t top_k : {0, 1, 10, 700}) {
        const Sample sample = {type, {1, 0.9f, 0, top_k}, 1, channels};
        ExpectFits("top " + std::to_string(top_k) + " of " + std::to_string(channels), [&] {
          return sample.RunEagerly({x.data(), &draw, &token}, FakePool(3));
        });
      }
    }
  }
}

}  // namespace
}  // namespace lutra::test
