#include "test/support/resize_reference.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "test/support/int64_reference.h"

namespace lutra::test {
namespace {

struct Tap {
  size_t pixel;
  double weight;
};

// The input's pixels that count for an output, along an axis that goes from m pixels to n.
std::vector<Tap> TapsOf(const Resize& resize, size_t m, size_t n, size_t output) {
  const auto i = static_cast<float>(output), last = static_cast<float>(m - 1);
  const float ratio = static_cast<float>(m) / static_cast<float>(n);
  const bool is_nearest = resize.interpolation == kNearest;
  float x = i * ratio;
  if (resize.alignment == lutra_alignment_corners) {
    x = n == 1 ? 0 : i * (last / static_cast<float>(n - 1));
    if (is_nearest) x = std::round(x);
  } else if (resize.alignment == lutra_alignment_half_pixel) {
    x = static_cast<float>((i + 0.5) * ratio - (is_nearest ? 0 : 0.5));
  }
  x = std::clamp(x, 0.0f, last);
  const auto before = static_cast<size_t>(x);
  const double fraction = x - std::floor(x);
  if (is_nearest || fraction == 0) return {{before, 1}};
  return {{before, 1 - fraction}, {before + 1, fraction}};
}

// `magnitude` is the same interpolation of the inputs' magnitudes.
bool IsClose(lutra_datatype type, double truth, double magnitude, double actual) {
  if (std::isnan(truth)) return std::isnan(actual);
  if (std::isinf(magnitude)) return actual == truth;
  // The fp32 sums may overflow.
  if (magnitude > FLT_MAX * (1 - 0x1p-21) && !std::isfinite(actual)) return true;
  const double bound = 3 * 0x1p-23 * magnitude + 0x1p-148;
  const auto rounded = [&](double x) { return ValueOf(type, BitsOf(type, x)); };
  return actual >= rounded(truth - bound) && actual <= rounded(truth + bound);
}

bool IsRight(const Resize& resize, const Bytes& input, const std::vector<Tap>& down,
             const std::vector<Tap>& across, size_t first, int64_t actual) {
  const auto load = [&](const Tap& y, const Tap& x) {
    return LoadWide(resize.datatype, input,
                    first + (y.pixel * resize.shape[2] + x.pixel) * resize.shape[3]);
  };
  if (resize.interpolation == kNearest) return actual == load(down[0], across[0]);
  double truth = 0, magnitude = 0;
  for (const Tap& y : down) {
    for (const Tap& x : across) {
      const double term =
          y.weight * x.weight * ValueOf(resize.datatype, static_cast<Bits>(load(y, x)));
      truth += term;
      magnitude += std::fabs(term);
    }
  }
  return IsClose(resize.datatype, truth, magnitude,
                 ValueOf(resize.datatype, static_cast<Bits>(actual)));
}

}  // namespace

std::string FindFault(const Resize& resize, const Bytes& input, const Bytes& output) {
  const Shape& from = resize.shape;
  for (size_t index = 0, count = Count(OutputShape(resize)); index < count;) {
    const size_t pixel = index / from[3], row = pixel / resize.width;
    const std::vector<Tap> down = TapsOf(resize, from[1], resize.height, row % resize.height),
                           across = TapsOf(resize, from[2], resize.width, pixel % resize.width);
    const size_t image = row / resize.height * from[1] * from[2] * from[3];
    for (size_t channel = 0; channel < from[3]; channel++, index++) {
      const int64_t actual = LoadWide(resize.datatype, output, index);
      if (!IsRight(resize, input, down, across, image + channel, actual))
        return "output " + std::to_string(index) + " has the bits " + std::to_string(actual);
    }
  }
  return "";
}

std::string Describe(const Resize& resize) {
  std::string text = std::string(lutra_interpolation_name(resize.interpolation)) + " " +
                     lutra_alignment_name(resize.alignment) + " " +
                     lutra_datatype_name(resize.datatype);
  for (const size_t extent : resize.shape) text += " " + std::to_string(extent);
  return text + " to " + std::to_string(resize.height) + " by " + std::to_string(resize.width);
}

}  // namespace lutra::test
