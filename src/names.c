// The names of the public enumerators.
#include "include/lutra.h"

static const char* name_at(const char* const names[], size_t names_size, uint32_t value) {
  return value < names_size / sizeof names[0] ? names[value] : "unknown";
}

const char* lutra_status_name(enum lutra_status status) {
  static const char* const names[] = {
      [lutra_status_success] = "success",
      [lutra_status_invalid_parameter] = "invalid_parameter",
      [lutra_status_invalid_state] = "invalid_state",
      [lutra_status_unsupported_parameter] = "unsupported_parameter",
      [lutra_status_unsupported_hardware] = "unsupported_hardware",
      [lutra_status_out_of_memory] = "out_of_memory",
  };
  return name_at(names, sizeof names, status);
}

const char* lutra_datatype_name(enum lutra_datatype datatype) {
  static const char* const names[] = {
      [lutra_datatype_invalid] = "invalid", [lutra_datatype_fp32] = "fp32",
      [lutra_datatype_fp16] = "fp16",       [lutra_datatype_bf16] = "bf16",
      [lutra_datatype_int32] = "int32",     [lutra_datatype_qint8] = "qint8",
      [lutra_datatype_quint8] = "quint8",   [lutra_datatype_int64] = "int64",
      [lutra_datatype_fp64] = "fp64",
  };
  return name_at(names, sizeof names, datatype);
}

const char* lutra_unary_operator_name(enum lutra_unary_operator type) {
  static const char* const names[] = {
      [lutra_unary_convert] = "convert",
      [lutra_unary_abs] = "abs",
      [lutra_unary_approxgelu] = "approxgelu",
      [lutra_unary_bankers_rounding] = "bankers_rounding",
      [lutra_unary_bitwise_not] = "bitwise_not",
      [lutra_unary_ceiling] = "ceiling",
      [lutra_unary_clamp] = "clamp",
      [lutra_unary_cosine] = "cosine",
      [lutra_unary_count_leading_zeros] = "count_leading_zeros",
      [lutra_unary_cube_root] = "cube_root",
      [lutra_unary_elu] = "elu",
      [lutra_unary_erf] = "erf",
      [lutra_unary_exp] = "exp",
      [lutra_unary_floor] = "floor",
      [lutra_unary_gelu] = "gelu",
      [lutra_unary_hardswish] = "hardswish",
      [lutra_unary_leaky_relu] = "leaky_relu",
      [lutra_unary_log] = "log",
      [lutra_unary_negate] = "negate",
      [lutra_unary_popcount] = "popcount",
      [lutra_unary_reciprocal] = "reciprocal",
      [lutra_unary_reciprocal_square_root] = "reciprocal_square_root",
      [lutra_unary_sigmoid] = "sigmoid",
      [lutra_unary_sign] = "sign",
      [lutra_unary_silu] = "silu",
      [lutra_unary_sine] = "sine",
      [lutra_unary_square] = "square",
      [lutra_unary_square_root] = "square_root",
      [lutra_unary_tanh] = "tanh",
  };
  return name_at(names, sizeof names, type);
}

const char* lutra_binary_operator_name(enum lutra_binary_operator type) {
  static const char* const names[] = {
      [lutra_binary_add] = "add",
      [lutra_binary_subtract] = "subtract",
      [lutra_binary_multiply] = "multiply",
      [lutra_binary_divide] = "divide",
      [lutra_binary_maximum] = "maximum",
      [lutra_binary_minimum] = "minimum",
      [lutra_binary_copysign] = "copysign",
      [lutra_binary_squared_difference] = "squared_difference",
      [lutra_binary_prelu] = "prelu",
      [lutra_binary_modulus] = "modulus",
      [lutra_binary_atan2] = "atan2",
      [lutra_binary_pow] = "pow",
      [lutra_binary_bitwise_and] = "bitwise_and",
      [lutra_binary_bitwise_or] = "bitwise_or",
      [lutra_binary_bitwise_xor] = "bitwise_xor",
      [lutra_binary_shift_left] = "shift_left",
      [lutra_binary_shift_right_logical] = "shift_right_logical",
      [lutra_binary_shift_right_arithmetic] = "shift_right_arithmetic",
  };
  return name_at(names, sizeof names, type);
}

const char* lutra_order_name(enum lutra_order order) {
  static const char* const names[] = {
      [lutra_order_ascending] = "ascending",
      [lutra_order_descending] = "descending",
  };
  return name_at(names, sizeof names, order);
}

const char* lutra_side_name(enum lutra_side side) {
  static const char* const names[] = {[lutra_side_left] = "left", [lutra_side_right] = "right"};
  return name_at(names, sizeof names, side);
}

const char* lutra_take_mode_name(enum lutra_take_mode mode) {
  static const char* const names[] = {
      [lutra_take_mode_checked] = "checked",
      [lutra_take_mode_clip] = "clip",
      [lutra_take_mode_wrap] = "wrap",
  };
  return name_at(names, sizeof names, mode);
}

const char* lutra_scheme_name(enum lutra_scheme scheme) {
  static const char* const names[] = {
      [lutra_scheme_asymmetric] = "asymmetric",
      [lutra_scheme_symmetric] = "symmetric",
  };
  return name_at(names, sizeof names, scheme);
}

const char* lutra_granularity_name(enum lutra_granularity granularity) {
  static const char* const names[] = {
      [lutra_granularity_per_tensor] = "per_tensor",
      [lutra_granularity_per_row] = "per_row",
  };
  return name_at(names, sizeof names, granularity);
}
