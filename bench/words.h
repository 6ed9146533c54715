#pragma once

#include <string>

namespace lutra::bench {

// `words` has a space between each two.
inline bool IsAmong(const std::string& word, const std::string& words) {
  return (" " + words + " ").find(" " + word + " ") != std::string::npos;
}

}  // namespace lutra::bench
