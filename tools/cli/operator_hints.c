#include "tools/cli/operator_hints.h"

#include <ctype.h>
#include <string.h>

enum { most_names = 5 };

static const struct {
  const char* hint;
  const char* names[most_names];
} hints[] = {
    {"abs", {"absolute", "fabs"}},
    {"all", {"reduce_all"}},
    {"any", {"reduce_any"}},
    {"approxgelu", {"gelu_tanh", "gelu_new", "fast_gelu"}},
    {"atan2", {"arctan2"}},
    {"average_pool, with the channels last",
     {"avg_pool", "avg_pool2d", "average_pool_2d", "average_pooling2d"}},
    {"bankers_rounding", {"round", "rint", "around"}},
    {"bitwise_not", {"invert", "bitwise_invert"}},
    {"ceiling", {"ceil"}},
    {"clamp --min 0", {"relu"}},
    {"clamp --min 0 --max 6", {"relu6"}},
    {"clamp --min -1 --max 1", {"hardtanh"}},
    {"clamp with --min and --max", {"clip", "clamp_min", "clamp_max"}},
    {"concatenate", {"cat", "concat", "concatenation"}},
    {"convert with --output-type", {"cast", "astype", "to"}},
    {"convert with --output-type and --output-quantization",
     {"quantize", "quantize_linear", "quantize_per_tensor", "requantize"}},
    {"convert with --output-type and --input-quantization",
     {"dequantize", "dequantize_linear", "dequantize_per_tensor"}},
    {"convert_per_channel", {"quantize_per_channel", "dequantize_per_channel"}},
    {"cosine", {"cos"}},
    {"count_leading_zeros", {"clz"}},
    {"cube_root", {"cbrt"}},
    {"cumsum", {"cumulative_sum"}},
    {"divide", {"div", "true_divide"}},
    {"equal", {"eq"}},
    {"floor_divide", {"floor_div"}},
    {"greater", {"gt"}},
    {"greater_equal", {"ge", "greater_or_equal"}},
    {"l2_norm", {"normalize", "l2_normalize", "l2_normalization", "lp_normalization"}},
    {"layer_norm", {"layer_normalization", "native_layer_norm"}},
    {"less", {"lt"}},
    {"less_equal", {"le", "less_or_equal"}},
    {"logical_and", {"and"}},
    {"logical_not", {"not"}},
    {"logical_or", {"or"}},
    {"logical_xor", {"xor"}},
    {"max", {"amax", "reduce_max"}},
    {"max --axis 1,2, with the channels last", {"global_max_pool"}},
    {"max_pool, with the channels last", {"max_pool2d", "max_pooling2d"}},
    {"maximum, which takes two arrays", {"max"}},
    {"mean", {"average", "reduce_mean"}},
    {"mean --axis 1,2, with the channels last", {"global_average_pool"}},
    {"min", {"amin", "reduce_min"}},
    {"minimum, which takes two arrays", {"min"}},
    {"modulus, whose result has the dividend's sign", {"fmod"}},
    {"multiply", {"mul"}},
    {"negate", {"neg", "negative"}},
    {"not_equal", {"ne"}},
    {"pad", {"constant_pad", "constant_pad_nd"}},
    {"popcount", {"bitwise_count"}},
    {"pow", {"power"}},
    {"reciprocal_square_root", {"rsqrt"}},
    {"remainder for the divisor's sign, or modulus for the dividend's", {"mod", "floor_mod"}},
    {"rms_norm", {"rms_normalization"}},
    {"rope", {"rotary_embedding", "apply_rotary_pos_emb"}},
    {"sample, which takes logits", {"multinomial", "categorical"}},
    {"searchsorted, with the boundaries first", {"bucketize", "digitize"}},
    {"select", {"where"}},
    {"select MASK.npy VALUE IN.npy", {"masked_fill"}},
    {"shift_left", {"left_shift", "bitwise_left_shift"}},
    {"shift_left or shift_right_logical", {"bit_shift"}},
    {"shift_right_arithmetic", {"right_shift", "bitwise_right_shift"}},
    {"sigmoid", {"expit", "logistic"}},
    {"sign", {"sgn"}},
    {"silu", {"swish"}},
    {"sine", {"sin"}},
    {"slice", {"copy", "strided_slice", "slice_copy", "narrow", "split"}},
    {"slice with a step of -1, such as --slice ::-1", {"flip", "reverse"}},
    {"square_root", {"sqrt"}},
    {"subtract", {"sub"}},
    {"sum", {"reduce_sum"}},
    {"sum_squared", {"reduce_sum_square"}},
    {"take", {"index_select", "embedding"}},
    {"take, which is ONNX's Gather and not PyTorch's", {"gather"}},
    {"transpose with --permutation", {"permute", "permute_dims", "permute_copy", "swapaxes"}},
};

static const char* without_prefix(const char* name) {
  for (const char* end = strpbrk(name, ".:"); end != NULL; end = strpbrk(name, ".:"))
    name = end + 1;
  return name;
}

static const char* next_letter(const char* text) { return text + strspn(text, "_- "); }

bool resembles(const char* typed, const char* name) {
  for (typed = without_prefix(typed);; typed++, name++) {
    typed = next_letter(typed);
    name = next_letter(name);
    if (tolower((unsigned char)*typed) != *name) return false;
    if (*name == '\0') return true;
  }
}

const char* operator_hint(const char* typed) {
  for (size_t i = 0; i < sizeof hints / sizeof hints[0]; i++) {
    for (size_t j = 0; j < most_names && hints[i].names[j] != NULL; j++) {
      if (resembles(typed, hints[i].names[j])) return hints[i].hint;
    }
  }
  return NULL;
}
