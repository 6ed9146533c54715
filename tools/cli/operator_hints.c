#include "tools/cli/operator_hints.h"

#include <ctype.h>
#include <string.h>

enum { most_names = 4 };

static const struct {
  const char* hint;
  const char* names[most_names];
} hints[] = {
    {"abs", {"absolute", "fabs"}},
    {"approxgelu", {"gelu_tanh", "gelu_new", "fast_gelu"}},
    {"atan2", {"arctan2"}},
    {"bankers_rounding", {"round", "rint", "around"}},
    {"bitwise_not", {"invert", "bitwise_invert"}},
    {"ceiling", {"ceil"}},
    {"clamp --min 0", {"relu"}},
    {"clamp --min 0 --max 6", {"relu6"}},
    {"clamp --min -1 --max 1", {"hardtanh"}},
    {"clamp with --min and --max", {"clip", "clamp_min", "clamp_max"}},
    {"convert with --output-type", {"cast", "astype", "to"}},
    {"convert with --output-type and --output-quantization",
     {"quantize", "quantize_linear", "quantize_per_tensor", "requantize"}},
    {"convert with --output-type and --input-quantization",
     {"dequantize", "dequantize_linear", "dequantize_per_tensor"}},
    {"convert_per_channel", {"quantize_per_channel", "dequantize_per_channel"}},
    {"cosine", {"cos"}},
    {"count_leading_zeros", {"clz"}},
    {"cube_root", {"cbrt"}},
    {"divide", {"div", "true_divide"}},
    {"maximum, which takes two arrays", {"max"}},
    {"minimum, which takes two arrays", {"min"}},
    {"modulus, whose result has the dividend's sign", {"fmod", "mod", "remainder"}},
    {"multiply", {"mul"}},
    {"negate", {"neg", "negative"}},
    {"popcount", {"bitwise_count"}},
    {"pow", {"power"}},
    {"reciprocal_square_root", {"rsqrt"}},
    {"searchsorted, with the boundaries first", {"bucketize", "digitize"}},
    {"shift_left", {"left_shift", "bitwise_left_shift"}},
    {"shift_left or shift_right_logical", {"bit_shift"}},
    {"shift_right_arithmetic", {"right_shift", "bitwise_right_shift"}},
    {"sigmoid", {"expit", "logistic"}},
    {"sign", {"sgn"}},
    {"silu", {"swish"}},
    {"sine", {"sin"}},
    {"square_root", {"sqrt"}},
    {"subtract", {"sub"}},
    {"take", {"index_select", "embedding"}},
    {"take, which is ONNX's Gather and not PyTorch's", {"gather"}},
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
