// The fused operator against the same steps as separate operators, bit for bit.
#include <algorithm>
#include <set>
#include <utility>

#include "test/support/guarded_run.h"

namespace lutra::test {
namespace {

constexpr lutra_quantization_params kWide = {3, 0.05f, 0, 0}, kNarrow = {9, 0.01f, 0, 0};

// Runs it between guard pages. With `is_in_place`, each output that can takes an input's place.
void Check(FusedCall call, Random& random, Mode mode, pthreadpool_t pool,
           bool is_in_place = false) {
  const Graph& graph = call.graph;
  const Shape& common = call.outputs[0].shape;
  GuardedRun run({mode, pool});
  Addresses at;
  std::vector<std::vector<Bits>> expanded;
  for (size_t i = 0; i < call.inputs.size(); i++) {
    const std::vector<Bits> buffer =
        random.Elements(graph.inputs[i].datatype, call.inputs[i].Span());
    at.emplace_back(run.Place(graph.inputs[i].datatype, buffer));
    expanded.push_back(call.inputs[i].Expand(buffer, common));
  }
  const std::vector<std::vector<Bits>> results = RunSeparately(graph, expanded);
  std::vector<std::vector<Bits>> expected;
  for (size_t i = 0; i < call.outputs.size(); i++) {
    const lutra_datatype type = graph.ValueAt(graph.outputs[i]).datatype;
    const bool replaces = is_in_place && i < call.inputs.size() && call.inputs[i].shape == common &&
                          SizeOf(graph.inputs[i].datatype) == SizeOf(type);
    if (replaces) call.outputs[i] = call.inputs[i];
    const size_t span = call.outputs[i].Span();
    uint8_t* data = replaces ? static_cast<uint8_t*>(at[i]) : run.Allocate(BytesOf(type, span));
    at.emplace_back(data);
    // The gaps stay as they are.
    expected.push_back(GuardedRun::Read(type, data, span));
    const std::vector<size_t> offsets = call.outputs[i].Offsets(common);
    for (size_t j = 0; j < offsets.size(); j++) expected[i][offsets[j]] = results[i][j];
  }
  ASSERT_TRUE(Succeeds(run.Run(call, at)));
  for (size_t i = 0; i < call.outputs.size(); i++) {
    const lutra_datatype type = graph.ValueAt(graph.outputs[i]).datatype;
    const uint8_t* data = at[call.inputs.size() + i];
    ASSERT_TRUE(SameElements(type, GuardedRun::Read(type, data, expected[i].size()), expected[i]))
        << "output " << i << " of shape " << testing::PrintToString(common);
  }
}

void CheckDense(const Graph& graph, const Shape& shape = {1000}) {
  Random random(1);
  Check({graph, std::vector(graph.inputs.size(), DenseView(shape)),
         std::vector(graph.outputs.size(), DenseView(shape))},
        random, Mode::kLifecycle, nullptr);
}

FusedCall RandomCall(const Graph& graph, Random& random) {
  const size_t extents[] = {1, 1, 2, 3, 3, 4, 7, 16, 33, 70, 300, 2500};
  Shape full;
  for (int rank = random.Between(0, random.Between(3, LUTRA_MAX_DIMS)); rank != 0; rank--) {
    const size_t extent = extents[random.Next() % std::size(extents)];
    full.push_back(Count(full) * extent > 12000 ? 1 : extent);
  }
  FusedCall call = {graph, {}, {}};
  for (size_t i = 0; i < graph.inputs.size(); i++) {
    Shape shape = full;
    if (random.Between(0, 2) == 0) {
      shape.erase(shape.begin(), shape.begin() + random.Between(0, static_cast<int>(shape.size())));
      for (size_t& extent : shape) extent = random.Between(0, 2) ? extent : 1;
    }
    call.inputs.push_back(RandomView(random, shape));
  }
  for (size_t i = 0; i < graph.outputs.size(); i++)
    call.outputs.push_back(RandomView(random, Broadcast(call.inputs)));
  return call;
}

using FusedTest = testing::TestWithParam<Mode>;

TEST_P(FusedTest, RandomGraphsShapesAndStrides) {
  for (uint64_t seed = 0; seed < Draws(1000, 16) && !HasFailure(); seed++) {
    SCOPED_TRACE(seed);
    Random random(2 * seed + (GetParam() == Mode::kEager));
    const Graph graph = RandomGraph(random);
    const pthreadpool_t pools[] = {nullptr, Pool(), FakePool(7)};
    Check(RandomCall(graph, random), random, GetParam(), pools[seed % 3], seed % 4 == 0);
  }
}

TEST_P(FusedTest, OneStepIsTheStridedFormOfAnOperator) {
  Random random(1);
  for (const lutra_datatype type : {kFp32, kFp16, kQint8}) {
    Graph graph;
    graph.outputs = {graph.Apply(lutra_unary_abs, graph.Input(type, kWide), kWide)};
    const View transposed = {{150, 700}, {1, 150}}, channels_last = {{3, 90, 100}, {1, 300, 3}};
    const View stepped = {{9000}, {3}}, windows = {{500, 4}, {1, 1}},
               repeated = {{40, 600}, {1, 0}};
    for (const View& view : {transposed, channels_last, stepped, windows, repeated})
      Check({graph, {view}, {DenseView(view.shape)}}, random, GetParam(), FakePool(3));
    for (const View& view : {transposed, channels_last, stepped})
      Check({graph, {DenseView(view.shape)}, {view}}, random, GetParam(), FakePool(3));
  }
}

INSTANTIATE_TEST_SUITE_P(All, FusedTest, testing::ValuesIn(kModes));

// Few CPUs stream, and those only tensors of many megabytes.
TEST(Fused, GivesTheSameBitsWhenStreamed) {
  Graph graph;
  const uint32_t x = graph.Input(kFp32), bias = graph.Input(kFp32);
  const uint32_t sum = graph.Apply(lutra_binary_add, x, bias);
  const uint32_t product =
      graph.Apply(lutra_binary_multiply, graph.Apply(lutra_unary_abs, sum), sum);
  graph.outputs = {graph.Apply(lutra_unary_negate, product)};
  const TargetScope scope(StreamingTarget());
  Random random(1);
  const std::pair<Shape, Shape> cases[] = {
      {{101, 1024}, {1024}}, {{33600, 3}, {3}}, {{100001}, {100001}}, {{101, 1008}, {101, 1}}};
  for (const auto& [shape, bias_shape] : cases) {
    const FusedCall call = {graph, {DenseView(shape), DenseView(bias_shape)}, {DenseView(shape)}};
    Check(call, random, Mode::kLifecycle, Pool());
    Check(call, random, Mode::kEager, nullptr, /*is_in_place=*/true);
  }
}

TEST(Fused, MasksWithComparisonsAndSelect) {
  Graph graph;
  const uint32_t x = graph.Input(kFp32), position = graph.Input(kInt32), keep = graph.Input(kBool);
  const uint32_t is_early = graph.Apply(lutra_binary_greater, graph.Constant(kInt32, 7), position);
  const uint32_t mask =
      graph.Apply(lutra_binary_logical_and, graph.Apply(lutra_binary_logical_or, is_early, keep),
                  graph.Apply(lutra_unary_is_finite, x));
  graph.outputs = {graph.Select(mask, x, graph.Constant(kFp32, 0xFF800000)), mask};
  CheckDense(graph);

  graph.steps.back().params.select.condition = x;
  lutra_operator_t op = nullptr;
  EXPECT_TRUE(IsInvalid(graph.Create(&op), "the condition is fp32"));
  graph.steps.back().params.select.condition = 99;
  EXPECT_TRUE(IsInvalid(graph.Create(&op), "params.select.condition is 99"));
}

TEST(Fused, HasKernelsForSomeConstantExponents) {
  for (const auto& [exponent, name] :
       {std::pair{2.0, "square_bf16"}, {0.5, "pow_half_power_bf16"}, {-1.0, "reciprocal_bf16"}}) {
    Graph graph;
    const uint32_t x = graph.Input(kBf16);
    graph.outputs = {
        graph.Apply(lutra_binary_pow, x, graph.Constant(kBf16, BitsOf(kBf16, exponent)))};
    CheckDense(graph);
    EXPECT_EQ(KernelName(graph).rfind(name, 0), 0u);
  }
}

TEST(Fused, CubesEveryFloat) {
  for (const lutra_datatype type : {kFp32, kFp16, kBf16}) {
    Graph graph;
    const uint32_t x = graph.Input(type);
    graph.outputs = {graph.Apply(lutra_binary_pow, x, graph.Constant(type, BitsOf(type, 3)))};
    CheckDense(graph);
    EXPECT_EQ(KernelName(graph).rfind("pow_third_power_fp32", 0) == 0, type == kFp32);
  }
}

TEST(Fused, HasKernelsForAConstantDivisor) {
  Graph graph;
  const uint32_t x = graph.Input(kInt32);
  graph.outputs = {
      graph.Apply(lutra_binary_floor_divide, x, graph.Constant(kInt32, BitsOf(kInt32, -7)))};
  CheckDense(graph);
  EXPECT_EQ(KernelName(graph).rfind("floor_divide_by_divisor_int32", 0), 0u);
}

// Values that vary along the rows, the columns, both or neither, in tensors of one tile and of
// many.
TEST(Fused, ComputesBroadcastValuesOnTheirOwn) {
  Graph graph;
  const uint32_t x = graph.Input(kFp32), row = graph.Input(kFp32), column = graph.Input(kFp16),
                 scalar = graph.Input(kFp32);
  const uint32_t sine = graph.Apply(lutra_unary_sine, row);
  const uint32_t cosine = graph.Convert(graph.Apply(lutra_unary_cosine, column), kFp32);
  const uint32_t turned = graph.Apply(lutra_binary_add, graph.Apply(lutra_binary_multiply, x, sine),
                                      graph.Apply(lutra_binary_multiply, x, cosine));
  const uint32_t constant = graph.Apply(lutra_unary_exp, graph.Constant(kFp32, BitsOf(kFp32, 0.5)));
  const uint32_t scaled =
      graph.Apply(lutra_binary_multiply, graph.Apply(lutra_binary_add, turned, constant),
                  graph.Apply(lutra_unary_tanh, scalar));
  graph.outputs = {scaled, sine};
  Random random(1);
  for (const Shape& shape :
       Sampled<Shape>({{2, 700, 5}, {1, 9, 1100}, {3, 150, 150}, {1, 5000, 3}}, 3)) {
    const FusedCall call = {
        graph,
        {DenseView(shape), DenseView({shape[1], 1}), DenseView({shape[2]}), DenseView({})},
        {DenseView(shape), RandomView(random, shape)}};
    Check(call, random, Mode::kLifecycle, FakePool(3), /*is_in_place=*/true);
    Check(call, random, Mode::kEager, Pool());
  }
}

TEST(Fused, AtEveryLimitWithTheMostLiveValues) {
  Graph graph;
  for (int i = 0; i < LUTRA_FUSED_MAX_INPUTS; i++) graph.Input(kInt32);
  std::vector<uint32_t> live;
  for (uint32_t i = 0; i < 18; i++)
    live.push_back(graph.Apply(lutra_binary_subtract, i % 8, (i + 1 + i / 8) % 8));
  while (live.size() > LUTRA_FUSED_MAX_OUTPUTS) {
    live.push_back(graph.Apply(lutra_binary_multiply, live[0], live[1]));
    live.erase(live.begin(), live.begin() + 2);
  }
  graph.outputs = live;
  ASSERT_EQ(graph.steps.size(), size_t{LUTRA_FUSED_MAX_STEPS});
  Random random(1);
  for (const View& view : {View{{90, 50}, {1, 90}}, View{{90, 50}, {53, 1}}, View{{3000}, {2}}})
    Check({graph, std::vector(8, view), std::vector(4, DenseView(view.shape))}, random,
          Mode::kEager, nullptr);
  Check({graph, std::vector(8, View{{3, 900}, {1, 0}}), std::vector(4, View{{3, 900}, {1800, 2}})},
        random, Mode::kEager, nullptr);
}

// Each kernel's name, up to its first underscore.
std::string KernelsOf(const Graph& graph) {
  std::string kernels;
  std::istringstream names(KernelName(graph));
  for (std::string name; std::getline(names, name, '+');)
    kernels += (kernels.empty() ? "" : " ") + name.substr(0, name.find('_'));
  CheckDense(graph);
  return kernels;
}

TEST(FoldingIntoTables, IncludesFloatStepsAndConstants) {
  Graph graph;
  const uint32_t x = graph.Convert(graph.Input(kQuint8, kWide), kFp32);
  const uint32_t gate = graph.Apply(
      lutra_unary_sigmoid,
      graph.Apply(lutra_binary_multiply, x, graph.Constant(kFp32, BitsOf(kFp32, 1.702))));
  graph.outputs = {graph.Convert(graph.Convert(graph.Apply(lutra_binary_multiply, x, gate), kBf16),
                                 kQint8, kWide)};
  EXPECT_EQ(KernelsOf(graph), "lut");
  EXPECT_EQ(KernelName(graph), std::string("lut_") + lutra_isa());
  graph.outputs.push_back(gate);
  EXPECT_EQ(KernelsOf(graph), "convert fill multiply sigmoid lut");
}

TEST(FoldingIntoTables, StartsAgainWhereTwoValuesMeet) {
  Graph graph;
  const uint32_t a = graph.Input(kQint8, kWide), b = graph.Input(kQint8, kNarrow);
  const uint32_t bent =
      graph.Apply(lutra_unary_tanh, graph.Apply(lutra_unary_gelu, a, kWide), kNarrow);
  const uint32_t sum = graph.Apply(lutra_binary_add, bent, b, kNarrow);
  graph.outputs = {graph.Apply(lutra_binary_multiply, sum,
                               graph.Apply(lutra_unary_sigmoid, sum, kNarrow), kNarrow)};
  EXPECT_EQ(KernelsOf(graph), "lut add lut");
}

TEST(FoldingIntoTables, KeepsAFasterKernelAndDropsUnusedSteps) {
  Graph graph;
  const uint32_t x = graph.Input(kQint8, kWide);
  graph.Apply(lutra_unary_exp, x, kWide);
  graph.outputs = {graph.Apply(lutra_unary_clamp, x, kWide)};
  EXPECT_EQ(KernelsOf(graph), "clamp");
}

TEST(JoinedKernels, TakesAnActivationWithItsNeighboursOnEitherSide) {
  const lutra_binary_operator add = lutra_binary_add, multiply = lutra_binary_multiply;
  const struct {
    lutra_unary_operator activation;
    bool has_bias;
    std::vector<lutra_binary_operator> after;
    const char* kernels;
  } cases[] = {
      {lutra_unary_silu, false, {multiply}, "gated"},
      {lutra_unary_gelu, false, {multiply, multiply}, "gated multiply"},
      {lutra_unary_approxgelu, false, {multiply}, "gated"},
      {lutra_unary_sigmoid, false, {multiply, multiply}, "gated"},
      {lutra_unary_sigmoid, false, {multiply}, "sigmoid multiply"},
      {lutra_unary_gelu, true, {}, "biased"},
      {lutra_unary_gelu, true, {add}, "residual"},
      {lutra_unary_approxgelu, true, {add}, "biased add"},
      {lutra_unary_silu, true, {multiply}, "add gated"},
  };
  for (const auto& each : cases) {
    for (const bool is_second : {false, true}) {
      Graph graph;
      const uint32_t inputs[] = {graph.Input(kFp32), graph.Input(kFp32), graph.Input(kFp32)};
      uint32_t value = each.has_bias ? graph.Apply(add, inputs[0], inputs[1]) : inputs[0];
      value = graph.Apply(each.activation, value);
      size_t next = 2;
      for (const lutra_binary_operator type : each.after) {
        const uint32_t other = inputs[next++ % 3];
        value = is_second ? graph.Apply(type, other, value) : graph.Apply(type, value, other);
      }
      graph.outputs = {value};
      EXPECT_EQ(KernelsOf(graph), each.kernels);
      // With each input broadcast in turn, and so hoisted where that pays.
      Random random(next);
      for (size_t i = 0; i < 3; i++) {
        std::vector views(3, DenseView({40, 300}));
        views[i] = DenseView({40, 1});
        Check({graph, views, {DenseView({40, 300})}}, random, Mode::kEager, nullptr);
      }
    }
  }
}

TEST(JoinedKernels, LeavesAValueThatIsReadElsewhere) {
  Graph graph;
  const uint32_t gate = graph.Apply(lutra_unary_silu, graph.Input(kFp32));
  graph.outputs = {graph.Apply(lutra_binary_multiply, gate, gate)};
  EXPECT_EQ(KernelsOf(graph), "silu multiply");
  graph.outputs = {graph.Apply(lutra_binary_multiply, gate, 0u), gate};
  EXPECT_EQ(KernelsOf(graph), "silu multiply copy");
}

Graph Swiglu() {
  Graph graph;
  const uint32_t gate = graph.Input(kFp32), up = graph.Input(kFp32);
  graph.outputs = {graph.Apply(lutra_binary_multiply, graph.Apply(lutra_unary_silu, gate), up)};
  return graph;
}

template <typename Change>
lutra_status CreateChanged(Change change) {
  Graph graph = Swiglu();
  change(graph);
  Operator op;
  return Create(graph, &op);
}

TEST(Fused, RefusalsNameTheStep) {
  EXPECT_TRUE(IsInvalid(CreateChanged([](Graph& g) { g.steps[0].a = 3; }), "step 0: a is 3"));
  EXPECT_TRUE(IsInvalid(CreateChanged([](Graph& g) { g.steps[1].b = 3; }), "step 1: b is 3"));
  EXPECT_TRUE(IsInvalid(CreateChanged([](Graph& g) { g.inputs[1].datatype = kFp16; }),
                        "step 1: a is fp32, b is fp16"));
  EXPECT_TRUE(
      IsInvalid(CreateChanged([](Graph& g) { g.steps[1].datatype = kFp16; }), "datatype is fp16"));
  EXPECT_TRUE(IsUnsupported(CreateChanged([](Graph& g) { g.steps[0].datatype = kFp16; }),
                            "step 0: silu does not take fp32 to fp16"));
  EXPECT_TRUE(IsInvalid(CreateChanged([](Graph& g) { g.Convert(3, kQint8); }),
                        "step 2: output_quantization->scale"));
  EXPECT_TRUE(IsInvalid(CreateChanged([](Graph& g) { g.steps[1].flags = 3; }), "step 1: flags"));
  EXPECT_TRUE(
      IsInvalid(CreateChanged([](Graph& g) { g.steps[1].kind = static_cast<lutra_step_kind>(4); }),
                "step 1: kind is 4"));
  EXPECT_TRUE(IsInvalid(
      CreateChanged([](Graph& g) { g.Constant(kFp32, 0), g.steps[2].constant = nullptr; }),
      "step 2: constant is NULL"));
  EXPECT_TRUE(IsInvalid(CreateChanged([](Graph& g) { g.inputs[1].datatype = kQint8; }),
                        "input 1: quantization->scale"));
  EXPECT_TRUE(IsInvalid(CreateChanged([](Graph& g) { g.outputs = {1}; }), "outputs[0] is 1"));
  EXPECT_TRUE(IsInvalid(CreateChanged([](Graph& g) { g.outputs = {3, 4}; }), "outputs[1] is 4"));
  EXPECT_TRUE(IsInvalid(CreateChanged([](Graph& g) { g.outputs.clear(); }), "num_outputs is 0"));
  EXPECT_TRUE(IsUnsupported(CreateChanged([](Graph& g) { g.steps.resize(33); }),
                            "step 32 is past the limit"));
  EXPECT_TRUE(IsUnsupported(CreateChanged([](Graph& g) { g.inputs.resize(9); }),
                            "input 8 is past the limit"));
  EXPECT_TRUE(IsUnsupported(CreateChanged([](Graph& g) { g.outputs.resize(5); }),
                            "output 4 is past the limit"));
}

TEST(Fused, RefusesBadLayouts) {
  const Graph graph = Swiglu();
  float x[64] = {}, y[64];
  const View square = DenseView({4, 4}), transposed = {{4, 4}, {1, 4}};
  const auto run = [&](const View& up, const View& output, void* address) {
    return FusedCall{graph, {square, up}, {output}}.RunEagerly({x, x + 16, address});
  };
  EXPECT_TRUE(IsInvalid(run(DenseView({3}), square, y), "input 1 [3] and"));
  EXPECT_TRUE(IsUnsupported(run(DenseView(Shape(9, 1)), square, y), "input 1: num_dims is 9"));
  EXPECT_TRUE(IsInvalid(run({{4, 4}, {SIZE_MAX / 8, 1}}, square, y), "size of input 1 overflows"));
  EXPECT_TRUE(IsInvalid(run(square, {{4, 4}, {3, 1}}, y), "output 0 let it overlap itself"));
  EXPECT_TRUE(IsInvalid(run(square, {{4, 4}, {0, 1}}, y), "output 0 let it overlap itself"));
  EXPECT_TRUE(IsInvalid(run(square, transposed, x), "overlaps input 0"));
  EXPECT_TRUE(IsInvalid(run(square, square, nullptr), "output 0 is NULL"));
  EXPECT_TRUE(Succeeds(
      FusedCall{graph, {DenseView({0, 4}), DenseView({4})}, {DenseView({0, 4})}}.RunEagerly(
          {nullptr, x, nullptr})));
}

TEST(Fused, RefusesExactlyTheViewsThatShareAnElement) {
  Graph graph;
  graph.outputs = {graph.Apply(lutra_unary_abs, graph.Input(kInt32))};
  std::vector<int32_t> memory(4000);
  size_t interleaved = 0;
  for (size_t seed = 0; seed < 3000; seed++) {
    Random random(seed);
    const Shape shape = {1 + seed % 3, 2, 1 + seed / 3 % 4};
    View input = RandomView(random, shape), output = RandomView(random, shape);
    for (size_t& stride : input.strides) stride *= 1 + seed / 12 % 3;
    for (size_t& stride : output.strides) stride *= 1 + seed / 36 % 4;
    const size_t start = 1000 + (1 + random.Next() % 30) * (seed % 2 ? 1 : -1);
    const std::vector<size_t> offsets = input.Offsets(shape);
    const std::set<size_t> read(offsets.begin(), offsets.end());
    bool shares = false;
    for (const size_t offset : output.Offsets(shape))
      shares |= read.count(start + offset - 1000) != 0;
    const lutra_status status =
        FusedCall{graph, {input}, {output}}.RunEagerly({&memory[1000], &memory[start]});
    ASSERT_TRUE(shares ? IsInvalid(status, "overlaps") : Succeeds(status)) << seed;
    interleaved += !shares && start > 1000 && start < 1000 + input.Span();
  }
  EXPECT_GT(interleaved, 100u);
}

}  // namespace
}  // namespace lutra::test
