#include "test/subjects/subject.h"
#include "test/support/attention_reference.h"

namespace lutra::test {
namespace {

struct AttentionSubject : SubjectOf<AttentionSubject, Attention> {
  void DrawCreate(Arguments& draw) override {
    for (lutra_datatype* type : {&given.datatype, &given.key_value_datatype})
      *type = draw.Rarely() ? draw.Datatype() : draw.OneOf(kRowFloats);
    given.mask_datatype = draw.Bool()   ? lutra_datatype_invalid
                          : draw.Bool() ? kBool
                                        : draw.Datatype();
    given.scale = draw.Float();
    given.window = draw.Bool() ? draw.Extent() : 0;
    flags = draw.Flags(LUTRA_FLAG_CAUSAL);
  }
  void DrawReshape(Arguments& draw) override {
    const size_t batch = draw.Below(3), key_heads = draw.Below(3),
                 heads = key_heads * draw.Below(4);
    // The work grows with the product of these, and the memory only with their sum.
    const size_t queries = draw.Extent() % 100, keys = draw.Extent() % 500,
                 channels = draw.Extent();
    const auto view = [&](Shape shape) {
      if (draw.Rarely()) shape = draw.AnyShape();
      View drawn = shape.size() == 4 && draw.Bool() ? TokensFirst(shape) : DenseView(shape);
      for (size_t& stride : drawn.strides) stride = draw.Rarely() ? draw.Extent() : stride;
      return drawn;
    };
    query = view({batch, heads, queries, channels});
    key = view({batch, key_heads, keys, channels});
    value = view({batch, key_heads, keys, draw.Extent()});
    mask = view(draw.Within({batch, heads, queries, keys}));
    has_counts = draw.Bool();
  }
  Shape ExpectedShape() const override { return Output().shape; }
  std::vector<Tensor> Tensors() const override {
    return {{kInput, given.datatype, query.Span()},
            {kInput, given.key_value_datatype, key.Span()},
            {kInput, given.key_value_datatype, value.Span()},
            {kInput, HasMask() ? given.mask_datatype : kBool, HasMask() ? mask.Span() : 0},
            {kOptionalInput, kInt32, has_counts ? query.shape[0] : 0},
            {kOutput, given.datatype, Output().Span()}};
  }
  void Prepare(Data& data) const override {
    for (size_t i = 0; i < data[4].size() / 4; i++)
      StoreBits(kInt32, data[4].data(), i,
                static_cast<Bits>(key.shape[2] - i * 7 % (key.shape[2] + 1)));
  }
  bool MustFail(const Data& data) const override {
    const std::vector<Bits> counts = Unpack(kInt32, data[4]);
    return Output().Span() != 0 && std::any_of(counts.begin(), counts.end(),
                                               [&](Bits count) { return count > key.shape[2]; });
  }
  bool IsRight(const Data& data) const override {
    const auto tensor = [&](size_t i) { return Unpack(Tensors()[i].type, data[i]); };
    const size_t rows = query.shape[0] * query.shape[1] * query.shape[2];
    return FindFault({tensor(0), tensor(1), tensor(2), tensor(3), tensor(4)}, tensor(5),
                     rows / 8 + 1)
        .empty();
  }

  bool has_counts = true;
};

std::shared_ptr<AttentionSubject> Grouped(lutra_attention given, size_t queries, size_t keys,
                                          uint32_t flags) {
  return AttentionSubject::Of({given, DenseView({2, 4, queries, 24}), TokensFirst({2, 2, keys, 24}),
                               DenseView({2, 2, keys, 32}), DenseView({queries, keys}), flags});
}

Cases Digests() {
  Cases cases;
  for (const lutra_datatype type : kRowFloats) {
    const auto add = [&](const char* name, lutra_datatype mask, size_t window, size_t queries,
                         uint32_t flags) {
      cases.push_back({Name(name, type),
                       Grouped({type, type, mask, 0.3f, window}, queries, 75, flags),
                       FloatsWithin(2)});
    };
    add("attention_with_a_float_mask", type, 0, 3, 0);
    add("attention_with_a_bool_mask", kBool, 0, 1, 0);
    add("causal_attention_with_a_window", lutra_datatype_invalid, 50, 14, LUTRA_FLAG_CAUSAL);
  }
  return cases;
}

Cases LargeCases() {
  return {{"attention",
           Grouped({kFp32, kFp16, kBool, 0.3f, 0}, 30, kColumns, LUTRA_FLAG_CAUSAL),
           FloatsWithin(1),
           {1, 1}}};
}

const Family kFamily("attention", {{AttentionSubject::Of({})}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
