// What an element means: its datatype, and for codes their quantization.
#pragma once

#include "datatypes.h"

namespace lutra {

struct Type {
  const Datatype* datatype = nullptr;
  // A Quantization, ChannelQuantization or BlockQuantization. Without one, the scale is 1.
  nb::object quantization = {};
  lutra_quantization_params params = {0, 1, 0, 0};

  lutra_datatype id() const { return datatype->id; }
  bool is(Kind kind) const { return datatype->kind == kind; }
  bool is_quantized() const { return quantization.is_valid(); }
  // int8, uint8 or int16 without a quantization.
  bool is_small_integer() const {
    return is(Kind::code) && !is_quantized() && !datatype->is_packed();
  }
  // Whether the quantization is per channel or per block.
  bool has_many_scales() const;
};

bool gives_many_scales(nb::handle quantization);

// `name` is the argument that the quantization came with.
Type quantized_type(const Datatype* datatype, nb::handle quantization, const char* name);

// From a quantization's quant_min and quant_max, either of which may be None.
void set_limits(lutra_quantization_params& params, const Datatype* datatype, nb::handle quant_min,
                nb::handle quant_max);

// Refuses a small integer. NumPy's arithmetic would wrap, where that of codes saturates.
void require_quantization(const Type& type, const char* name);

void require_same_dtype(const Type& a, const char* a_name, const Type& b, const char* b_name);

// Whether a code stands for the same in both.
bool are_quantized_alike(const Type& a, const Type& b);

// The same dtype and quantized alike, for operators that mix the elements of both.
void require_same_meaning(const Type& a, const char* a_name, const Type& b, const char* b_name);

// What the caller has said about a result. Each part may be missing.
struct Wanted {
  nb::handle dtype = nb::none(), quantization = nb::none();
  const Type* out = nullptr;
};

// The type of a result that is computed, and has `usual` unless another is wanted.
Type result_type(const Datatype* usual, const Wanted& wanted);

}  // namespace lutra
