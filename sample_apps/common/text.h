#pragma once

#include <sstream>
#include <string>

namespace samples {

// Joins words and numbers into a message, with enough digits to tell two close results apart.
template <typename... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.precision(15);
  (text << ... << parts);
  return text.str();
}

}  // namespace samples
