#include <cfloat>

#include "test/support/attention_reference.h"
#include "test/support/guarded_run.h"

namespace lutra::test {
namespace {

using Elements = std::vector<Bits>;
constexpr lutra_datatype kNoMask = lutra_datatype_invalid;

Elements Apply(const Attention& call, const AttentionInputs& inputs,
               const RunOptions& options = {}) {
  const lutra_attention& given = call.given;
  const size_t count = call.Output().Span();
  return OnEveryIsa(given.datatype, [&] {
    GuardedRun run(options);
    uint8_t* output = run.Allocate(count * SizeOf(given.datatype));
    EXPECT_TRUE(Succeeds(run.Run(call, {run.Place(given.datatype, inputs.query),
                                        run.Place(given.key_value_datatype, inputs.key),
                                        run.Place(given.key_value_datatype, inputs.value),
                                        run.Place(given.mask_datatype, inputs.mask),
                                        run.Place(kInt32, inputs.key_counts), output})));
    return GuardedRun::Read(given.datatype, output, count);
  });
}

struct Heads {
  size_t query = 1, key = 1;
};

// All scores are equal, and there is one channel.
Elements Averages(const lutra_attention& given, uint32_t flags, size_t queries,
                  const std::vector<double>& values, const std::vector<double>& mask = {},
                  Heads heads = {}) {
  const View keys = DenseView({1, heads.key, values.size() / heads.key, 1});
  return Apply(
      {given, DenseView({1, heads.query, queries, 1}), keys, keys, DenseView({mask.size()}), flags},
      {Elements(heads.query * queries), Elements(values.size()),
       BitsOf(given.key_value_datatype, values), BitsOf(given.mask_datatype, mask)});
}

TEST(Attention, GivesTheKnownValues) {
  const auto floats = [](const std::vector<double>& values) { return BitsOf(kFp32, values); };
  const lutra_attention plain = {kFp32, kFp32, kNoMask, 1, 0}, masked = {kFp32, kFp32, kBool, 1, 0};
  EXPECT_EQ(Averages(plain, LUTRA_FLAG_CAUSAL, 2, {1, 2, 3, 4}), floats({2, 2.5}));
  EXPECT_EQ(Averages(plain, 0, 1, {10, 20}, {}, {4, 2}), floats({10, 10, 20, 20}));
  EXPECT_EQ(Averages(masked, 0, 1, {1, 3, NAN}, {1, 1, 0}), floats({2}));
  EXPECT_EQ(Averages(masked, 0, 1, {1, NAN, 3}, {1, 0, 1}), floats({2}));
  EXPECT_EQ(Averages(masked, 0, 1, {1, 3}, {0, 0}), floats({0}));
  EXPECT_EQ(Averages({kFp32, kFp32, kNoMask, 1, 2}, LUTRA_FLAG_CAUSAL, 4, {1, 2, 4, 8}),
            floats({1, 1.5, 3, 6}));
  EXPECT_EQ(Averages({kFp16, kFp16, kNoMask, 1, 0}, 0, 1, std::vector(128, 1000.0)),
            Elements{BitsOf(kFp16, 1000)});
  EXPECT_EQ(Averages({kFp32, kFp32, kFp32, 1, 0}, 0, 1, {1, 3}, {-FLT_MAX, -FLT_MAX}), floats({2}));
  EXPECT_EQ(Averages(plain, LUTRA_FLAG_CAUSAL, 3, {5}), floats({0, 0, 5}));
  EXPECT_EQ(Averages(plain, 0, 2, {}), floats({0, 0}));
}

TEST(Attention, GivesNanIfTheScaledQueryOverflows) {
  const View one = DenseView({1, 1, 1, 1}), two = DenseView({1, 1, 2, 1});
  for (const double key : {0x1p-130, -0x1p-130, 0.0}) {
    const Elements y = Apply(
        {{kFp32, kFp32, kNoMask, 4, 0}, one, two, two, DenseView({0})},
        {BitsOf(kFp32, std::vector{0x1p127}), BitsOf(kFp32, {key, key}), BitsOf(kFp32, {1, 2})});
    EXPECT_TRUE(std::isnan(ValueOf(kFp32, y[0]))) << key;
  }
}

TEST(Attention, KeepsItsScoresInFp32) {
  const View view = DenseView({1, 1, 2, 64});
  const Elements large(128, BitsOf(kFp16, 32)), ones(128, BitsOf(kFp16, 1));
  EXPECT_EQ(Apply({{kFp16, kFp16, kNoMask, 1, 0}, view, view, view}, {large, large, ones}), ones);
}

TEST(Attention, PassesOnANanThatItSees) {
  const View query = DenseView({1, 1, 1, 1}), keys = DenseView({1, 1, 40, 1});
  const Attention call = {{kFp32, kFp32, kNoMask, 1, 0}, query, keys, keys};
  for (size_t i = 0; i < 40; i += 13) {
    for (const double bad : {NAN, -NAN, INFINITY}) {
      AttentionInputs inputs = {{BitsOf(kFp32, 1)}, Elements(40), Elements(40)};
      inputs.key[i] = BitsOf(kFp32, bad);
      EXPECT_TRUE(std::isnan(ValueOf(kFp32, Apply(call, inputs)[0]))) << i << " " << bad;
    }
  }
}

struct Trial {
  Attention call;
  AttentionInputs inputs;
};

// Its mask hides single keys, or long runs of them at either end.
Elements RandomMask(Random& random, lutra_datatype type, size_t count, size_t keys) {
  Elements mask = Uniform(type, count, type == kBool ? 5 : 0, 3, random.Next());
  const size_t kind = random.Next() % 4, edge = random.Next() % (keys + 1);
  for (size_t i = 0; i < count; i++) {
    const bool hides = kind == 0   ? i % keys < edge
                       : kind == 1 ? i % keys >= edge
                                   : random.Next() % 3 == 0;
    if (hides) mask[i] = type == kBool ? 0 : BitsOf(type, -HUGE_VAL);
  }
  return mask;
}

Trial RandomTrial(Random& random) {
  const auto up_to = [&](int most) { return static_cast<size_t>(random.Between(1, most)); };
  const auto is_one_in = [&](uint32_t n) { return random.Next() % n == 0; };
  const std::vector<lutra_datatype> floats = TestableFloats();
  const auto any_float = [&] { return floats[random.Next() % floats.size()]; };
  const size_t batch = up_to(2), key_heads = up_to(2), heads = key_heads * up_to(3);
  const size_t queries = up_to(is_one_in(2) ? 3 : 30), keys = up_to(is_one_in(3) ? 200 : 40);
  const size_t channels = up_to(20), value_channels = is_one_in(2) ? 16 * up_to(5) : up_to(20);
  const auto layout = [&](const Shape& shape, bool may_transpose) {
    if (may_transpose && is_one_in(6))
      return View{shape, {shape[1] * shape[2] * shape[3], shape[2] * shape[3], 1, shape[2]}};
    return is_one_in(2) ? DenseView(shape) : TokensFirst(shape);
  };
  const size_t key_batch = is_one_in(5) ? 1 : batch;
  Attention call = {{any_float(), any_float(),
                     is_one_in(2)   ? kNoMask
                     : is_one_in(2) ? kBool
                                    : any_float(),
                     random.Scale(-3, 0), is_one_in(3) ? up_to(70) : 0},
                    layout({batch, heads, queries, channels}, false),
                    layout({key_batch, key_heads, keys, channels}, true),
                    layout({key_batch, key_heads, keys, value_channels}, true)};
  Shape mask = {batch, heads, queries, keys};
  for (size_t d = 0; d < 4; d++) mask[d] = is_one_in(d == 3 ? 12 : 2) ? 1 : mask[d];
  call.mask = layout(mask, true);
  call.flags = is_one_in(2) ? LUTRA_FLAG_CAUSAL : 0;
  if (is_one_in(2)) call.output_strides = TokensFirst(call.Output().shape).strides;
  AttentionInputs inputs = {Uniform(call.given.datatype, call.query.Span(), 0, 2, 1),
                            Uniform(call.given.key_value_datatype, call.key.Span(), 0, 2, 2),
                            Uniform(call.given.key_value_datatype, call.value.Span(), 0, 2, 3)};
  if (call.HasMask())
    inputs.mask = RandomMask(random, call.given.mask_datatype, call.mask.Span(), keys);
  for (size_t i = is_one_in(3) ? 0 : batch; i < batch; i++)
    inputs.key_counts.push_back(random.Next() % (keys + 1));
  return {call, inputs};
}

TEST(Attention, IsNearTheTrueResultForRandomCalls) {
  Random random(27);
  for (size_t n = 0; n < Draws(300, 12); n++) {
    const auto [call, inputs] = RandomTrial(random);
    ASSERT_EQ(call.FindFault(inputs, Apply(call, inputs, NthOptions(n)), 5), "") << "case " << n;
  }
}

Elements RowOf(const Attention& call, const Elements& y, const Shape& at) {
  return Slice(y, PlaceIn(call.Output(), {at[0], at[1], at[2], 0}), call.value.shape[3]);
}

Shape RandomQuery(Random& random, const Attention& call) {
  const Shape& shape = call.query.shape;
  return {random.Next() % shape[0], random.Next() % shape[1], random.Next() % shape[2], 0};
}

TEST(Attention, IgnoresWhatAHiddenKeyAndItsValueHold) {
  Random random(28);
  for (size_t n = 0; n < Draws(200, 12); n++) {
    const auto [call, inputs] = RandomTrial(random);
    AttentionInputs spoiled = inputs;
    Shape at = RandomQuery(random, call);
    const size_t key_head = at[1] / (call.query.shape[1] / call.key.shape[1]);
    for (; at[3] < call.key.shape[2]; at[3]++) {
      if (call.IsVisible(inputs, at)) continue;
      const lutra_datatype type = call.given.key_value_datatype;
      for (size_t c = 0; c < call.key.shape[3]; c++)
        spoiled.key[PlaceIn(call.key, {at[0], key_head, at[3], c})] = random.Element(type);
      for (size_t c = 0; c < call.value.shape[3]; c++)
        spoiled.value[PlaceIn(call.value, {at[0], key_head, at[3], c})] =
            c == 0 && n % 2 ? BitsOf(type, NAN) : random.Element(type);
    }
    ASSERT_EQ(RowOf(call, Apply(call, spoiled, NthOptions(n)), at),
              RowOf(call, Apply(call, inputs), at))
        << "case " << n;
  }
}

// So decoding gives what prefill gave, and neither padding nor the batch matters.
TEST(Attention, GivesAQueryTheBitsThatItGetsAloneWithOnlyItsVisibleKeys) {
  Random random(29);
  for (size_t n = 0; n < Draws(300, 12); n++) {
    const auto [call, inputs] = RandomTrial(random);
    Shape at = RandomQuery(random, call);
    const size_t key_head = at[1] / (call.query.shape[1] / call.key.shape[1]);
    const size_t channels = call.key.shape[3], value_channels = call.value.shape[3];
    AttentionInputs alone = {Slice(inputs.query, PlaceIn(call.query, at), channels), {}, {}};
    for (; at[3] < call.key.shape[2]; at[3]++) {
      if (!call.IsVisible(inputs, at)) continue;
      for (size_t c = 0; c < channels; c++)
        alone.key.push_back(inputs.key[PlaceIn(call.key, {at[0], key_head, at[3], c})]);
      for (size_t c = 0; c < value_channels; c++)
        alone.value.push_back(inputs.value[PlaceIn(call.value, {at[0], key_head, at[3], c})]);
      if (IsFloat(call.given.mask_datatype))
        alone.mask.push_back(inputs.mask[PlaceIn(call.mask, at)]);
    }
    const size_t keys = alone.key.size() / channels;
    Attention single = {call.given, DenseView({1, 1, 1, channels}),
                        DenseView({1, 1, keys, channels}), DenseView({1, 1, keys, value_channels}),
                        DenseView({keys})};
    single.given.window = 0;
    if (!IsFloat(call.given.mask_datatype)) single.given.mask_datatype = kNoMask;
    ASSERT_EQ(RowOf(call, Apply(call, inputs, NthOptions(n)), at), Apply(single, alone))
        << "case " << n;
  }
}

TEST(Attention, HasTheSameBitsOnAnyPool) {
  const View query = TokensFirst({1, 6, 45, 32}), keys = TokensFirst({1, 6, 140, 32});
  const Attention call = {
      {kFp32, kFp32, kNoMask, 0.2f, 100}, query, keys, keys, {}, LUTRA_FLAG_CAUSAL};
  const AttentionInputs inputs = {Uniform(kFp32, query.Span(), 0, 2, 1),
                                  Uniform(kFp32, keys.Span(), 0, 2, 2),
                                  Uniform(kFp32, keys.Span(), 0, 2, 3)};
  const Elements y = Apply(call, inputs);
  EXPECT_EQ(call.FindFault(inputs, y, 7), "");
  const CountingPool counting;
  for (pthreadpool_t pool : {counting.Get(), Pool(), FakePool(7)})
    EXPECT_EQ(Apply(call, inputs, {Mode::kLifecycle, pool}), y);
  EXPECT_GT(counting.MostTasks(), 1);
}

TEST(Attention, HasAWorkspaceThatGrowsOnlyWithTheKeys) {
  const auto workspace = [](size_t queries, size_t keys) {
    const View cache = DenseView({1, 8, keys, 64});
    return WorkspaceSize(
        Attention{{kFp32, kFp32, kNoMask, 1, 0}, DenseView({1, 8, queries, 64}), cache, cache});
  };
  EXPECT_EQ(workspace(100, 4096), workspace(100000, 4096));
  EXPECT_LT(workspace(4096, 4096), 4096u * 400);
  EXPECT_LT(workspace(1, 131072), 131072u * 5);
}

TEST(Attention, RefusesBadArguments) {
  for (const Mode mode : kModes) {
    float x[64] = {}, y[64] = {};
    const auto run = [&](const std::function<void(Attention&)>& change, const float* mask = nullptr,
                         int32_t count = 3, const float* key = nullptr) {
      Attention call = {{kFp32, kFp32, kNoMask, 1, 0},
                        DenseView({1, 2, 2, 4}),
                        DenseView({1, 2, 3, 4}),
                        DenseView({1, 2, 3, 4})};
      change(call);
      return GuardedRun({mode}).Run(
          call, {&x[0], key == nullptr ? &x[0] : key, &x[0], mask, &count, &y[0]});
    };
    std::fill_n(y, 64, 7.0f);
    const auto as_it_is = [](Attention&) {};
    EXPECT_TRUE(IsUnsupported(run([](Attention& c) { c.given.key_value_datatype = kQint8; }),
                              "key_value_datatype"));
    EXPECT_TRUE(
        IsUnsupported(run([](Attention& c) { c.given.mask_datatype = kInt32; }), "mask_datatype"));
    EXPECT_TRUE(IsInvalid(run([](Attention& c) { c.given.scale = NAN; }), "scale"));
    EXPECT_TRUE(IsInvalid(run([](Attention& c) { c.flags = LUTRA_FLAG_LOG; }), "flags is"));
    EXPECT_TRUE(IsInvalid(run([](Attention& c) {
                            c.query = DenseView({2, 2, 4});
                          }),
                          "query.num_dims is 3"));
    EXPECT_TRUE(IsInvalid(run([](Attention& c) {
                            c.query = DenseView({1, 3, 2, 4});
                          }),
                          "multiple of the key heads"));
    EXPECT_TRUE(IsInvalid(run([](Attention& c) {
                            c.query = DenseView({1, 2, 2, 5});
                          }),
                          "the same channels"));
    EXPECT_TRUE(IsInvalid(run([](Attention& c) {
                            c.value = DenseView({1, 2, 2, 4});
                          }),
                          "only in their channels"));
    EXPECT_TRUE(IsInvalid(run([](Attention& c) {
                            c.key = c.value = DenseView({2, 2, 3, 4});
                          }),
                          "batch"));
    EXPECT_TRUE(
        IsUnsupported(run([](Attention& c) { c.query.strides[3] = 2; }), "must be adjacent"));
    EXPECT_TRUE(IsInvalid(
        run([](Attention& c) { c.given.mask_datatype = kBool, c.mask = DenseView({2}); }, x),
        "must broadcast"));
    EXPECT_TRUE(
        IsInvalid(run([](Attention& c) { c.given.mask_datatype = kBool, c.mask = DenseView({3}); }),
                  "mask is NULL"));
    EXPECT_TRUE(IsInvalid(run(as_it_is, x), "no mask_datatype"));
    EXPECT_TRUE(IsInvalid(run(as_it_is, nullptr, 4), "key_counts[0] is 4"));
    EXPECT_TRUE(IsInvalid(run(as_it_is, nullptr, -1), "key_counts[0] is -1"));
    EXPECT_TRUE(IsInvalid(run(as_it_is, nullptr, 3, y), "overlaps"));
    EXPECT_EQ(std::count(y, y + 64, 7.0f), 64);
  }
}

}  // namespace
}  // namespace lutra::test
