// One call of an operator: its arguments, and ExecuTorch's threads and memory. Lutra either takes
// the call, or leaves it to the stock kernel and records why.
#pragma once

#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>

#include <optional>
#include <string_view>

#include "threads.h"
#include "view.h"

namespace lutra_executorch {

using executorch::aten::ArrayRef;
using executorch::runtime::EValue;
using executorch::runtime::KernelRuntimeContext;
using executorch::runtime::OpFunction;
using executorch::runtime::Span;

class Call;

// Returns whether Lutra took the call. If not, no input has changed, so the stock kernel can run.
using Handler = bool(Call&);

struct Operator {
  const char* name;
  // A letter for each argument, outputs included. In lower case, the argument may also be None.
  //   T  a row-major tensor    N  a T with a dtype that Lutra computes with
  //   O  a tensor whose dimensions are in any order
  //   E  like N, or else channels-last if the first argument and every other E are
  //   S  a scalar              -  anything
  //   I  an integer            A  an axis of the first argument
  //   L  a list of integers    Z  a list of distinct axes of the first argument
  //   F  a float               G  a list of floats
  //   B  a bool                W  a string
  //   X  a list of Ts          Y  a list of Ts and Nones
  //   P  a list of Os
  // Lutra must not take a channels-last tensor that the stock kernel refuses. ExecuTorch's views
  // misread such tensors, and that refusal is all that stops the program from giving wrong values.
  std::string_view signature;
  Handler* handler;
  // What a handler that serves several operators is to do: most often one of Lutra's enumerators.
  int variant = 0;
};

// Has Lutra take its memory from ExecuTorch during a call, unless it was given an allocator before.
void use_temporary_memory();

class Call {
 public:
  Call(const Operator& op, OpFunction stock, KernelRuntimeContext& context, Span<EValue*> stack);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // Checks the arguments against the signature, and runs the handler.
  bool offer();

  const char* reason() const { return reason_; }

  // Records why the call goes to the stock kernel. Returns false, for the handler to return.
  bool leave(const char* reason) {
    reason_ = reason;
    return false;
  }

  // Whether Lutra succeeded. If not, its message becomes the reason.
  bool ran(lutra_status status) {
    return status == lutra_status_success || leave(lutra_last_error());
  }

  template <typename Variant = int>
  Variant variant() const {
    return static_cast<Variant>(op_.variant);
  }

  // The position of the last argument, which is an output.
  size_t last() const { return op_.signature.size() - 1; }
  EValue& operator[](size_t i) const { return *stack_[i]; }
  View view(size_t i) const { return View(stack_[i]->toTensor()); }
  ScalarType type(size_t i) const { return stack_[i]->toTensor().scalar_type(); }
  bool has(size_t i) const { return !stack_[i]->isNone(); }

  // Turns a negative axis of the first argument into a positive one.
  size_t normalized(int64_t axis) const {
    return axis < 0 ? axis + stack_[0]->toTensor().dim() : axis;
  }
  size_t axis(size_t i) const { return normalized(stack_[i]->toInt()); }

  // Gives the tensor the shape of `like`.
  std::optional<View> resized(Tensor tensor, const View& like);
  std::optional<View> output(size_t i, const View& like) {
    return resized(stack_[i]->toTensor(), like);
  }
  std::optional<View> output(const View& like) { return output(last(), like); }

  // Memory that lasts until the kernel returns. Both give nothing if there is too little.
  void* allocate(size_t size);
  std::optional<View> temporary(const View& like, ScalarType type);

  // ExecuTorch's threads as a pool for Lutra, or NULL if only the calling thread is to work.
  pthreadpool_t pool();

  // Runs the stock kernel with another first argument.
  void run_stock_on(const View& dense);

 private:
  bool fits(char letter, const EValue& value);
  bool fits(char letter, const Tensor& tensor);
  bool are_axes(ArrayRef<int64_t> axes);

  const Operator& op_;
  OpFunction stock_;
  KernelRuntimeContext& context_;
  Span<EValue*> stack_;
  std::optional<Threads> threads_;
  const char* reason_ = "";
};

}  // namespace lutra_executorch
