#include "src/operators/quantization/choice.h"

#include <float.h>
#include <math.h>

static const char* const scheme_names[] = {
    [lutra_scheme_asymmetric] = "asymmetric",
    [lutra_scheme_symmetric] = "symmetric",
    [lutra_scheme_symmetric_full_range] = "symmetric_full_range"};

const char* lutra_scheme_name(enum lutra_scheme scheme) {
  return name_among(LUTRA_NAMES(scheme_names), scheme);
}

enum lutra_status lutra_check_choice(const char* name, enum lutra_datatype datatype,
                                     uint32_t datatypes, enum lutra_scheme scheme,
                                     int32_t quant_min, int32_t quant_max, uint32_t flags,
                                     struct lutra_choice* choice) {
  LUTRA_RETURN_IF_ERROR(check_datatype(name, datatype, datatypes));
  LUTRA_RETURN_IF_ERROR(lutra_check_enumerator("scheme", scheme, LUTRA_NAMES(scheme_names)));
  if (flags != 0 && flags != LUTRA_FLAG_ARITHMETIC_ONNX &&
      flags != LUTRA_FLAG_ARITHMETIC_EXECUTORCH) {
    return LUTRA_FAIL(
        invalid_parameter,
        "flags is 0x%" PRIx32
        "; it must be 0, LUTRA_FLAG_ARITHMETIC_ONNX or LUTRA_FLAG_ARITHMETIC_EXECUTORCH",
        flags);
  }
  if (flags != 0 && scheme != lutra_scheme_asymmetric) {
    return LUTRA_FAIL(unsupported_parameter,
                      "flags asks for %s's choice, which is asymmetric; scheme is %s",
                      lutra_framework_name(flags), scheme_names[scheme]);
  }
  const int32_t lowest = lowest_code(datatype), highest = highest_code(datatype);
  const int32_t least_span = scheme == lutra_scheme_asymmetric ? 1 : 2;
  const bool is_whole = quant_min == 0 && quant_max == 0;
  *choice = (struct lutra_choice){scheme, is_whole ? lowest : quant_min,
                                  is_whole ? highest : quant_max, flags};
  if (choice->min < lowest || choice->max > highest ||
      (int64_t)choice->max - choice->min < least_span) {
    return LUTRA_FAIL(
        invalid_parameter,
        "quant_min is %" PRId32 " and quant_max %" PRId32 "; for %s they must be from %" PRId32
        " to %" PRId32 ", with quant_max at least %" PRId32 " higher",
        quant_min, quant_max, lutra_datatype_name(datatype), lowest, highest, least_span);
  }
  return lutra_status_success;
}

// These two avoid fmin, fmax and rint, which would be library calls and slow down short rows.
static double clamped(double x, double least, double most) {
  return x < least ? least : x > most ? most : x;
}

static struct lutra_quantization_params make_params(const struct lutra_choice* choice,
                                                    double zero_point, float scale) {
  // Adding and subtracting this rounds to an integer.
  const double rounder = 0x1.8p52;
  return (struct lutra_quantization_params){
      (int32_t)(clamped(zero_point, choice->min, choice->max) + rounder - rounder), scale,
      choice->min, choice->max};
}

// In these three, the range is from -below to above.
static struct lutra_quantization_params choose_by_scheme(const struct lutra_choice* choice,
                                                         double below, double above) {
  const int32_t middle = (choice->min + choice->max + 1) >> 1, steps = choice->max - choice->min;
  const double widest = below > above ? below : above;
  if (widest == 0)
    return make_params(choice, choice->scheme == lutra_scheme_asymmetric ? 0 : middle, 1);
  if (choice->scheme == lutra_scheme_asymmetric) {
    return make_params(choice, (above * choice->min + below * choice->max) / (above + below),
                       (float)clamped((above + below) / steps, FLT_MIN, FLT_MAX));
  }
  const double side_steps =
      choice->scheme == lutra_scheme_symmetric ? choice->max - middle : steps / 2.0;
  return make_params(choice, middle, (float)clamped(widest / side_steps, FLT_MIN, FLT_MAX));
}

static struct lutra_quantization_params choose_as_onnx(const struct lutra_choice* choice,
                                                       float below, float above) {
  const float scale = above + below == 0 ? 1 : (above + below) / (float)(choice->max - choice->min);
  return make_params(choice, scale == 0 ? 0 : (float)choice->min + below / scale, scale);
}

static struct lutra_quantization_params choose_as_executorch(const struct lutra_choice* choice,
                                                             float below, float above) {
  const float least_scale = 6.1e-5f, steps = (float)(choice->max - choice->min);
  double scale = ((double)above + below) / steps;
  if (isinf(1 / (float)scale)) scale = 0.1;
  if (scale < least_scale) {
    // The range is stretched to the least scale.
    const float stretch = least_scale / (float)scale;
    const bool has_two_sides = below != 0 && above != 0;
    below = has_two_sides ? below * stretch : below == 0 ? 0 : least_scale * steps;
    above = has_two_sides ? above * stretch : above == 0 ? 0 : least_scale * steps;
    scale = least_scale;
  }
  const double lower_steps = below / scale, upper_steps = above / scale;
  const bool goes_by_min =
      fabs((double)choice->min) - lower_steps < fabs((double)choice->max) - upper_steps;
  return make_params(choice,
                     (float)(goes_by_min ? choice->min + lower_steps : choice->max - upper_steps),
                     (float)scale);
}

struct lutra_quantization_params lutra_choose(const struct lutra_choice* choice,
                                              struct lutra_reach reach) {
  const float below = float_from_bits(reach.below), above = float_from_bits(reach.above);
  if (choice->flag != 0) {
    const struct lutra_quantization_params theirs =
        choice->flag == LUTRA_FLAG_ARITHMETIC_ONNX ? choose_as_onnx(choice, below, above)
                                                   : choose_as_executorch(choice, below, above);
    if (isnormal(theirs.scale)) return theirs;
  }
  return choose_by_scheme(choice, below, above);
}
