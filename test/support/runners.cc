#include "test/support/runners.h"

namespace lutra::test {

pthreadpool_t Pool() {
#if __has_include(<pthreadpool.h>)
  static const std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> pool(
      pthreadpool_create(2), pthreadpool_destroy);
  return pool.get();
#else
  return nullptr;
#endif
}

testing::AssertionResult Succeeds(lutra_status status) {
  return Fails(status, lutra_status_success, "");
}

testing::AssertionResult Fails(lutra_status status, lutra_status expected,
                               const std::string& words) {
  const std::string message = lutra_last_error();
  if (status == expected && message.find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << lutra_status_name(status) << "; the last error is: " << message;
}

testing::AssertionResult IsInvalid(lutra_status status, const std::string& words) {
  return Fails(status, lutra_status_invalid_parameter, words);
}

testing::AssertionResult IsUnsupported(lutra_status status, const std::string& words) {
  return Fails(status, lutra_status_unsupported_parameter, words);
}

testing::AssertionResult SameElements(lutra_datatype type, const std::vector<Bits>& actual,
                                      const std::vector<Bits>& expected) {
  if (actual == expected) return testing::AssertionSuccess();
  for (size_t i = 0; i < expected.size(); i++) {
    if (SameElement(type, actual.at(i), expected[i])) continue;
    return testing::AssertionFailure() << "element " << i << " is " << Describe(type, actual[i])
                                       << ", not " << Describe(type, expected[i]);
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult AreRight(const Unary& unary, const std::vector<Bits>& x,
                                  const std::vector<Bits>& y) {
  for (size_t i = 0; i < x.size(); i++) {
    const Verdict verdict = Judge(unary, x[i], y[i]);
    if (verdict.is_right) continue;
    return testing::AssertionFailure()
           << NameOf(unary) << " of " << Describe(unary.input, x[i]) << " gave "
           << Describe(unary.output, y[i]) << ", " << verdict.ulps << " ULP off, with scales "
           << unary.input_quantization.scale << " and " << unary.output_quantization.scale
           << ", zero points " << unary.input_quantization.zero_point << " and "
           << unary.output_quantization.zero_point << ", flags " << unary.flags;
  }
  return testing::AssertionSuccess();
}

Shape ReportedShape(const Operator& op) {
  size_t rank = 0, extents[LUTRA_MAX_DIMS];
  EXPECT_TRUE(Succeeds(lutra_operator_output_shape(op.get(), &rank, extents)));
  return {extents, extents + rank};
}

std::vector<Bits> Apply(const Unary& unary, const std::vector<Bits>& input, Mode mode) {
  Bytes output(input.size() * SizeOf(unary.output));
  const UnaryCall call = {unary, {1, input.size()}};
  EXPECT_TRUE(Succeeds(Perform(call, mode, {Pack(unary.input, input).data(), output.data()})));
  return Unpack(unary.output, output);
}

std::vector<Bits> Apply(const Binary& binary, const std::vector<Bits>& a,
                        const std::vector<Bits>& b, Mode mode) {
  const lutra_datatype type = binary.datatype;
  Bytes output(a.size() * SizeOf(OutputType(binary)));
  EXPECT_TRUE(Succeeds(Perform(BinaryCall{binary, {a.size()}, {b.size()}}, mode,
                               {Pack(type, a).data(), Pack(type, b).data(), output.data()})));
  return Unpack(OutputType(binary), output);
}

}  // namespace lutra::test
