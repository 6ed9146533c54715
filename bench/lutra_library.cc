#include <stdexcept>

#include "bench/library.h"

namespace lutra::bench {

void Check(lutra_status status) {
  if (status != lutra_status_success) throw std::runtime_error(lutra_last_error());
}

Job Runs(lutra_operator_t op) {
  const std::shared_ptr<lutra_operator> owner(op, lutra_delete_operator);
  return [owner](pthreadpool_t pool) { Check(lutra_run_operator(owner.get(), pool)); };
}

namespace {

lutra_operator_t Created(const Unary& unary) {
  lutra_operator_t op = nullptr;
  Check(lutra_create_unary_elementwise_nc(unary.type, unary.input, unary.output, &unary.params,
                                          &unary.input_quantization, &unary.output_quantization,
                                          unary.flags, &op));
  return op;
}

lutra_operator_t Created(const Binary& binary) {
  lutra_operator_t op = nullptr;
  Check(lutra_create_binary_elementwise_nd(binary.type, binary.datatype, &binary.a, &binary.b,
                                           &binary.output, binary.flags, &op));
  return op;
}

std::string TakeKernelName(lutra_operator_t op) {
  std::string name = lutra_operator_kernel_name(op);
  lutra_delete_operator(op);
  return name;
}

class Lutra : public Library {
 public:
  [[nodiscard]] std::string Name() const override {
    return std::string("Lutra ") + lutra_version() + ", " + lutra_isa();
  }
  [[nodiscard]] pthreadpool_t CreatePool(size_t threads) const override {
    return pthreadpool_create(threads);
  }
  void DestroyPool(pthreadpool_t pool) const override { pthreadpool_destroy(pool); }

  [[nodiscard]] Job Prepare(const Unary& unary, Rows rows, Tensors tensors,
                            pthreadpool_t pool) const override {
    lutra_operator_t op = Created(unary);
    Check(lutra_reshape_unary_elementwise_nc(op, rows.batch_size, rows.channels, rows.stride,
                                             rows.stride, pool));
    Check(lutra_setup_unary_elementwise_nc(op, tensors.a, tensors.y));
    return Runs(op);
  }

  [[nodiscard]] Job Prepare(const Binary& binary, const Shape& a, const Shape& b, Tensors tensors,
                            pthreadpool_t pool) const override {
    lutra_operator_t op = Created(binary);
    Check(lutra_reshape_binary_elementwise_nd(op, a.size(), a.data(), b.size(), b.data(), pool));
    Check(lutra_setup_binary_elementwise_nd(op, tensors.a, tensors.b, tensors.y));
    return Runs(op);
  }

  [[nodiscard]] Job Create(const Unary& unary) const override {
    return [=](pthreadpool_t) { lutra_delete_operator(Created(unary)); };
  }

  [[nodiscard]] Job Eager(const Unary& unary, Rows rows, Tensors tensors) const override {
    return [=](pthreadpool_t pool) {
      Check(lutra_run_unary_elementwise_nc(unary.type, unary.input, unary.output, &unary.params,
                                           &unary.input_quantization, &unary.output_quantization,
                                           unary.flags, rows.batch_size, rows.channels, rows.stride,
                                           rows.stride, pool, tensors.a, tensors.y));
    };
  }
};

}  // namespace

std::unique_ptr<Library> LoadLutra() { return std::make_unique<Lutra>(); }

std::string LutraKernel(const Unary& unary) { return TakeKernelName(Created(unary)); }
std::string LutraKernel(const Binary& binary) { return TakeKernelName(Created(binary)); }

}  // namespace lutra::bench
