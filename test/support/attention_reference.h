// Attention's arguments, its calls, and what it should give.
#pragma once

#include "test/support/fused_reference.h"
#include "test/support/row_reference.h"

namespace lutra::test {

// The inputs' elements, as they lie in memory. The mask and the counts may be empty.
struct AttentionInputs {
  std::vector<Bits> query, key, value, mask = {}, key_counts = {};
};

// The addresses are those of the query, key, value, mask, key counts and output.
struct Attention {
  lutra_attention given;
  View query, key, value, mask = {};
  uint32_t flags = 0;
  // Empty for dense.
  std::vector<size_t> output_strides = {};

  [[nodiscard]] lutra_attention_layouts Layouts() const {
    const auto layout = [](const View& view) {
      return lutra_layout{view.shape.size(), view.shape.data(), DataOrNull(view.strides)};
    };
    return {layout(query), layout(key), layout(value), layout(mask), DataOrNull(output_strides)};
  }
  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_attention_nhtc(&given, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    const lutra_attention_layouts layouts = Layouts();
    return lutra_reshape_attention_nhtc(op, &layouts, workspace_size, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_attention_nhtc(op, workspace, at[0], at[1], at[2], at[3], at[4], at[5]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    const lutra_attention_layouts layouts = Layouts();
    return lutra_run_attention_nhtc(&given, flags, &layouts, at[0], at[1], at[2], at[3], at[4],
                                    at[5], pool);
  }

  [[nodiscard]] bool HasMask() const { return given.mask_datatype != lutra_datatype_invalid; }
  [[nodiscard]] View Output() const;
  // `at` is a sequence, a query head, a query and a key.
  [[nodiscard]] bool IsVisible(const AttentionInputs& inputs, const Shape& at) const;
  // Describes the first result that is too far from the one in double, or is empty. It looks at
  // every `step`th query, and skips those that see a number which is not finite.
  [[nodiscard]] std::string FindFault(const AttentionInputs& inputs, const std::vector<Bits>& y,
                                      size_t step = 1) const;
};

// Where an element is. The view broadcasts to the indices' tensor.
size_t PlaceIn(const View& view, const Shape& indices);

// [batch, heads, tokens, channels], with the tokens before the heads in memory.
View TokensFirst(const Shape& shape);

}  // namespace lutra::test
