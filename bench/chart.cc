#include "bench/chart.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>

namespace lutra::bench {
namespace {

constexpr int kWidth = 860, kLeft = 170, kTop = 62, kRowHeight = 30, kOctave = 70;
constexpr char kVectorStyle[] = "fill='#1464c8' fill-opacity='.6'";
constexpr char kScalarStyle[] = "fill='none' stroke='#888'";

// The x coordinate of a ratio, on a scale from 1/4 to 128.
int PlaceOf(double ratio) {
  return kLeft + static_cast<int>(kOctave * (std::clamp(std::log2(ratio), -2.0, 7.5) + 2));
}

void Text(std::ostream& svg, int x, int y, const char* anchor, const std::string& text) {
  svg << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>" << text
      << "</text>\n";
}

void Dot(std::ostream& svg, int x, int y, const char* style, const std::string& title) {
  svg << "<circle cx='" << x << "' cy='" << y << "' r='3' " << style << "><title>" << title
      << "</title></circle>\n";
}

}  // namespace

void WriteChart(const std::string& path, const std::vector<Result>& results) {
  std::vector<std::string> groups;
  for (const Result& result : results) {
    if (std::count(groups.begin(), groups.end(), result.group) == 0) groups.push_back(result.group);
  }
  const int bottom = kTop + kRowHeight * static_cast<int>(groups.size());
  std::ofstream svg(path);
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='" << kWidth << "' height='" << bottom + 30
      << "' font-family='sans-serif' font-size='13'>\n<rect width='100%' height='100%' "
         "fill='white'/>\n";
  Text(svg, kLeft, 20, "start", Headline(results));
  Dot(svg, kLeft + 4, 38, kVectorStyle, "");
  Text(svg, kLeft + 14, 42, "start", "XNNPACK has a vector kernel");
  Dot(svg, kLeft + 234, 38, kScalarStyle, "");
  Text(svg, kLeft + 244, 42, "start",
       "XNNPACK has a scalar loop, or makes a call for each short row");
  for (const std::string label : {"0.25", "0.5", "1", "2", "4", "8", "16", "32", "64", "128"}) {
    const int x = PlaceOf(std::stod(label));
    svg << "<path d='M" << x << " " << kTop - 6 << "V" << bottom << "' stroke='"
        << (label == "1" ? "black" : "#ddd") << "'/>\n";
    Text(svg, x, bottom + 18, "middle", label + "x");
  }
  for (size_t row = 0; row < groups.size(); row++) {
    const int middle = kTop + kRowHeight * static_cast<int>(row) + kRowHeight / 2;
    Text(svg, kLeft - 10, middle + 4, "end", groups[row]);
    int dots = 0;
    for (const Result& result : results) {
      if (result.group != groups[row]) continue;
      Dot(svg, PlaceOf(result.ratio), middle + dots++ * 7 % 19 - 9,
          result.is_peer_vectorized ? kVectorStyle : kScalarStyle,
          result.name + ": " + std::to_string(result.ratio).substr(0, 4) + "x");
    }
  }
  svg << "</svg>\n";
  if (!svg.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace lutra::bench
