// Elementwise steps on tensors and scalars of any dtypes, run as one Lutra operator.
#pragma once

#include "call.h"

namespace lutra_executorch {

// If Lutra cannot compute one of the steps, run returns false, and the stock kernel gets the call.
class Expression {
 public:
  struct Value {
    // An input's position, or first_step plus a step's.
    uint32_t number;
    ScalarType type;
  };

  explicit Expression(Call& call) : call_(call) {}

  Value input(const View& view);
  // A tensor or a scalar, converted.
  Value operand(const EValue& value, ScalarType type);
  // Truncates floats to integers, as a C cast does.
  Value convert(Value a, ScalarType type);
  Value unary(lutra_unary_operator type, Value a, lutra_unary_params params = {});
  Value binary(lutra_binary_operator type, Value a, Value b);
  Value select(Value condition, Value a, Value b);

  // Writes to the call's output, which is resized to the inputs' broadcast shape.
  bool run(Value result);
  bool run(Value result, const View& output);

 private:
  static constexpr uint32_t first_step = LUTRA_FUSED_MAX_INPUTS;

  Value add(const lutra_fused_step& step, ScalarType type);
  Value fail(const char* reason);
  std::optional<lutra_status> run_unfused(const View& output);
  lutra_status run_fused(const View& output);

  Call& call_;
  bool has_failed_ = false;
  uint32_t input_count_ = 0, step_count_ = 0;
  std::optional<View> inputs_[LUTRA_FUSED_MAX_INPUTS];
  lutra_fused_step steps_[LUTRA_FUSED_MAX_STEPS];
  int64_t constants_[LUTRA_FUSED_MAX_STEPS];
};

// Writes a scalar as one element of that dtype, of up to 8 bytes, unless it would overflow.
bool encode(Call& call, const EValue& scalar, ScalarType type, int64_t* element);

// Copies, and converts if the dtypes differ. `from` broadcasts to `to`.
bool assign(Call& call, View from, const View& to);

// The view itself if it is dense and has that dtype, or else a temporary copy.
std::optional<View> dense_as(Call& call, const View& view, ScalarType type);

}  // namespace lutra_executorch
