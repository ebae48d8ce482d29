#pragma once

#include <random>
#include <span>
#include <string>
#include <string_view>

namespace cellfs {

// Up to `most` pieces, of which one in eight is any byte at all.
inline std::string RandomText(std::mt19937& random, std::span<const std::string_view> pieces, size_t most) {
  std::string text;
  for (size_t count = random() % (most + 1); count > 0; --count) {
    if (random() % 8 == 0) {
      text += static_cast<char>(random());
    } else {
      text += pieces[random() % pieces.size()];
    }
  }
  return text;
}

}  // namespace cellfs
