#include "test/subjects/subject.h"
#include "test/support/rope_reference.h"

namespace lutra::test {
namespace {

struct RopeSubject : SubjectOf<RopeSubject, Rope> {
  void DrawCreate(Arguments& draw) override {
    datatype = draw.Datatype();
    flags = draw.Flags(LUTRA_FLAG_INTERLEAVED | LUTRA_FLAG_TABLES_PER_SEQUENCE);
  }
  void DrawReshape(Arguments& draw) override {
    for (size_t* extent : {&batch_size, &tokens, &heads}) *extent = draw.Extent();
    rotary_channels = draw.Rarely() ? draw.Extent() : 2 * draw.Extent();
    channels = draw.Stride(rotary_channels);
  }
  Shape ExpectedShape() const override { return {batch_size, tokens, heads, channels}; }
  std::vector<Tensor> Tensors() const override {
    const Tensor table = {kInput, kFp32, Angles()};
    return {{kInput, datatype, Elements()}, table, table, {kOutput, datatype, Elements()}};
  }
  bool IsRight(const Data& data) const override {
    const std::vector<Bits> expected =
        Expected(*this, Unpack(datatype, data[0]), Unpack(kFp32, data[1]), Unpack(kFp32, data[2]));
    return std::equal(expected.begin(), expected.end(), Unpack(datatype, data[3]).begin(),
                      [&](Bits a, Bits b) { return SameElement(datatype, a, b); });
  }
};

Cases Digests() {
  Cases cases;
  for (const lutra_datatype type : kRowFloats) {
    const auto add = [&](const char* name, uint32_t flags) {
      cases.push_back({Name(name, type), RopeSubject::Of({type, 2, 3, 2, 125, 110, flags})});
    };
    add("rope", 0);
    add("rope_interleaved", LUTRA_FLAG_INTERLEAVED);
    add("rope_with_tables_per_sequence", LUTRA_FLAG_TABLES_PER_SEQUENCE);
  }
  return cases;
}

Cases LargeCases() {
  return {{"rope", RopeSubject::Of({kFp32, 2, kRows, 1, kColumns, 90}), FloatsWithin(1)}};
}

const Family kFamily("rope", {{RopeSubject::Of()}, Digests, LargeCases});

}  // namespace
}  // namespace lutra::test
