#include "test/support/runners.h"

#include <cstdlib>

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

bool IsEmulated() { return std::getenv("LUTRA_EMULATED") != nullptr; }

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

lutra_status Create(const Unary& unary, Operator* op) {
  lutra_operator_t created = nullptr;
  const lutra_status status = lutra_create_unary_elementwise_nc(
      unary.type, unary.input, unary.output, &unary.params, &unary.input_quantization,
      &unary.output_quantization, unary.flags, &created);
  op->reset(created);
  return status;
}

lutra_status Run(const Unary& unary, Mode mode, Rows rows, pthreadpool_t pool, const void* input,
                 void* output) {
  if (mode == Mode::kEager) {
    return lutra_run_unary_elementwise_nc(
        unary.type, unary.input, unary.output, &unary.params, &unary.input_quantization,
        &unary.output_quantization, unary.flags, rows.batch_size, rows.channels, rows.input_stride,
        rows.output_stride, pool, input, output);
  }
  Operator op;
  if (const lutra_status status = Create(unary, &op)) return status;
  if (const lutra_status status = lutra_reshape_unary_elementwise_nc(
          op.get(), rows.batch_size, rows.channels, rows.input_stride, rows.output_stride, pool)) {
    return status;
  }
  if (const lutra_status status = lutra_setup_unary_elementwise_nc(op.get(), input, output))
    return status;
  return lutra_run_operator(op.get(), pool);
}

std::vector<Bits> Apply(const Unary& unary, const std::vector<Bits>& input, Mode mode) {
  const size_t count = input.size();
  std::vector<uint8_t> output(count * SizeOf(unary.output));
  EXPECT_TRUE(Succeeds(Run(unary, mode, {1, count, count, count}, nullptr,
                           Pack(unary.input, input).data(), output.data())));
  return Unpack(unary.output, output);
}

std::string KernelName(const Unary& unary) {
  Operator op;
  EXPECT_TRUE(Succeeds(Create(unary, &op)));
  return lutra_operator_kernel_name(op.get());
}

lutra_status Create(const Binary& binary, Operator* op) {
  lutra_operator_t created = nullptr;
  const lutra_status status = lutra_create_binary_elementwise_nd(
      binary.type, binary.datatype, &binary.a, &binary.b, &binary.output, binary.flags, &created);
  op->reset(created);
  return status;
}

lutra_status Run(const Binary& binary, Mode mode, const Shape& a_shape, const Shape& b_shape,
                 pthreadpool_t pool, const void* a, const void* b, void* output) {
  if (mode == Mode::kEager) {
    return lutra_run_binary_elementwise_nd(
        binary.type, binary.datatype, &binary.a, &binary.b, &binary.output, binary.flags,
        a_shape.size(), a_shape.data(), b_shape.size(), b_shape.data(), a, b, output, pool);
  }
  Operator op;
  if (const lutra_status status = Create(binary, &op)) return status;
  if (const lutra_status status = lutra_reshape_binary_elementwise_nd(
          op.get(), a_shape.size(), a_shape.data(), b_shape.size(), b_shape.data(), pool)) {
    return status;
  }
  if (const lutra_status status = lutra_setup_binary_elementwise_nd(op.get(), a, b, output))
    return status;
  return lutra_run_operator(op.get(), pool);
}

std::vector<Bits> Apply(const Binary& binary, const std::vector<Bits>& a,
                        const std::vector<Bits>& b, Mode mode) {
  const lutra_datatype type = binary.datatype;
  std::vector<uint8_t> output(a.size() * SizeOf(OutputType(binary)));
  EXPECT_TRUE(Succeeds(Run(binary, mode, {a.size()}, {b.size()}, nullptr, Pack(type, a).data(),
                           Pack(type, b).data(), output.data())));
  return Unpack(OutputType(binary), output);
}

}  // namespace lutra::test
